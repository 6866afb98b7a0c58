/** Merges a run's work into the project, or out of it. The caller holds the project's lock. */
import { type Change, reversed, sideOf } from "./snapshot/entry.ts";
import type { Action, Journal } from "./merge/transaction.ts";
import { type Ledger, readLedger, UNDONE } from "./merge/applied.ts";
import { type Conflict, Merge } from "./merge/merge.ts";
import type { GitPath } from "./git/paths.ts";
import { appliedPart } from "./pending.ts";
import { ProjectFiles } from "./merge/project-files.ts";
import type { SavedWork } from "./saved-work.ts";

export interface Request {
  action: Action;
  runId: string;
  /** Write conflict markers in place of refusing. */
  marksConflicts: boolean;
}

export interface Landing {
  /** False if conflicts kept every file as it was. */
  isWritten: boolean;
  changes: Change[];
  conflicts: Conflict[];
  /** New files with a file or a folder in their way. No marker can show that. */
  blocked: GitPath[];
}

interface Plan {
  conflicts: Conflict[];
  ledger: Ledger;
}

export function land(work: SavedWork, journal: Journal, request: Request): Promise<Landing> {
  const { action, runId, marksConflicts } = request;
  return work.store.withScratch(async (scratch) => {
    const project = new ProjectFiles(scratch, work.state.uncommitted);
    const plan = action === "apply" ? planApply : planUndo;
    const { conflicts, ledger } = await plan(work, project, runId);
    const blocked = project.blockedPaths();
    const isWritten = blocked.length === 0 && (marksConflicts || conflicts.length === 0);
    if (isWritten) await journal.commit(work, project, { action, runId, ledger });
    return { isWritten, changes: isWritten ? project.changes : [], conflicts, blocked };
  });
}

async function planApply(work: SavedWork, project: ProjectFiles, runId: string): Promise<Plan> {
  const before = readLedger(work);
  const applied = appliedPart(work, before);
  const conflicts = await new Merge(project, work.chain, { label: `run ${runId}`, applied }).plan();
  const ledger = {
    snapshot: work.last,
    written: [...project.planned],
    unmarked: conflicts.filter(({ isMarked }) => !isMarked).map(({ path }) => path),
    landings: [...before.landings ?? [], project.changes].filter(({ length }) => length > 0),
  };
  return { conflicts, ledger };
}

/**
 * It takes back what each apply really changed, so that a change which the user had made too
 * stays.
 */
async function planUndo(work: SavedWork, project: ProjectFiles, runId: string): Promise<Plan> {
  const conflicts = new Map<GitPath, Conflict>();
  const before = readLedger(work);
  const landings = before.landings ?? await appliedByHand(work, project);
  for (const changes of landings.toReversed().map((landing) => landing.map(reversed))) {
    const sides = [sideOf(changes, "from"), sideOf(changes, "to")];
    const merge = new Merge(project, sides, { label: `before run ${runId}` });
    for (const conflict of await merge.plan()) conflicts.set(conflict.path, conflict);
  }
  const isUntouched = before.landings === null && landings.length === 0;
  return { conflicts: [...conflicts.values()], ledger: isUntouched ? before : UNDONE };
}

/** Only a project that has all of the work got it from this run. A part may be a rival's. */
async function appliedByHand(work: SavedWork, project: ProjectFiles): Promise<Change[][]> {
  const lacking = await new Merge(project, work.chain, { label: "work" }).steps();
  return lacking.length === 0 ? [work.changesSince(0)] : [];
}
