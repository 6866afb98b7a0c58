/** The tools that start runs or wait for them. Every run is a background run. */
import fs from "node:fs";
import { resolve } from "node:path";
import { type Brief, briefFromFile } from "../capture/brief.ts";
import type { RunResult } from "../capture/result.ts";
import { messageOf, orUndefined, Refusal } from "../errors.ts";
import { resume } from "../operations/resume.ts";
import { dryRun, spawn } from "../operations/spawn.ts";
import { wait } from "../operations/wait.ts";
import { describeDryRuns, describeNoWait, skippedRecords } from "../replies/runs.ts";
import { WAIT_OPTIONS } from "../request/command-options.ts";
import {
  DRY_RUN_OPTION,
  RESUME_OPTIONS,
  SPAWN_OPTIONS,
  TASK_OPTIONS,
  type TaskOptions,
} from "../request/launch-options.ts";
import { list, type Option } from "../request/option.ts";
import { readTask } from "../request/task.ts";
import { quoted } from "../text/display.ts";
import { formatDuration } from "../text/duration.ts";
import { TIMES } from "./calls.ts";
import { showRuns } from "./results.ts";
import { type Context, defineTool, projectOption, RUN } from "./tool.ts";

function withHelp<T>(option: Option<T>, help: string): Option<T> {
  return { ...option, help };
}

function shellCommand(option: Option<string>, when: string): Option<string> {
  return withHelp(
    option,
    `a shell command to run ${when}. It can do anything that the user can: it runs outside ` +
      `your sandbox and the child's. "" for none`,
  );
}

const WAIT = withHelp(
  WAIT_OPTIONS.wait,
  `return after this long, such as 10s or 0 (default and most: ${formatDuration(TIMES.waitMs)})`,
);

/** The options whose help for the command line would mislead here. */
const RETOLD = {
  brief: withHelp(TASK_OPTIONS.brief, "in place of task, a file that holds it"),
  wait: WAIT,
  verify: shellCommand(SPAWN_OPTIONS.verify, "afterwards, as a check of the child's work"),
};

export const spawnTool = defineTool({
  name: "spawn",
  about: "Hands one bounded task to another vendor's coding CLI (claude, codex, grok, gemini and " +
    "others) and returns its report. If it takes longer, this returns the run's id for wait; " +
    "never start a task twice. The child can change the project unless read_only, review or " +
    "worktree is set. Relative paths start at the project.",
  options: {
    ...TASK_OPTIONS,
    ...SPAWN_OPTIONS,
    ...RETOLD,
    project: projectOption("the absolute path of the folder where the child works"),
    setup: shellCommand(SPAWN_OPTIONS.setup, "first in a new worktree"),
    "dry-run": DRY_RUN_OPTION,
  },
  required: ["project"],
  async run(options, context) {
    const { host, caller } = context;
    const brief = await readInputs(options, context);
    if (options["dry-run"]) return describeDryRuns(await dryRun(host, brief, options, caller));
    const started = await spawn(host, brief, { ...options, wait: 0 }, caller);
    return await follow(started, options.wait, context);
  },
});

export const resumeTool = defineTool({
  name: "resume",
  about: "Continues an ended run's session as a new run, with the same CLI, model, worktree and " +
    "check: to follow up, or to answer NEEDS INPUT. Without a task, the child finishes the old one.",
  options: { run: RUN, ...TASK_OPTIONS, ...RESUME_OPTIONS, ...RETOLD },
  required: ["run"],
  async run({ run, ...options }, context) {
    const brief = await readInputs(options, context);
    const started = await resume(context.host, run, brief, { ...options, wait: 0 }, context.caller);
    return await follow(started, options.wait, context);
  },
});

export const waitTool = defineTool({
  name: "wait",
  about: "Waits for runs and returns their reports. Repeat it while they go on. It also takes up " +
    "a run that was left waiting for a usage limit.",
  options: {
    runs: list("IDS", "the runs (default: this project's unfinished runs)"),
    ...WAIT_OPTIONS,
    wait: WAIT,
  },
  async run({ runs = [], any, all, wait: wished }, context) {
    const skipped: string[] = [];
    const results = await wait(context.host, runs, { any, all, wait: waitFor(wished, context) }, {
      ...context.caller,
      onUnread: (unread) => skipped.push(...skippedRecords(unread)),
    });
    const text = results.length > 0 ? showRuns(results, context, { any }) : describeNoWait(all);
    return [text, ...skipped].join("\n");
  },
});

function waitFor(wished: number | undefined, { timeLeft }: Context): number {
  return Math.min(wished ?? Infinity, timeLeft());
}

/** The wait comes apart from the launch, so that it gets only the time that the launch has left. */
async function follow(
  started: RunResult[],
  wished: number | undefined,
  context: Context,
): Promise<string> {
  const ids = started.map(({ id }) => id);
  try {
    const options = { wait: waitFor(wished, context) };
    return showRuns(await wait(context.host, ids, options, context.caller), context);
  } catch (error) {
    // A bare error would invite a second launch.
    return `${showRuns(started, context)}\nwarning: the wait failed: ${messageOf(error)}`;
  }
}

/** Reading a pipe would stall every call, and reading stdin would eat the protocol. */
function readInputs(
  options: TaskOptions & { schema?: string },
  { host: { cwd } }: Context,
): Promise<Brief | undefined> {
  for (const path of [options.brief, options.schema]) {
    if (path && orUndefined(() => !fs.statSync(resolve(cwd, path)).isFile())) {
      throw new Refusal(`${quoted(path)} is not a regular file: write the text in one`);
    }
  }
  return readTask(options, (file) => briefFromFile(resolve(cwd, file)));
}
