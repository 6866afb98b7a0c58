/** What the run's record holds about its files. */
import * as z from "zod/mini";
import { lostCommitSchema, switchSchema } from "./git/refs.ts";

const paths = z.array(z.string());
const addedPaths = z._default(paths, []);

/** Where the child starts. */
export const placeSchema = z.object({
  cwd: z.string(),
  worktree: z.nullable(z.object({
    path: z.string(),
    /** Ignored files and folders that did not come along. */
    leftOut: paths,
    needsSetup: z.boolean(),
  })),
  warnings: z.array(z.string()),
});
export type Place = z.infer<typeof placeSchema>;

/** A run's work at one moment, with paths from the repository's root. */
export const workSchema = z.object({
  /** What this run's child has changed. */
  changed: paths,
  /** What `diff` shows: for a worktree, all that `apply` would bring. */
  files: paths,
  /** Those of `files` that are deleted, and not just moved. */
  deleted: addedPaths,
  linesAdded: z.number(),
  linesRemoved: z.number(),
  /** A worktree holds work that the project lacks. */
  unapplied: z.boolean(),
  /** New files under an ignore rule, which `apply` does not bring. */
  ignored: paths,
  /** Commits that the child left behind, each as a short id and its subject. */
  commits: z.array(z.string()),
  /** Files whose uncommitted changes a child in place has thrown away. */
  thrownAway: paths,
  /** Changed files of which we hold no copy, so that `undo` cannot restore them. */
  notKept: paths,
  /** In a worktree, files whose changes by the user the child dropped. `apply` keeps those. */
  reverted: addedPaths,
  /** In place, what the check has changed. */
  changedByCheck: addedPaths,
  /** In place, changed files that may be another run's, another program's or the user's. */
  uncertain: addedPaths,
  /** The other runs that wrote in the project at the same time. */
  concurrentRuns: addedPaths,
  lostCommits: z._default(z.array(lostCommitSchema), []),
  switched: switchSchema,
  /** The snapshot of the run's files after the last turn that changed any. */
  fingerprint: z._default(z.string(), ""),
});
export type Work = z.infer<typeof workSchema>;

export const NO_WORK: Work = {
  changed: [],
  files: [],
  linesAdded: 0,
  linesRemoved: 0,
  unapplied: false,
  ignored: [],
  commits: [],
  thrownAway: [],
  notKept: [],
  deleted: [],
  reverted: [],
  changedByCheck: [],
  uncertain: [],
  concurrentRuns: [],
  lostCommits: [],
  switched: null,
  fingerprint: "",
};
