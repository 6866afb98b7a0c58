import { isUnfinished, type RunResult } from "../capture/result.ts";
import { EXIT } from "../errors.ts";
import { firstEnded } from "../operations/wait.ts";
import { type Manner, nextStep } from "../reply/advice.ts";
import { adviceOnTheRest, describeRuns } from "../replies/runs.ts";
import { print, printJson, printProgress } from "./print.ts";

export interface Presentation extends Manner {
  json?: boolean;
  quiet?: boolean;
  /** The caller cannot know how many runs there are, so the JSON is an array even for one. */
  asList?: boolean;
}

/** Prints how the runs stand, and returns the exit code of `spawn`, `wait` and `resume`. */
export function presentResults(results: RunResult[], options: Presentation): number {
  const { json, quiet, any, asList } = options;
  const first = any ? firstEnded(results) : undefined;
  if (first) return presentFirst(first, results, options);
  const only = results.length === 1 ? results[0] : undefined;
  if (json) printJson(asList ? results : only ?? results);
  else if (!quiet) print(describeRuns(results, options));

  const unfinished = results.filter(isUnfinished);
  if (json || quiet) unfinished.forEach((result) => printProgress(nextStep(result, options)));
  if (unfinished.length > 0) return EXIT.stillRunning;
  return results.map(({ exit_code }) => exit_code ?? EXIT.failed).find(Boolean) ?? EXIT.ok;
}

function presentFirst(first: RunResult, all: RunResult[], options: Presentation): number {
  const rest = adviceOnTheRest(first, all, options);
  if (options.json) printJson(first);
  else print(describeRuns(all, options));
  if (options.json && rest) printProgress(rest);
  return first.exit_code ?? EXIT.failed;
}
