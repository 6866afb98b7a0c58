/** What is known about a worktree beside its saved work, and where its parts lie. */
import { basename, join } from "node:path";
import * as z from "zod/mini";
import { readOrEmpty } from "../../system/files.ts";
import { filesSchema } from "../snapshot/entry.ts";

const paths = z.array(z.string());

export const worktreeStateSchema = z.object({
  /** The commit that the child starts on; `null` in a worktree of 0.1.0. */
  startCommit: z.nullable(z.string()),
  /** The commits that the project's refs led to. */
  knownCommits: z.array(z.string()),
  /** For each run in it, the position in the chain of the snapshot at its start. */
  starts: z.record(z.string(), z.number()),
  /** Ignored files and folders that came along. */
  copies: paths,
  /** `running` until it has passed: meanwhile nothing in the worktree is work. */
  setup: z.enum(["due", "running", "done"]),
  /** False from the start of a turn until its work is saved. */
  isSaved: z._default(z.boolean(), true),
  /** Files that the setup created, and that the project therefore lacks. */
  madeBySetup: paths,
  /** Ignored files that are not the child's, each with its stamp. */
  foreign: z.array(z.tuple([z.string(), z.string()])),
  /** The files that differed from the start when the work was last saved. */
  seen: filesSchema,
  /** The child's ignored files, which `apply` does not bring. */
  ignored: paths,
  /** The same for people to read, with a folder in place of many files. */
  ignoredNames: paths,
  commits: z.array(z.string()),
});
export type WorktreeState = z.infer<typeof worktreeStateSchema>;

export const NEW_WORKTREE: WorktreeState = {
  startCommit: null,
  knownCommits: [],
  starts: {},
  copies: [],
  setup: "due",
  isSaved: true,
  madeBySetup: [],
  foreign: [],
  seen: [],
  ignored: [],
  ignoredNames: [],
  commits: [],
};

/** Under the project's own name, which build tools often use. */
export function treePath(folder: string, repositoryRoot: string): string {
  return join(folder, "tree", basename(repositoryRoot) || "project");
}

/** For a worktree of 0.1.0, its folder in the user's git directory. Otherwise empty. */
export function gitEntryOf(folder: string): string {
  return readOrEmpty(join(folder, "git-entry"));
}
