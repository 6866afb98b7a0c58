/** How the commands that wait for runs show them, and which exit code they give. */
import { endedWell, isUnfinished, type RunResult } from "../capture/result.ts";
import { EXIT } from "../errors.ts";
import { say } from "../message.ts";
import { tasksOf } from "../operations/tasks.ts";
import { firstEnded } from "../operations/wait.ts";
import { nextStep, waitFor } from "../reply/advice.ts";
import { compare } from "../reply/comparison.ts";
import type { Line, Lines } from "../reply/lines.ts";
import type { Reply } from "../reply/reply.ts";
import { summarise } from "../reply/summary.ts";
import { reportTasks } from "../reply/task-list.ts";
import { toolLines } from "../reply/tool-lines.ts";
import { flag } from "../request/option.ts";
import type { Context } from "./command.ts";

export const EXIT_STATUS = {
  ...flag("exit 1 unless every run concluded done or approve"),
  toolHelp: "fail the call unless every run concluded done or approve",
};

interface View {
  json?: boolean;
  quiet?: boolean;
  any?: boolean;
  "exit-status"?: boolean;
  /** The caller cannot know how many runs there are, so the JSON is an array even for one. */
  asList?: boolean;
}

export function waitWithin(wished: number | undefined, { timeLeft }: Context): number | undefined {
  return timeLeft ? Math.min(wished ?? Infinity, timeLeft()) : wished;
}

/** One run gets its summary, rivals a comparison, and different tasks a table of tasks. */
export function describeRuns(
  results: RunResult[],
  context: Context,
  { any = false, extra }: { any?: boolean; extra?: Line } = {},
): Lines {
  const { host, reader, columns } = context;
  const tasks = tasksOf(host, results);
  const shown = tasks.map(({ latest }) => latest);
  const [only] = tasks;
  const lines = only && tasks.length === 1
    ? summarise(only, extra)
    : new Set(tasks.map(({ job }) => job)).size === 1
    ? compare(tasks, any)
    : reportTasks(tasks, { columns }, any);
  return [...lines, ...(reader === "tool" ? toolLines(shown, host.env) : [])];
}

/** With `any`, the first run that has ended stands alone. */
export function showRuns(all: RunResult[], view: View, context: Context): Reply {
  const first = view.any ? firstEnded(all) : undefined;
  const results = first ? [first] : all;
  const others = all.filter((result) => !results.includes(result)).map(({ id }) => id);
  const rest = others.length > 0 && say`the rest: ${waitFor(others, true)}`;
  const unfinished = results.filter(isUnfinished);
  if (view.json || view.quiet) {
    [...unfinished.map((each) => nextStep(each)), rest].forEach(context.note);
  }

  const exitCode = unfinished.length > 0
    ? EXIT.stillRunning
    : results.map(({ exit_code }) => exit_code ?? EXIT.failed).find(Boolean);
  return {
    lines: view.quiet ? [] : [...describeRuns(results, context, view), rest],
    json: first ?? (results.length === 1 && !view.asList ? results[0] : results),
    exitCode,
    failed: view["exit-status"] && unfinished.length === 0 && !results.every(endedWell),
    project: results[0]?.project,
  };
}
