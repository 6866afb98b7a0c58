/** What a run's result says of its setup and its check. */
import type { CheckResult } from "../../capture/result-check.ts";
import type { RunResult } from "../../capture/result.ts";
import { needsInput } from "../../capture/verdict.ts";
import type { RunState } from "../../store/record.ts";
import { lastStep, type StepOf, stepsOf } from "../../store/steps.ts";
import { lastAnswer } from "../answers.ts";
import { currentCheck } from "./policy.ts";

export function commandsOf(state: RunState): Pick<RunResult, "setup" | "verify" | "check"> {
  return { setup: commandOf(state, "setup"), verify: verifyOf(state), check: checkOf(state) };
}

/** A failure stands until a later check passes. A pass ends with the next turn. */
function verifyOf(state: RunState): RunResult["verify"] {
  const check = commandOf(state, "check");
  const current = currentCheck(state);
  if (!check || (check.exit_code === 0 && !current)) return null;
  const original = check.exit_code === 0 ? current?.originalTests : undefined;
  return {
    ...check,
    rounds: stepsOf(state, "turn").filter(({ why }) => why === "check").length,
    original_tests: original ? { paths: original.paths, exit_code: original.exitCode } : null,
  };
}

function commandOf(state: RunState, kind: "setup" | "check"): RunResult["setup"] {
  const { command } = state;
  if (command?.is === kind && !command.waitsFor) return { command: command.shown, exit_code: null };
  const step = lastStep(state, kind);
  return step ? { command: step.command, exit_code: step.exitCode } : null;
}

function checkOf(state: RunState): CheckResult | null {
  if (state.plan.verify === null) return null;
  const running = state.command?.is === "check" ? state.command : undefined;
  const check = running ? undefined : currentCheck(state);
  const command = running?.shown ?? lastStep(state, "check")?.command ?? state.plan.verifyShown;
  return {
    command: command ?? "",
    ...(check ? outcomeOf(check) : withoutOutcome(state, running)),
    snapshot: check?.snapshot ?? null,
    outside_work: check?.outsideWork ?? [],
    unreachable: check?.unreachable ?? [],
  };
}

type State = Pick<CheckResult, "state" | "detail">;

function outcomeOf(check: StepOf<"check">): State {
  const { command, exitCode, failure, shellFault, originalTests } = check;
  if (exitCode === 0) return { state: "passed", detail: originalTests?.detail || null };
  if (exitCode === null) return { state: "stopped", detail: null };
  const isSilentFilter = exitCode === 1 && failure === "" && /\|\s*grep -\w*v/.test(command);
  const detail = isSilentFilter ? "it printed nothing, and grep fails if it selects no line" : null;
  return { state: shellFault ?? "failed", detail };
}

function withoutOutcome(state: RunState, running: RunState["command"] | undefined): State {
  const hasEnded = lastStep(state, "closed") !== undefined;
  if (running && !running.waitsFor) {
    return { state: hasEnded ? "stopped" : "running", detail: null };
  }
  if (running?.waitsFor) {
    return hasEnded
      ? { state: "not-run", detail: `the run ended while it waited for ${running.waitsFor}` }
      : { state: "waiting", detail: running.waitsFor };
  }
  return { state: "not-run", detail: hasEnded ? whyNotRun(state) : "the run has not got that far" };
}

function whyNotRun(state: RunState): string {
  const turn = lastAnswer(state);
  const [stop] = stepsOf(state, "stop");
  if (stop) return `the run ended first (${stop.outcome})`;
  if (!turn) return "the setup failed";
  if (needsInput(turn.verdict?.result ?? null)) return "the child needs input";
  return `the child's turn ended as ${turn.outcome}`;
}
