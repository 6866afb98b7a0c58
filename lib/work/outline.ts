/** What the run's record holds about its files. */
import * as z from "zod/mini";

const paths = z.array(z.string());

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
  /** What differs between this run's start and now. */
  changed: paths,
  /** What `diff` shows: for a worktree, all that `apply` would bring. */
  files: paths,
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
  /** The same after two turns exactly if the second left the work as it was. */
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
  fingerprint: "",
};
