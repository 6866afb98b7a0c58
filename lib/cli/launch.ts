/** What `spawn` and `resume` share: where the task comes from, and how the runs are shown. */
import process from "node:process";
import { type Brief, briefFromFile, briefFromStream } from "../capture/brief.ts";
import type { RunResult } from "../capture/result.ts";
import type { Caller } from "../operations/caller.ts";
import { modelOf } from "../reply/facts.ts";
import type { TaskOptions } from "../request/launch-options.ts";
import { flag } from "../request/option.ts";
import { readTask } from "../request/task.ts";
import { JSON_OPTION } from "./command.ts";
import { printProgress } from "./print.ts";
import { ignoreHangUps, interruptions } from "./process.ts";
import { withProgress } from "./progress.ts";
import { type Presentation, presentResults } from "./results.ts";

export const OUTPUT_OPTIONS = { json: JSON_OPTION, quiet: flag("print no summary") };

export function givenBrief(options: TaskOptions): Promise<Brief | undefined> {
  return readTask(
    options,
    (file) =>
      file === "-" ? briefFromStream(process.stdin, "the brief on stdin") : briefFromFile(file),
  );
}

/** Resolves to the exit code. */
export async function showLaunch(
  options: Presentation,
  launch: (caller: Caller) => Promise<RunResult[]>,
): Promise<number> {
  if (options.wait === undefined) ignoreHangUps();
  const signal = interruptions();
  const onStart = (result: RunResult): void =>
    printProgress(`run ${result.id} started: ${modelOf(result)}`);
  const results = await withProgress((onProgress) => launch({ signal, onStart, onProgress }));
  return presentResults(results, options);
}
