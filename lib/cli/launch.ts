/** What `spawn` and `resume` share: where the task comes from, and how the runs are shown. */
import process from "node:process";
import { type Brief, briefFromFile, briefFromStream, briefFromText } from "../capture/brief.ts";
import type { RunResult } from "../capture/result.ts";
import { Refusal } from "../errors.ts";
import type { Caller } from "../operations/caller.ts";
import { modelOf } from "../output/facts.ts";
import { flag, value, type Values } from "../request/option.ts";
import { JSON_OPTION } from "./command.ts";
import { printProgress } from "./print.ts";
import { ignoreHangUps, interruptions } from "./process.ts";
import { withProgress } from "./progress.ts";
import { type Presentation, presentResults } from "./results.ts";

export const TASK_OPTIONS = {
  task: value("TEXT", "the task itself"),
  brief: value("FILE", "a file that holds the task; - for stdin"),
};

export const OUTPUT_OPTIONS = { json: JSON_OPTION, quiet: flag("print no summary") };

export async function givenBrief(
  { task, brief }: Values<typeof TASK_OPTIONS>,
): Promise<Brief | undefined> {
  if (task !== undefined && brief !== undefined) {
    throw new Refusal("--task and --brief both give the task: pass one of them");
  }
  if (task !== undefined) return briefFromText(task);
  if (brief === "-") return await briefFromStream(process.stdin, "the brief on stdin");
  return brief === undefined ? undefined : await briefFromFile(brief);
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
