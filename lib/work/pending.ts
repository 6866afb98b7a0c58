/** The part of a run's work that the project lacks, judged by the content of its files. */
import { type Files, sideOf } from "./snapshot/entry.ts";
import { type Ledger, readLedger } from "./merge/applied.ts";
import { type Applied, Merge } from "./merge/merge.ts";
import type { Placed } from "./merge/merge-file.ts";
import { ProjectFiles } from "./merge/project-files.ts";
import { isStillThere } from "./git/repository.ts";
import type { SavedWork } from "./saved-work.ts";
import type { Store } from "./snapshot/store.ts";

export type Sides = [before: Files, after: Files];

/**
 * Lines that conflict with applied work may be the user's later edits to it. With `trustsLedger`
 * they are taken for that; so they are when a resume has added work, which builds on the applied.
 */
export function appliedPart(work: SavedWork, ledger: Ledger, trustsLedger = false): Applied {
  return {
    snapshot: ledger.snapshot,
    written: new Map(ledger.written),
    unmarked: new Set(ledger.unmarked),
    isTrusted: ledger.snapshot > 0 && (trustsLedger || ledger.snapshot < work.last),
  };
}

export function sidesSince(work: SavedWork, snapshot: number): Sides {
  const changes = work.changesSince(snapshot);
  return [sideOf(changes, "from"), sideOf(changes, "to")];
}

/** What `apply` would bring. `scratch` has the work's blobs, and gains the project's. */
export async function pendingWork(
  work: SavedWork,
  scratch: Store,
  trustsLedger = false,
): Promise<Sides> {
  const ledger = readLedger(work);
  if (!isStillThere(work.repository)) {
    return sidesSince(work, ledger.unmarked.length > 0 ? 0 : ledger.snapshot);
  }
  const project = new ProjectFiles(scratch, work.state.uncommitted);
  const applied = appliedPart(work, ledger, trustsLedger);
  const steps = await new Merge(project, work.chain, { label: "work", applied }).steps();
  const filesOf = (versions: Placed[]): Files =>
    new Map(versions.flatMap((version) => version ? [[version.path, version]] : []));
  return [filesOf(steps.map(({ base }) => base)), filesOf(steps.map(({ goal }) => goal))];
}

export function hasPendingWork(work: SavedWork): Promise<boolean> {
  return work.store.withScratch(async (scratch) =>
    (await pendingWork(work, scratch, true)).some((files) => files.size > 0)
  );
}
