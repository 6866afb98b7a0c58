/** What is known about a worktree beside its saved work, and where its files lie. */
import { basename, join } from "node:path";
import * as z from "zod/mini";

export const WORKTREE_FILE = "worktree.json";

const paths = z.array(z.string());

export const worktreeStateSchema = z.object({
  /** The commit that the child starts on; `null` until it has a repository of its own. */
  startCommit: z.nullable(z.string()),
  /** The commits that the project's refs led to. */
  knownCommits: z.array(z.string()),
  /** The snapshot that the child began with, the setup's files included. */
  baseline: z.nullable(z.string()),
  /** For each run in it, the position in the chain of the version at its start. */
  starts: z.record(z.string(), z.number()),
  /** From when to when the child was working. `null` until the turn's work is saved. */
  turns: z.array(z.tuple([z.number(), z.nullable(z.number())])),
  /** `freed`: a file that is missing has not been deleted. `filling`: one may be half written. */
  files: z.enum(["present", "freed", "filling"]),
  /** Ignored files and folders that came along. */
  copies: paths,
  /** `running` until it has passed: meanwhile nothing in the worktree is work. */
  setup: z.enum(["due", "running", "done"]),
  /** Files that the setup created, and that the project therefore lacks. */
  madeBySetup: paths,
  /** What the setup left ignored is never new, whatever becomes of the rule. */
  ignoredAtStart: paths,
  /** Ignored files that are not the child's, each with its stamp. */
  foreign: z.array(z.tuple([z.string(), z.string()])),
  /** The child's ignored files, which `apply` does not bring. */
  ignored: paths,
  /** The same for people to read, with a folder in place of many files. */
  ignoredNames: paths,
  commits: z.array(z.string()),
  /** Files that lost changes of the user's as the child left its branch. `apply` keeps those. */
  reverted: paths,
  /** Whether some of those changes were committed. */
  dropsCommits: z._default(z.boolean(), false),
  /** Files that the child took from the history in a form that only a filter could read. */
  unfiltered: paths,
  /** What its files take, about. */
  bytes: z.number(),
});
export type WorktreeState = z.infer<typeof worktreeStateSchema>;

export const NEW_WORKTREE: WorktreeState = {
  startCommit: null,
  knownCommits: [],
  baseline: null,
  starts: {},
  turns: [],
  files: "present",
  copies: [],
  setup: "due",
  madeBySetup: [],
  ignoredAtStart: [],
  foreign: [],
  ignored: [],
  ignoredNames: [],
  commits: [],
  reverted: [],
  dropsCommits: false,
  unfiltered: [],
  bytes: 0,
};

/** Under the project's own name, which build tools often use. */
export function treePath(folder: string, repositoryRoot: string): string {
  return join(folder, "tree", basename(repositoryRoot) || "project");
}
