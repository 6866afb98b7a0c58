/** What `apply` and `undo` share: they are one merge, in opposite directions. */
import { CommandError, explain, messageOf, orUndefined } from "../errors.ts";
import { joinTexts, Message, say, suggest, type Text } from "../message.ts";
import { noteDelivery } from "../run/amend.ts";
import { siteOf } from "../run/site.ts";
import type { RunRecord } from "../store/record.ts";
import { loadRecords } from "../store/records.ts";
import type { Host } from "../system/host.ts";
import { withForwardSlashes } from "../system/platform.ts";
import { someOf } from "../text/display.ts";
import {
  type Action,
  type DeliveryPlan,
  type FileChanges,
  finishInterrupted,
  HalfWritten,
  type Hazards,
  type Interrupted,
  type Target,
  type Transaction,
  Worktree,
} from "../work/index.ts";
import { expectEnded, folderOf, lockingProjectOf, sharesWork } from "./work.ts";

export interface Delivery extends FileChanges, Hazards {
  ids: string[];
  /** With `merge`: files that now have conflict markers, or that one side had deleted or moved. */
  conflicts: string[];
  /** With `merge`: conflicts that no marker can show. The project's file stays as it was. */
  unmerged: string[];
  /** Files that the user had moved, as `old => new`. */
  moves: string[];
  /** Files that have the work, some of whose lines the user has rewritten since. */
  edited: string[];
  /** Files that got back work which had been applied, and then reverted. */
  returned: string[];
  /** Files that have lost uncommitted changes of the user's. */
  removed: string[];
  /** An earlier command that was cut short, and that this one finished first. */
  finished: Interrupted | null;
  /** The merged files have passed a check. */
  wasChecked?: boolean;
  warnings: Text[];
}

export type OpenRun = Target & { record: RunRecord };

/** What a command may look at and do while it holds the project's lock. */
export interface LockedProject {
  runs: [OpenRun, ...OpenRun[]];
  /** Every run, newest first. */
  records: RunRecord[];
  finished: Interrupted | null;
  transaction: Transaction;
}

const NEWLINE = new Message(["\n"]);

/** Opens the runs' work under the project's lock. A failure of `use` says where the work is. */
export function withOpenRuns<T>(
  host: Host,
  [first, ...others]: [RunRecord, ...RunRecord[]],
  use: (project: LockedProject) => Promise<T>,
): Promise<T> {
  return lockingProjectOf(host, first, async (transaction) => {
    const { records } = loadRecords(host);
    const open = async (record: RunRecord): Promise<OpenRun> => {
      expectEnded(records.filter(sharesWork(record)), "its work is in use");
      return { record, site: siteOf(host, record), held: await folderOf(host, record).open() };
    };
    const runs: LockedProject["runs"] = [await open(first)];
    for (const record of others) runs.push(await open(record));
    let finished: Interrupted | null = null;
    try {
      finished = await finishInterrupted(transaction);
      // That may have changed their records.
      if (finished) { for (const run of runs) run.held = await folderOf(host, run.record).open(); }
      return await use({ runs, records, finished, transaction });
    } catch (error) {
      if (error instanceof HalfWritten) throw error;
      const store = runs[0].held.work.store.folder;
      const cause = isDamage(error) && `the saved files in ${store} are damaged: `;
      const earlier = finished && `; first the interrupted ${finished.action} was finished`;
      const places = joinTexts(runs.map(placeOf), "\n");
      const exitCode = error instanceof CommandError ? error.exitCode : undefined;
      throw new CommandError(say`${cause}${explain(error)}${NEWLINE}${places}${earlier}`, exitCode);
    }
  });
}

function isDamage(error: unknown): boolean {
  return /saved content \w+ is missing|unable to read|is corrupt|bad object/.test(messageOf(error));
}

function placeOf({ held, site }: OpenRun): Text {
  const hasFiles = held instanceof Worktree && held.isIntact && held.state.files === "present";
  return hasFiles
    ? `the work is in ${withForwardSlashes(held.path)}`
    : say`to see the work: ${suggest("diff", site.runId)}`;
}

/** Throws unless the plan can be written. `operands` are the command's, for the advice. */
export function expectNoObstacle(
  { blocked, obstacles, conflicts, unmerged }: DeliveryPlan,
  { action, operands, merge }: { action: Action; operands: string[]; merge: boolean },
  remarks: Text[] = [],
): void {
  if (blocked.length > 0) {
    throw new Error(
      `a file or folder conflicts with ${someOf(blocked, 50)}: move away ${someOf(obstacles, 10)}`,
    );
  }
  if (merge || conflicts.length + unmerged.length === 0) return;
  throw new CommandError(joinTexts([
    `conflicts in ${someOf([...conflicts, ...unmerged].sort(), 50)}`,
    ...remarks,
    say`to write conflict markers: ${suggest(action, operands, { merge: true })}`,
  ], "\n"));
}

/** Writes the plan, and notes in the runs' records whether the project now lacks their work. */
export async function deliver(
  host: Host,
  { runs, records, finished, transaction }: LockedProject,
  plan: DeliveryPlan,
  isPending: (run: OpenRun) => boolean,
): Promise<Delivery> {
  const { changes, conflicts, unmerged, moves, edited, returned, removed } = plan;
  const hazards = await plan.commit(transaction);
  for (const run of runs) {
    for (const record of records.filter(sharesWork(run.record))) {
      orUndefined(() => noteDelivery(host, record, isPending(run) ? "unapplied" : "applied"));
    }
  }
  const ids = runs.map(({ site }) => site.runId);
  return {
    ids,
    ...changes,
    ...hazards,
    conflicts,
    unmerged,
    moves,
    edited,
    returned,
    removed,
    finished,
    warnings: [],
  };
}
