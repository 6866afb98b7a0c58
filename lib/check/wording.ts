/** Words for a run's setup and check, for a summary and for a reviewer. */
import type { CheckResult } from "../capture/result-check.ts";
import { isUnfinished, type RunResult } from "../capture/result.ts";
import { oneLine, someOf } from "../text/display.ts";

const MOST_NAMED = 8;

/** A setup that passed needs no line. */
export function setupLine(result: RunResult): string | undefined {
  const { setup } = result;
  if (!setup || setup.exit_code === 0) return undefined;
  return `setup: ${worded(stateOf(result, setup), setup.exit_code)}: ${oneLine(setup.command)}`;
}

/** The check's state in a few words, for a table. */
export function checkOf(result: RunResult): string {
  const original = result.verify?.original_tests;
  if (!original || original.exit_code === 0) return headOf(result);
  return `${headOf(result)}, ${original.exit_code === null ? "" : "only "}with changed tests`;
}

/** What a reviewer is told of the check; `undefined` if none was asked for. */
export function checkEvidence(result: RunResult): string | undefined {
  const line = checkLine(result);
  const original = result.verify?.original_tests;
  if (!line || !original) return line;
  return [
    line,
    original.exit_code === 0
      ? `It also passes with these changed tests as they were: ${someOf(original.paths, 50)}`
      : `With those files as they were:\n${result.check?.detail ?? ""}`,
  ].join("\n");
}

export function checkLine(result: RunResult): string | undefined {
  const command = (result.check ?? result.verify)?.command;
  if (command === undefined) return undefined;
  const head = ["check", headOf(result), oneLine(command, 80)].filter(Boolean).join(": ");
  return [head, ...remarksOn(result)].filter(Boolean).join("; ");
}

function headOf(result: RunResult): string {
  const { check, verify } = result;
  // A result that an earlier release stored has `verify` alone.
  const state = check?.state ?? (verify && stateOf(result, verify));
  if (!state) return "";
  if (state === "not-run") return "not run";
  const rounds = verify?.rounds ?? 0;
  const after = rounds > 0 ? ` after ${rounds} fix round${rounds === 1 ? "" : "s"}` : "";
  return worded(state, verify?.exit_code ?? null) + after;
}

function stateOf(
  result: RunResult,
  { exit_code: code }: { exit_code: number | null },
): CheckResult["state"] {
  if (code === null) return isUnfinished(result) ? "running" : "stopped";
  return code === 0 ? "passed" : "failed";
}

function worded(state: CheckResult["state"], code: number | null): string {
  if (state === "failed") return `FAILED (exit ${code})`;
  if (state === "could-not-start") return `could not start (exit ${code})`;
  return state === "closed-pipe" ? `ended by a closed pipe (exit ${code})` : state;
}

/** What a pass rests on, why there is no outcome, or what may explain a failure. */
function remarksOn({ check, verify, worktree }: RunResult): (string | false)[] {
  if (!check) return [];
  const { state, detail, outside_work: outside, unreachable } = check;
  const original = verify?.original_tests;
  const tests = someOf(original?.paths ?? [], MOST_NAMED);
  const earlier = verify?.exit_code ? `, and it FAILED (exit ${verify.exit_code}) before` : "";
  return [
    state === "not-run" && `${oneLine(detail ?? "")}${earlier}`,
    state === "waiting" && `the check of ${oneLine(detail ?? "")} is running in this project`,
    state === "failed" && detail !== null && detail,
    state === "closed-pipe" && "a stage such as head stopped reading, so the result is unknown",
    Boolean(original?.exit_code) && `it passes only with the changed tests: ${tests}`,
    original?.exit_code === null && `whether it needs the changed tests is unknown: ${tests}`,
    outside.length > 0 &&
    `it saw changes that ${worktree ? "apply will not bring" : "are not in the diff"}: ${
      someOf(outside, MOST_NAMED)
    }`,
    unreachable.length > 0 &&
    `these lead out of the repository, so the worktree lacks them: ${
      someOf(unreachable, MOST_NAMED)
    }`,
  ];
}
