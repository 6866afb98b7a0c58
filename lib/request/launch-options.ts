/** The options of `spawn` and `resume`. */
import { clearable, count, duration, flag, list, value, type Values } from "./option.ts";

export const TASK_OPTIONS = {
  task: value("TEXT", "the task itself"),
  brief: value("FILE", "a file that holds the task; - for stdin"),
};
export type TaskOptions = Values<typeof TASK_OPTIONS>;

export const DRY_RUN_OPTION = flag("show the CLI's command line and launch nothing");

const SHARED = {
  // session.json holds "" for no effort, and scripts pass that back.
  effort: list("E", "the reasoning effort: one for all models, or one for each", () => true),
  wait: duration("run in the background; exit 75 if it goes on after DUR"),
  timeout: duration("stop after this much work (default 4h; 0 for never)"),
  "idle-timeout": duration("stop after this long without progress (default 30m; 0 for never)"),
  verify: clearable(
    "CMD",
    "a check to run afterwards: with your rights, outside the child's sandbox",
  ),
  "fix-rounds": count("send a failed check back to the child up to N times (default 0)", 20),
  schema: clearable("FILE", "ask for a JSON value that fits this JSON Schema"),
};

export const RESUME_OPTIONS = {
  ...SHARED,
  effort: value("E", "another reasoning effort"),
  write: flag("let a read-only session change the project from now on"),
};
export type ResumeOptions = Values<typeof RESUME_OPTIONS>;

export const SPAWN_OPTIONS = {
  model: list("NAME", "a model's name or id, or CLI:MODEL; repeat it for second opinions"),
  backend: value("CLI", "the CLI, as health lists it (default: the model's)"),
  project: value("DIR", "where the child works (default: here)"),
  ...SHARED,
  "read-only": flag("let the child read and search, but change nothing"),
  review: value(
    "BASE",
    "review, read-only, all that changed since BASE; HEAD for uncommitted work",
  ),
  worktree: flag("let the child work in a copy of the project; apply brings its changes in"),
  setup: clearable(
    "CMD",
    "run this in a new worktree first: with your rights, outside the child's sandbox",
  ),
  "add-dir": list("DIR", "a folder outside the project that the child may use; may be repeated"),
  web: flag("let the child search the web and fetch pages"),
  image: list("PATH", "an image for the prompt; may be repeated"),
  run: value("DIR", "the run's directory, which may hold brief.md (default: a new one)"),
  "resume-id": value("ID", "continue the session whose files are in --run"),
  "limit-retry": flag("this is the one retry: never wait for a limit"),
};
export type SpawnOptions = Values<typeof SPAWN_OPTIONS>;
