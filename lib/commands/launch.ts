/** What `spawn` and `resume` share: the task's options, and running plans to their results. */
import { Refusal } from "../errors.ts";
import { printProgress } from "../output/print.ts";
import { showProgress } from "../output/progress.ts";
import { type Presentation, presentResults } from "../output/results.ts";
import { modelOf } from "../output/summary.ts";
import { type Brief, briefFromFile, briefFromText } from "../spawn/brief.ts";
import { createRuns, type NewRun } from "../spawn/create.ts";
import { Run } from "../spawn/run.ts";
import { cancelOnSignals, supervise } from "../spawn/supervisor.ts";
import type { Plan } from "../store/record.ts";
import { duration, flag, JSON_OPTION, value, type Values } from "./command.ts";

export const LAUNCH_OPTIONS = {
  task: value("TEXT", "the task itself"),
  brief: value("FILE", "a file that holds the task; - for stdin"),
  wait: duration("run in the background; exit 75 if it goes on after DUR"),
  timeout: duration("stop after this much work (default 4h; 0 for never)"),
  "idle-timeout": duration("stop after this long without progress (default 30m; 0 for never)"),
  verify: value("CMD", "a check to run afterwards: with your rights, outside the child's sandbox"),
  json: JSON_OPTION,
  quiet: flag("print no summary"),
};

export async function givenBrief(
  options: Values<typeof LAUNCH_OPTIONS>,
): Promise<Brief | undefined> {
  const { task, brief } = options;
  if (task !== undefined && brief !== undefined) {
    throw new Refusal("--task and --brief both give the task: pass one of them");
  }
  if (task !== undefined) return briefFromText(task);
  return brief === undefined ? undefined : await briefFromFile(brief);
}

/** Resolves to the exit code. */
export async function launch(plans: Plan[], brief: Brief, options: Presentation): Promise<number> {
  const created = await createRuns(plans, brief);
  if (options.wait !== undefined) {
    const { handOver } = await import("../spawn/background.ts");
    const { waitWithProgress } = await import("./wait.ts");
    const records = await Promise.all(created.map(handOver));
    created.forEach(announce);
    return presentResults(await waitWithProgress(records, options.wait), options);
  }
  const runs = created.map(({ record }) => new Run(record));
  const results = (): Run["result"][] => runs.map((run) => run.result);
  cancelOnSignals(runs);
  created.forEach(announce);
  const stopProgress = showProgress(results);
  await Promise.all(runs.map((run, index) => supervise(run, brief.text, created[index]?.lifeline)));
  stopProgress();
  return presentResults(results(), options);
}

function announce({ record: { result } }: NewRun): void {
  printProgress(`run ${result.id} started: ${modelOf(result)}`);
}
