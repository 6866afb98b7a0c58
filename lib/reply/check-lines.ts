/** What a summary says of a run's setup and its check. */
import type { RunResult } from "../capture/result.ts";
import { checkLine, setupLine } from "../check/wording.ts";
import { type Lines, quote } from "./lines.ts";

export { checkOf } from "../check/wording.ts";

export function checkLines(result: RunResult): Lines {
  const original = result.verify?.original_tests;
  return [
    setupLine(result),
    checkLine(result),
    original && original.exit_code !== 0 && quote(result.check?.detail),
  ];
}
