/**
 * The table of the options of `spawn` and `resume`. Flags, settings, tool schemas, help,
 * completions and the reference page are all made from it.
 */
import fs from "node:fs";
import type { Plan } from "../store/plan.ts";
import { HOUR, MINUTE } from "../text/duration.ts";
import {
  clearable,
  clearableList,
  count,
  dollars,
  duration,
  flag,
  liftable,
  list,
  listOfOne,
  type Option,
  tokens,
  value,
  type Values,
} from "./option.ts";

/** What a run is like, for the options that suit only some runs. */
export interface RunKind {
  writes: boolean;
  hasWorktree: boolean;
  isInGit: boolean;
  /** It has a check or a reviewer. */
  isJudged: boolean;
}

export interface Row extends Option<unknown> {
  /** The settings may give it. */
  inSettings?: true;
  /** `resume` takes it too. */
  onResume?: true;
  /** What a resume keeps of an earlier run. `undefined` leaves it to the settings. */
  kept?(plan: Plan): unknown;
  /** Whether a value that the call did not give suits this run. */
  applies?(run: RunKind, isKept: boolean): boolean;
  default?: unknown;
}

export const GROUP = {
  task: "The task",
  model: "The model",
  access: "What the child may touch",
  checks: "Checks and reviews",
  limits: "Time, order and budget",
  output: "Output",
  legacy: "For scripts written for spawn.sh",
} as const;

const UNSANDBOXED = "It runs with the user's rights, outside your sandbox and the child's";

/** A read-only run with no check has had no say on one, so `resume --write` asks the settings. */
const leavesCheckOpen = (plan: Plan): boolean => plan.readOnly && plan.verify === null;

function spokenChoice({ backend, model }: Pick<Plan, "backend" | "model">): string {
  return model === null ? backend : `${backend}:${model}`;
}

export const TABLE = {
  task: {
    ...value("TEXT", "the task itself"),
    group: GROUP.task,
    onResume: true,
    combine: "put both in one text",
  },
  brief: {
    ...value("FILE", "a file that holds the task; - for stdin"),
    toolHelp: "in place of task, a file that holds it",
    group: GROUP.task,
    onResume: true,
    combine: "join the files into one, or name the second in the first",
  },
  review: {
    ...value("BASE", "review, read-only, a run's work or all since a git revision, such as HEAD"),
    group: GROUP.task,
    completes: "runs",
  },
  image: { ...list("PATH", "an image for the prompt; may be repeated"), group: GROUP.task },
  schema: {
    ...clearable("FILE", "ask for a JSON value that fits this JSON Schema"),
    toolHelp: "ask for a value that fits this JSON Schema: its text, or a file",
    readValue: (given): string | undefined =>
      typeof given === "object"
        ? JSON.stringify(given)
        : typeof given === "string"
        ? given
        : undefined,
    group: GROUP.task,
    onResume: true,
  },

  model: {
    ...list("NAME", "a model, a CLI, or CLI:MODEL; repeat it for second opinions"),
    group: GROUP.model,
    completes: "models",
    inSettings: true,
  },
  backend: {
    ...value("CLI", "the CLI, as health lists it (default: the model's)"),
    group: GROUP.model,
    completes: "clis",
    combine: "for several CLIs, name each as a model",
    inSettings: true,
    kept: (plan) => plan.backend,
  },
  effort: {
    // session.json holds "" for no effort, and scripts pass that back.
    ...list("E", "the reasoning effort: one for all models, or one for each", () => true),
    group: GROUP.model,
    completes: "efforts",
    inSettings: true,
    kept: (plan) => plan.effort === null ? [] : [plan.effort],
  },

  project: { ...value("DIR", "where the child works (default: here)"), group: GROUP.access },
  worktree: {
    ...flag("let the child work in a copy of the project; apply brings its changes in"),
    group: GROUP.access,
    inSettings: true,
    kept: (plan) => plan.worktree !== null,
  },
  setup: {
    ...clearable("CMD", "run this first in a new worktree, outside the child's sandbox"),
    toolHelp: `a shell command to run first in a new worktree. ${UNSANDBOXED}`,
    group: GROUP.access,
    combine: 'join them, as in "A && B"',
    inSettings: true,
    kept: (plan) => plan.setup ?? "",
    applies: (run) => run.hasWorktree,
  },
  "read-only": {
    ...flag("let the child read and search, but change nothing"),
    group: GROUP.access,
    inSettings: true,
    kept: (plan) => plan.readOnly,
  },
  "add-dir": {
    ...list("DIR", "a folder outside the project that the child may use; may be repeated"),
    group: GROUP.access,
    inSettings: true,
    // A folder that has gone since must not lock the session.
    kept: (plan) => plan.addDirs.filter((folder) => fs.existsSync(folder)),
  },
  web: {
    ...flag("let the child search the web and fetch pages"),
    group: GROUP.access,
    inSettings: true,
    kept: (plan) => plan.web,
  },

  verify: {
    ...clearable("CMD", "a check to run afterwards, outside the child's sandbox"),
    toolHelp: `a shell command that checks the child's work. ${UNSANDBOXED}`,
    group: GROUP.checks,
    combine: 'join them, as in "A && B"',
    inSettings: true,
    onResume: true,
    kept: (plan) => leavesCheckOpen(plan) ? undefined : plan.verify ?? "",
    applies: (run, isKept) => run.writes || isKept,
  },
  reviewer: {
    ...clearableList("MODEL", "a model that must approve the work; may be repeated"),
    group: GROUP.checks,
    completes: "models",
    inSettings: true,
    onResume: true,
    kept: (plan) => plan.readOnly ? undefined : plan.reviewers.map(spokenChoice),
    applies: (run) => run.writes && run.isInGit,
  },
  "fix-rounds": {
    ...count("send a failed check or review back to the child up to N times (default 0)", 0, 20),
    group: GROUP.checks,
    inSettings: true,
    onResume: true,
    kept: (plan) => leavesCheckOpen(plan) ? undefined : plan.fixRounds,
    applies: (run) => run.writes && run.isJudged,
    default: 0,
  },

  wait: {
    ...duration("run in the background; exit 75 if it is still running after DUR"),
    toolHelp: "return after this long, such as 10s or 0 (default and most: 45s)",
    group: GROUP.limits,
    inSettings: true,
    onResume: true,
  },
  timeout: {
    ...duration("stop after this much work (default 4h; 0 for never)"),
    group: GROUP.limits,
    inSettings: true,
    onResume: true,
    kept: (plan) => plan.timeoutMs,
    default: 4 * HOUR,
  },
  "idle-timeout": {
    ...duration("stop after this long without progress (default 30m; 0 for never)"),
    group: GROUP.limits,
    inSettings: true,
    onResume: true,
    kept: (plan) => plan.idleTimeoutMs,
    default: 30 * MINUTE,
  },
  after: {
    ...list("RUN", "start when this run has ended well, on top of its work; may be repeated"),
    group: GROUP.limits,
    completes: "runs",
  },
  parallel: {
    ...liftable(count("queue it until fewer than N runs of its CLI are under way", 1)),
    group: GROUP.limits,
    inSettings: true,
    kept: (plan) => plan.parallel ?? undefined,
  },
  "max-usd": {
    ...liftable(dollars("stop when the run has cost this many US dollars")),
    kept: (plan) => plan.budget.usd ?? undefined,
    group: GROUP.limits,
    inSettings: true,
    onResume: true,
  },
  "max-tokens": {
    ...liftable(tokens("stop after this many uncached tokens, such as 500k or 2M")),
    kept: (plan) => plan.budget.tokens ?? undefined,
    group: GROUP.limits,
    inSettings: true,
    onResume: true,
  },

  run: {
    ...value("DIR", "the run's directory, which may hold brief.md (default: a new one)"),
    group: GROUP.legacy,
  },
  "resume-id": {
    ...value("ID", "continue the session whose files are in the run's directory"),
    group: GROUP.legacy,
  },
  "limit-retry": { ...flag("this is the one retry: never wait for a limit"), group: GROUP.legacy },
} satisfies Record<string, Row>;

type Table = typeof TABLE;
export type OptionKey = keyof Table;
/** The options whose rows have this column. */
export type KeyWith<Column extends keyof Row> = {
  [K in OptionKey]: Column extends keyof Table[K] ? K : never;
}[OptionKey];

export const ROWS = Object.entries(TABLE) as [OptionKey, Row][];

export function optionsWith<Column extends keyof Row>(
  column: Column,
): Pick<Table, KeyWith<Column>> {
  return Object.fromEntries(ROWS.filter(([, row]) => column in row)) as Table;
}

export type SpawnOptions = Values<Table>;

export const RESUME_OPTIONS = {
  ...optionsWith("onResume"),
  model: {
    ...listOfOne("NAME", "hand the task and the work so far to this model, in a new session"),
    group: GROUP.model,
    completes: "models",
  },
  effort: { ...value("E", "another reasoning effort"), group: GROUP.model, completes: "efforts" },
  write: {
    ...flag("let a read-only session change the project from now on"),
    group: GROUP.access,
  },
} satisfies Record<string, Row>;
export type ResumeOptions = Values<typeof RESUME_OPTIONS>;
