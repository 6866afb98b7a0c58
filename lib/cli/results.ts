import { isUnfinished, type RunResult } from "../capture/result.ts";
import { EXIT } from "../errors.ts";
import { print, printJson, printProgress } from "./print.ts";
import { compare, nextStep, summarise } from "../output/summary.ts";

export interface Presentation {
  json?: boolean;
  quiet?: boolean;
  wait?: number;
  /** The caller cannot know how many runs there are, so the JSON is an array even for one. */
  asList?: boolean;
}

/** Prints how the runs stand, and returns the exit code of `spawn`, `wait` and `resume`. */
export function presentResults(results: RunResult[], options: Presentation): number {
  const { json, quiet, wait, asList } = options;
  const only = results.length === 1 ? results[0] : undefined;
  if (json) printJson(asList ? results : only ?? results);
  else if (!quiet) print(only ? summarise(only, wait) : compare(results, wait));

  const unfinished = results.filter(isUnfinished);
  if (json || quiet) unfinished.forEach((result) => printProgress(nextStep(result, wait)));
  if (unfinished.length > 0) return EXIT.stillRunning;
  return results.map(({ exit_code }) => exit_code ?? EXIT.failed).find(Boolean) ?? EXIT.ok;
}
