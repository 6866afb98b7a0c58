/** The options of `spawn` and `resume`. */
import { duration, flag, list, parsed, value, type Values } from "./option.ts";

export const RESUME_OPTIONS = {
  wait: duration("run in the background; exit 75 if it goes on after DUR"),
  timeout: duration("stop after this much work (default 4h; 0 for never)"),
  "idle-timeout": duration("stop after this long without progress (default 30m; 0 for never)"),
  verify: value("CMD", "a check to run afterwards: with your rights, outside the child's sandbox"),
};
export type ResumeOptions = Values<typeof RESUME_OPTIONS>;

export const SPAWN_OPTIONS = {
  model: list("NAME", "a model's name or id; repeat it for second opinions"),
  backend: value("CLI", "claude, codex, grok, agy, cursor or muse (default: the model's)"),
  // session.json holds "" for no effort, and scripts pass that back.
  effort: parsed("E", "the reasoning effort (default: the CLI's)", (text) => text),
  project: value("DIR", "where the child works (default: here)"),
  ...RESUME_OPTIONS,
  "read-only": flag("let the child read and search, but change nothing"),
  worktree: flag("let the child work in a copy of the project; apply brings its changes in"),
  setup: value("CMD", "run this in a new worktree before the child: with your rights, unconfined"),
  image: list("PATH", "an image for the prompt (codex only); may be repeated"),
  run: value("DIR", "the run's directory, which may hold brief.md (default: a new one)"),
  "resume-id": value("ID", "continue the session whose files are in --run"),
  "limit-retry": flag("this is the one retry: never wait for a limit"),
};
export type SpawnOptions = Values<typeof SPAWN_OPTIONS>;
