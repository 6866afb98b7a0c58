/** A run's files: the only module of this folder that the rest of `lib/` imports. */
export { futureGitLitter } from "./git/litter.ts";
export { placeSchema, workSchema } from "./outline.ts";
export { findRepository, gitRootAbove } from "./git/repository.ts";
export { isRevision } from "./review/base.ts";
export { reviewDiff } from "./review/diff.ts";
export {
  type ChangedFile,
  type Copy,
  type RunRef,
  type Site,
  WorkConflict,
  Workspace,
} from "./workspace.ts";
export { treePath } from "./worktree/state.ts";
export { readBranch } from "./git/refs.ts";
export { recordedBytes } from "./usage.ts";
