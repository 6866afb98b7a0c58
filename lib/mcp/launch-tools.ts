/** The tools that start runs or wait for them. Every run is a background run. */
import fs from "node:fs";
import { resolve } from "node:path";
import { type Brief, briefFromFile } from "../capture/brief.ts";
import type { RunResult } from "../capture/result.ts";
import { messageOf, orUndefined, Refusal } from "../errors.ts";
import type { Caller } from "../operations/caller.ts";
import { resume } from "../operations/resume.ts";
import { dryRun, spawn } from "../operations/spawn.ts";
import { status } from "../operations/status.ts";
import { wait } from "../operations/wait.ts";
import { describeDryRuns, describeNoWait, skippedRecords } from "../replies/runs.ts";
import { DRY_RUN_OPTION, WAIT_OPTIONS } from "../request/command-options.ts";
import { RESUME_OPTIONS, TABLE, type TaskOptions } from "../request/launch-options.ts";
import { list, type Option } from "../request/option.ts";
import { readTask } from "../request/task.ts";
import { RUN_ID } from "../store/home.ts";
import type { Host } from "../system/host.ts";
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
      `your sandbox and the child's. "none" turns off the configured one`,
  );
}

const WAIT = withHelp(
  WAIT_OPTIONS.wait,
  `return after this long, such as 10s or 0 (default and most: ${formatDuration(TIMES.waitMs)})`,
);

const SCHEMA: Option<string> = {
  ...TABLE.schema,
  placeholder: "JSON",
  help: "ask for a value that fits this JSON Schema, or the one in this file",
  readValue: (value) =>
    TABLE.schema.readValue(typeof value === "object" ? JSON.stringify(value) : value),
};

const REPEAT = "note: an earlier call has launched this very task, so nothing new was started. " +
  "To have it done several times at once, repeat a name in `model`.";

/** The options whose help for the command line would mislead here. */
const RETOLD = {
  brief: withHelp(TABLE.brief, "in place of task, a file that holds it"),
  wait: WAIT,
  schema: SCHEMA,
  verify: shellCommand(TABLE.verify, "afterwards, as a check of the child's work"),
};

export const spawnTool = defineTool({
  name: "spawn",
  about: "Hands one bounded task to another vendor's coding CLI (claude, codex, grok, gemini and " +
    "others) and returns its report. If it takes longer, this returns the run's id for wait; " +
    "never start a task twice. The child can change the project unless read_only, review or " +
    "worktree is set. Relative paths start at the project.",
  options: {
    ...TABLE,
    ...RETOLD,
    project: projectOption("the absolute path of the folder where the child works"),
    setup: shellCommand(TABLE.setup, "first in a new worktree"),
    "dry-run": DRY_RUN_OPTION,
  },
  required: ["project"],
  async run(options, context) {
    const { host, caller } = context;
    if (options.run === "last" || RUN_ID.test(options.run ?? "")) {
      throw new Refusal("--run names a folder for a new run: to continue a run, call resume");
    }
    const brief = await readInputs(options, host);
    if (options["dry-run"]) return describeDryRuns(await dryRun(host, brief, options, caller));
    return await launchOnce(
      options,
      brief,
      context,
      (caller) => spawn(host, brief, { ...options, wait: 0 }, caller),
    );
  },
});

export const resumeTool = defineTool({
  name: "resume",
  about: "Continues an ended run's session as a new run, with the same CLI, model, worktree and " +
    "check: to follow up, or to answer NEEDS INPUT. Without a task, the child finishes the old one.",
  options: { run: RUN, ...RESUME_OPTIONS, ...RETOLD },
  required: ["run"],
  async run({ run, ...options }, context) {
    const { id, project, session_id: session } = await status(context.host, run);
    const host = { ...context.host, cwd: project };
    const brief = await readInputs(options, host);
    return await launchOnce(
      { ...options, session: session ?? id },
      brief,
      context,
      (caller) => resume(host, id, brief, { ...options, wait: 0 }, caller),
    );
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

async function launchOnce(
  { wait: wished, ...options }: Record<string, unknown> & { wait?: number },
  brief: Brief | undefined,
  context: Context,
  launch: (caller: Caller) => Promise<RunResult[]>,
): Promise<string> {
  const { host, caller, launches } = context;
  const request = { ...options, task: brief?.text, brief: undefined };
  const { launch: made, isRepeat } = await launches.once(host, request, async () => {
    const started: RunResult[] = [];
    const onStart = (run: RunResult): void => {
      started.push(run);
      caller.onStart?.(run);
    };
    // A cancel can come when the runs have already begun.
    return await launch({ ...caller, onStart })
      .catch((error) => started.length > 0 ? started : Promise.reject(error));
  });
  const text = await follow(made.runs, wished, context);
  made.isKnown ||= !caller.signal?.aborted;
  return isRepeat ? `${text}\n${REPEAT}` : text;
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
  { cwd }: Host,
): Promise<Brief | undefined> {
  for (const path of [options.brief, options.schema]) {
    if (path && orUndefined(() => !fs.statSync(resolve(cwd, path)).isFile())) {
      throw new Refusal(`${quoted(path)} is not a regular file: write the text in one`);
    }
  }
  return readTask(options, (file) => briefFromFile(resolve(cwd, file)));
}
