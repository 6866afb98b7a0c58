/** Whether a run's saved work may be deleted without anyone losing something. */
import { readLedger } from "./merge/applied.ts";
import { hasPendingWork } from "./pending.ts";
import type { Shelf } from "./shelf.ts";
import { Worktree } from "./worktree/worktree.ts";

export type ReasonToKeep = "unapplied" | "leftBehind" | "thrownAway" | "inUse";

/** `isInUse` is asked about each run that has entered the worktree. Throws if in doubt. */
export async function reasonToKeep(
  shelf: Shelf,
  isInUse: (runId: string) => boolean,
): Promise<ReasonToKeep | undefined> {
  const held = await shelf.open();
  const { work } = held;
  const isWorktree = held instanceof Worktree;
  if (isWorktree && Object.keys(held.state.starts).some(isInUse)) return "inUse";
  if (shelf.journalOf(work.repository.root).interrupted(shelf.folder)) return "unapplied";
  await held.catchUp();
  // Work in place is the user's to revert, unless it was `undo` that took it out.
  const mayBePending = work.last > 0 && (isWorktree || readLedger(work).snapshot === 0);
  if (mayBePending && await hasPendingWork(work)) return "unapplied";
  if (!isWorktree) return await held.holdsOnlyCopy() ? "thrownAway" : undefined;
  const { ignored, commits } = held.state;
  return held.isIntact && ignored.length + commits.length > 0 ? "leftBehind" : undefined;
}
