/** Whether a run's saved work may be deleted without anyone losing something. */
import { sortedText } from "./git/paths.ts";
import { InPlace } from "./in-place/in-place.ts";
import { hasPendingWork } from "./merge/pending.ts";
import { stillRemoved } from "./merge/user-changes.ts";
import type { SavedWork } from "./saved-work.ts";
import { pathsOf } from "./snapshot/entry.ts";
import { readFiles } from "./snapshot/read-files.ts";
import type { Held } from "./work-folder.ts";

export type ReasonToKeep = "unapplied" | "leftBehind" | "thrownAway" | "builtOn";

/** Throws if in doubt. */
export async function reasonToKeep(held: Held): Promise<ReasonToKeep | undefined> {
  await held.catchUp();
  const isInPlace = held instanceof InPlace;
  // Work in place is the user's to revert, unless it was `undo` that took it out.
  if ((!isInPlace || held.isUndone) && await hasPendingWork(held.work)) return "unapplied";
  if ((await onlyCopies(held.work)).length > 0) return "thrownAway";
  if (isInPlace) return undefined;
  if (unappliedOnTopOf(held.work).length > 0) return "builtOn";
  const { ignored, commits } = held.state;
  return held.isIntact && ignored.length + commits.length > 0 ? "leftBehind" : undefined;
}

/** The runs that began with this work, and whose own work has not been applied. */
export function unappliedOnTopOf(work: SavedWork): string[] {
  if (work.last === 0 || !work.state.isBuiltOn) return [];
  return work.others()
    .filter((other) => other.buildsOn(work) && other.last > 0 && other.written.length === 0)
    .map(({ runId }) => runId);
}

/** The files whose uncommitted changes by the user the work removed, and the project still lacks. */
export function onlyCopies({ store, state, repository }: SavedWork): Promise<string[]> {
  // A deletion of the user's that was taken back has cost no byte.
  const removals = state.removals.filter(({ from }) => from);
  if (removals.length === 0) return Promise.resolve([]);
  return store.withScratch(async (scratch) => {
    const now = await readFiles(scratch, repository.root, [
      ...new Set(removals.flatMap(({ path, movedTo }) => [path, movedTo ?? path])),
    ]);
    return sortedText(pathsOf(await stillRemoved(scratch, removals, now)));
  });
}
