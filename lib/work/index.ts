/** A run's files: the only module of this folder that the rest of `lib/` imports. */

// The project's repository.
export { Git } from "./git/git.ts";
export { futureGitLitter } from "./git/litter.ts";
export { sortedText } from "./git/paths.ts";
export { readBranch, readCommit } from "./git/refs.ts";
export { findRepository, gitRootAbove } from "./git/repository.ts";
export { isRevision } from "./review/base.ts";
export { reviewDiff } from "./review/diff.ts";

// During a run.
export type { RunRef, Site } from "./site.ts";
export { placeSchema, workSchema } from "./summary.ts";
export type { ChangedFile, Difference } from "./work-reader.ts";
export { Workspace } from "./workspace.ts";
export { WorkConflict } from "./worktree/create.ts";
export { type Copy, withScratchCopy } from "./worktree/scratch.ts";
export { treePath } from "./worktree/state.ts";

// Afterwards.
export {
  DeliveryPlan,
  type FileChanges,
  finishInterrupted,
  type Hazards,
  type Interrupted,
  lockingProject,
  type Target,
} from "./delivery.ts";
export { InPlace } from "./in-place/in-place.ts";
export { onlyCopies, type ReasonToKeep, reasonToKeep, unappliedOnTopOf } from "./keeping.ts";
export { notYetApplied } from "./merge/earlier.ts";
export { hasPendingWork } from "./merge/pending.ts";
export type { Action, Transaction } from "./merge/transaction.ts";
export { type FileStat, totalLines } from "./snapshot/compare.ts";
export { pruneStores } from "./snapshot/project-store.ts";
export { HalfWritten } from "./snapshot/write-files.ts";
export { compactSizes, recordedBytes } from "./usage.ts";
export { type Held, WorkFolder } from "./work-folder.ts";
export { freeSpace } from "./worktree/space.ts";
export { Worktree } from "./worktree/worktree.ts";
