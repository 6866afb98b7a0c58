/** `apply` and `undo` are one merge, in opposite directions. */
import { CommandError, messageOf, orUndefined } from "../errors.ts";
import { noteDelivery } from "../run/amend.ts";
import type { RunRecord } from "../store/record.ts";
import { checkWritable, loadRecords } from "../store/records.ts";
import type { Host } from "../system/host.ts";
import { pathWithin, withForwardSlashes } from "../system/platform.ts";
import { suggestedCommand } from "../system/self.ts";
import { someOf } from "../text/display.ts";
import type { Change } from "../work/snapshot/entry.ts";
import type { InPlace } from "../work/in-place.ts";
import type { Action, Finished } from "../work/merge/transaction.ts";
import { land, type Landing } from "../work/landing.ts";
import { sortedText } from "../work/git/paths.ts";
import { gitRootAbove, isStillThere } from "../work/git/repository.ts";
import { Worktree } from "../work/worktree/worktree.ts";
import { HalfWritten } from "../work/snapshot/write-files.ts";
import {
  expectEnded,
  failingAs,
  findWritingRun,
  recoverRuns,
  sharesWork,
  shelfOf,
} from "./work.ts";

export interface FileChanges {
  added: string[];
  changed: string[];
  deleted: string[];
}

export interface Delivery extends FileChanges {
  id: string;
  /** With `merge`: files that now have conflict markers, or that one side had deleted or moved. */
  conflicts: string[];
  /** With `merge`: conflicts that no marker can show. The project's file stays as it was. */
  unmerged: string[];
  /** An earlier command that was cut short, and that this one finished first. */
  finished: FileChanges & { action: Action; id: string; skipped: string[] } | null;
  warnings: string[];
}

/** What the action may look at, while it still holds the project's lock. */
export interface Scene {
  record: RunRecord;
  /** Every run, newest first. */
  records: RunRecord[];
  held: Worktree | InPlace;
}

interface Order {
  action: Action;
  /** Write conflict markers in place of refusing. */
  merge: boolean;
  /** Runs after the files are written, and returns warnings. */
  afterwards(scene: Scene): Promise<string[]> | string[];
}

const NOTHING = { apply: "nothing was applied", undo: "nothing was undone" };

export async function deliver(host: Host, run: string, order: Order): Promise<Delivery> {
  const { action, merge, afterwards } = order;
  const record = findWritingRun(host, run);
  const { id, project } = record.plan;
  checkWritable(host, id);
  const shelf = shelfOf(host, record);
  const root = gitRootAbove(project) ?? project;
  const isInTheWay = ({ plan }: RunRecord): boolean =>
    action === "undo" && !plan.readOnly && !plan.worktree &&
    [pathWithin(root, plan.project), pathWithin(plan.project, root)].some((way) =>
      way !== undefined
    );
  const shares = sharesWork(record);
  await recoverRuns(host, (other) => shares(other) || isInTheWay(other));

  let finished: Finished | undefined;
  const attempt = async (): Promise<Delivery> => {
    const { records } = loadRecords(host);
    expectEnded(records.filter(shares), "its work is in use");
    expectEnded(records.filter(isInTheWay), "the project is being changed");
    const held = await shelf.open();
    const { work } = held;
    const journal = shelf.journalOf(work.repository.root);
    const place = held instanceof Worktree && held.isIntact
      ? `the work is in ${withForwardSlashes(held.path)}`
      : `to see the work: ${suggestedCommand("diff", id)}`;
    let landing: Landing;
    try {
      if (!isStillThere(work.repository)) {
        throw new Error(`the project is no longer at ${work.repository.root}`);
      }
      finished = await journal.finishInterrupted(host.env);
      if (action === "apply" && held instanceof Worktree && !held.isIntact && !held.state.isSaved) {
        const path = withForwardSlashes(held.path);
        throw new Error(`the worktree ${path} is gone, and its last turn's work was never saved`);
      }
      await held.catchUp();
      landing = await land(work, journal, { action, runId: id, marksConflicts: merge });
      if (!landing.isWritten) throw new Error(obstacles(landing, action, id));
    } catch (error) {
      if (error instanceof HalfWritten) throw error;
      const earlier = finished ? `; first the interrupted ${finished.action} was finished` : "";
      throw new CommandError(`${messageOf(error)}\n${place}${earlier}`);
    }
    const delivery = describe(id, landing, finished);
    const isPending = action === "undo" ? work.last > 0 : delivery.unmerged.length > 0;
    for (const each of records.filter(shares)) {
      orUndefined(() => noteDelivery(host, each, isPending));
    }
    // The project has changed, so nothing that follows may read as a failure.
    const warnings = await Promise.resolve({ record, records, held }).then(afterwards)
      .catch((error) => [messageOf(error)]);
    return { ...delivery, warnings };
  };
  return await failingAs(NOTHING[action], () => shelf.journalOf(root).exclusively(attempt));
}

function obstacles({ conflicts, blocked }: Landing, action: Action, id: string): string {
  if (blocked.length > 0) {
    return `a file or folder conflicts with ${someOf(sortedText(blocked), 50)}: move it away`;
  }
  const paths = someOf(sortedText(conflicts.map(({ path }) => path)), 50);
  const merge = suggestedCommand(action, id, "--merge");
  return `conflicts in ${paths}\nto write conflict markers: ${merge}`;
}

function describe(id: string, landing: Landing, finished: Finished | undefined): Delivery {
  const conflicts = (isMarked: boolean): string[] =>
    sortedText(
      landing.conflicts.filter((each) => each.isMarked === isMarked).map(({ path }) => path),
    );
  return {
    id,
    ...byKind(landing.changes),
    conflicts: conflicts(true),
    unmerged: conflicts(false),
    finished: finished
      ? {
        ...byKind(finished.changes),
        action: finished.action,
        id: finished.runId,
        skipped: sortedText(finished.skipped),
      }
      : null,
    warnings: [],
  };
}

function byKind(changes: Change[]): FileChanges {
  const paths = (test: (change: Change) => unknown): string[] =>
    sortedText(changes.filter(test).map(({ path }) => path));
  return {
    added: paths(({ from }) => !from),
    changed: paths(({ from, to }) => from && to),
    deleted: paths(({ to }) => !to),
  };
}
