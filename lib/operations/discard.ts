import { CommandError, messageOf } from "../errors.ts";
import { noteDelivery } from "../run/amend.ts";
import { findRecord } from "../store/lookup.ts";
import { checkWritable, loadRecords } from "../store/records.ts";
import type { Host } from "../system/host.ts";
import { suggestedCommand } from "../system/self.ts";
import { gitRootAbove } from "../work/git/repository.ts";
import { expectEnded, failingAs, recoverRuns, sharesWork, shelfOf } from "./work.ts";

export interface Discarded {
  id: string;
  /** False if we held nothing of it. */
  hadWork: boolean;
}

/** Goes on past a run that cannot be discarded, and throws for all of those at the end. */
export async function* discardAll(
  host: Host,
  runs: string[],
  _options: { force?: boolean } = {},
): AsyncGenerator<Discarded> {
  // A mistyped run is refused before any other is discarded.
  const ids = new Set(runs.map((run) => findRecord(host, run).plan.id));
  const failures: string[] = [];
  for (const id of ids) {
    const discarded = await discard(host, id).catch((error) =>
      void failures.push(messageOf(error))
    );
    if (discarded) yield discarded;
  }
  if (failures.length > 0) throw new CommandError(failures.join("\n"));
}

/** Deletes our copy of a run's work, which its resumes share. The project is not touched. */
export async function discard(host: Host, run: string): Promise<Discarded> {
  const record = findRecord(host, run);
  const { id, project } = record.plan;
  checkWritable(host, id);
  const shares = sharesWork(record);
  await recoverRuns(host, shares);
  const shelf = shelfOf(host, record);
  const journal = shelf.journalOf(gitRootAbove(project) ?? project);
  return await failingAs(`run ${id} was not discarded`, () =>
    journal.exclusively(() => {
      const { records } = loadRecords(host, shares);
      expectEnded(records, "its work is in use");
      const interrupted = journal.interrupted(shelf.folder);
      if (interrupted) {
        const finish = suggestedCommand(interrupted, id);
        throw new CommandError(`its ${interrupted} was cut short; first: ${finish}`);
      }
      const hadWork = !shelf.isEmpty;
      if (hadWork) shelf.discard();
      for (const each of records) noteDelivery(host, each, false);
      return Promise.resolve({ id, hadWork });
    }));
}
