/** What a run's result says of its setup and its check. */
import type { RunResult } from "../capture/result.ts";
import type { RunState } from "../store/record.ts";
import { lastStep } from "../store/steps.ts";
import { turnsFor } from "./next.ts";

export function commandsOf(state: RunState): Pick<RunResult, "setup" | "verify"> {
  return { setup: commandOf(state, "setup"), verify: checkOf(state) };
}

function checkOf(state: RunState): RunResult["verify"] {
  const check = commandOf(state, "check");
  const latest = state.history.findLast(({ is }) => is === "turn" || is === "check");
  // A pass says nothing about what a later turn has done.
  const isStale = check?.exit_code === 0 && (latest?.is === "turn" || state.launch !== null);
  return check && !isStale ? { ...check, rounds: turnsFor(state, "check") } : null;
}

function commandOf(state: RunState, kind: "setup" | "check"): RunResult["setup"] {
  if (state.command?.is === kind) return { command: state.command.shown, exit_code: null };
  const step = lastStep(state, kind);
  return step ? { command: step.command, exit_code: step.exitCode } : null;
}
