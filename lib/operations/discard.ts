import { CommandError, explain } from "../errors.ts";
import { joinTexts, type Message, say, suggest } from "../message.ts";
import { noteDelivery } from "../run/amend.ts";
import { findRecord } from "../store/lookup.ts";
import { checkWritable, loadRecords } from "../store/records.ts";
import type { Host } from "../system/host.ts";
import { someOf } from "../text/display.ts";
import { onlyCopies, unappliedOnTopOf, type WorkFolder } from "../work/index.ts";
import {
  expectEnded,
  failingAs,
  folderOf,
  lockingProjectOf,
  recoverRuns,
  sharesWork,
} from "./work.ts";

export interface Discarded {
  id: string;
  /** False if we held nothing of it. */
  hadWork: boolean;
}

/** Goes on past a run that cannot be discarded, and throws for all of those at the end. */
export async function* discardAll(
  host: Host,
  runs: string[],
  { force = false }: { force?: boolean } = {},
): AsyncGenerator<Discarded> {
  // A mistyped run is refused before any other is discarded.
  const ids = new Set(runs.map((run) => findRecord(host, run).plan.id));
  const failures: Message[] = [];
  for (const id of ids) {
    const discarded = await failingAs(
      `run ${id} was not discarded`,
      () => discard(host, id, force, ids),
    )
      .catch((error) => void failures.push(explain(error)));
    if (discarded) yield discarded;
  }
  if (failures.length > 0) throw new CommandError(joinTexts(failures, "\n"));
}

/** Deletes our copy of a run's work, which its resumes share. The project is not touched. */
async function discard(
  host: Host,
  id: string,
  force: boolean,
  along: Set<string>,
): Promise<Discarded> {
  const record = findRecord(host, id);
  checkWritable(host, id);
  const shares = sharesWork(record);
  await recoverRuns(host, shares);
  const folder = folderOf(host, record);
  return await lockingProjectOf(host, record, async (transaction) => {
    const { records: all } = loadRecords(host);
    const records = all.filter(shares);
    expectEnded(records, "its work is in use");
    const interrupted = transaction.interrupted(folder.path);
    if (interrupted) {
      throw new CommandError(
        say`its ${interrupted} was cut short; first: ${suggest(interrupted, id)}`,
      );
    }
    if (!force) {
      const ids = records.map(({ plan }) => plan.id);
      const waiting = all.filter(({ plan }) => plan.after.some((each) => ids.includes(each)));
      expectEnded(waiting.filter(({ phase }) => phase.is === "queued"), "its work is needed");
      await expectNoLoss(folder, id, along);
    }
    const hadWork = !folder.isEmpty;
    if (hadWork) folder.discard();
    for (const each of records) noteDelivery(host, each, "discarded");
    return { id, hadWork };
  });
}

async function expectNoLoss(folder: WorkFolder, id: string, along: Set<string>): Promise<void> {
  // Work that cannot be opened cannot be restored either.
  const held = folder.hasState ? await folder.open().catch(() => undefined) : undefined;
  const dependent = held && !folder.isApplied &&
    unappliedOnTopOf(held.work).find((run) => !along.has(run));
  if (dependent) {
    throw new CommandError(
      say`run ${dependent} builds on it, and neither is applied; to discard
      it all the same: ${suggest("discard", id, { force: true })}`,
    );
  }
  const paths = held ? await onlyCopies(held.work) : [];
  if (paths.length === 0) return;
  throw new CommandError(
    say`it holds the only copy of your uncommitted changes to ${someOf(paths, 10)}; to get them
      back: ${suggest("undo", id)}; to delete them too: ${suggest("discard", id, { force: true })}`,
  );
}
