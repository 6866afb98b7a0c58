/** What a summary says of a run's setup and its check. */
import { isUnfinished, type RunResult } from "../capture/result.ts";
import { oneLine } from "../text/display.ts";
import type { Lines } from "./lines.ts";

export function checkLines(result: RunResult): Lines {
  const { setup, verify } = result;
  return [
    setup && setup.exit_code !== 0 && `setup: ${stateOf(result, setup)}: ${oneLine(setup.command)}`,
    verify && `check: ${checkOf(result)}: ${oneLine(verify.command, 80)}`,
  ];
}

function stateOf(
  result: RunResult,
  { exit_code: code }: { exit_code: number | null },
): string {
  if (code === null) return isUnfinished(result) ? "running" : "stopped";
  return code === 0 ? "passed" : `FAILED (exit ${code})`;
}

export function checkOf(result: RunResult): string {
  if (!result.verify) return "";
  const { rounds = 0 } = result.verify;
  const after = rounds > 0 ? ` after ${rounds} fix round${rounds === 1 ? "" : "s"}` : "";
  return stateOf(result, result.verify) + after;
}
