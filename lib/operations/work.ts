/** What `diff`, `apply`, `undo` and `discard` share: finding a run's work, and who still uses it. */
import { CommandError, messageOf } from "../errors.ts";
import { recoverIfCut } from "../run/recover.ts";
import { siteOf } from "../run/run.ts";
import { findRecord } from "../store/lookup.ts";
import type { RunRecord } from "../store/record.ts";
import { loadRecords } from "../store/records.ts";
import type { Host } from "../system/host.ts";
import { suggestedCommand } from "../system/self.ts";
import { gitRootAbove } from "../work/git/repository.ts";
import { Shelf } from "../work/shelf.ts";
import { HalfWritten } from "../work/snapshot/write-files.ts";

export function shelfOf(host: Host, record: RunRecord): Shelf {
  return new Shelf(siteOf(host, record));
}

/** Gives every failure of `work` the same opening, such as "nothing was applied". */
export async function failingAs<T>(opening: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof HalfWritten) {
      const rest = "the next apply or undo finishes the job";
      throw new CommandError(`only some files were written: ${error.message}; ${rest}`);
    }
    const exitCode = error instanceof CommandError ? error.exitCode : undefined;
    throw new CommandError(`${opening}: ${messageOf(error)}`, exitCode);
  }
}

/** Throws for a run that can have no work. */
export function findWritingRun(host: Host, run: string): RunRecord {
  const record = findRecord(host, run);
  const { id, readOnly, worktree, project } = record.plan;
  if (readOnly) throw new CommandError(`run ${id} was read-only, so it has no work`);
  if (!worktree && shelfOf(host, record).isEmpty && gitRootAbove(project) === undefined) {
    throw new CommandError(
      `run ${id} worked outside git, so there is no snapshot: its work is in ${project} itself`,
    );
  }
  return record;
}

/** The runs that have the same work: those of one worktree, or the run alone. */
export function sharesWork({ plan }: RunRecord): (other: RunRecord) => boolean {
  return ({ plan: other }) =>
    plan.worktree ? other.worktree?.id === plan.worktree.id : other.id === plan.id;
}

/** Ends those of the runs that were cut short, which saves their work. */
export async function recoverRuns(host: Host, test: (record: RunRecord) => boolean): Promise<void> {
  for (const record of loadRecords(host, (each) => goesOn(each) && test(each)).records) {
    await recoverIfCut(host, record);
  }
}

export function goesOn({ phase }: RunRecord): boolean {
  return phase.is !== "ended";
}

/** Throws if one of the runs goes on. `trouble` says what that means. */
export function expectEnded(records: RunRecord[], trouble: string): void {
  const id = records.find(goesOn)?.plan.id;
  if (id) throw new CommandError(`${trouble} by run ${id}; first: ${suggestedCommand("wait", id)}`);
}
