import { isUnfinished, type RunResult } from "../capture/result.ts";
import { EXIT } from "../errors.ts";
import { print, printJson, printProgress } from "./print.ts";
import { compare, nextStep, summarise } from "./summary.ts";

export interface Presentation {
  json?: boolean;
  quiet?: boolean;
  wait?: number;
}

/** Prints how the runs stand, and returns the exit code of `spawn`, `wait` and `resume`. */
export function presentResults(results: RunResult[], { json, quiet, wait }: Presentation): number {
  const only = results.length === 1 ? results[0] : undefined;
  if (json) printJson(only ?? results);
  else if (!quiet) print(only ? summarise(only, wait) : compare(results, wait));

  const unfinished = results.filter(isUnfinished);
  if (json || quiet) unfinished.forEach((result) => printProgress(nextStep(result, wait)));
  if (unfinished.length > 0) return EXIT.stillRunning;
  return results.map(({ exit_code }) => exit_code ?? EXIT.failed).find(Boolean) ?? EXIT.ok;
}
