/** What `diff`, `apply`, `undo` and `discard` share: finding a run's work, and who still uses it. */
import { resolve } from "node:path";
import { CommandError, explain, orUndefined, Refusal } from "../errors.ts";
import { say, suggest } from "../message.ts";
import { recoverIfCut } from "../run/supervisor/recover.ts";
import { homeOf } from "../store/home.ts";
import { findRecord } from "../store/lookup.ts";
import type { RunRecord } from "../store/record.ts";
import { loadRecords } from "../store/records.ts";
import { realPathOfFuture } from "../system/files.ts";
import type { Host } from "../system/host.ts";
import { pathWithin } from "../system/platform.ts";
import { quoted } from "../text/display.ts";
import {
  gitRootAbove,
  HalfWritten,
  lockingProject,
  type Transaction,
  WorkFolder,
} from "../work/index.ts";

export function folderOf(host: Host, { plan: { id, worktree } }: RunRecord): WorkFolder {
  return new WorkFolder({ env: host.env, home: homeOf(host), runId: id, worktree });
}

export function rootOf({ plan: { project } }: RunRecord): string {
  return gitRootAbove(project) ?? project;
}

/** Runs `use` while nobody else changes the files of the run's project, or deletes its work. */
export function lockingProjectOf<T>(
  host: Host,
  record: RunRecord,
  use: (transaction: Transaction) => Promise<T>,
): Promise<T> {
  return lockingProject({ home: homeOf(host), env: host.env }, rootOf(record), use);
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
    throw new CommandError(say`${opening}: ${explain(error)}`, exitCode);
  }
}

/** Throws for a run that can have no work. */
export function findWritingRun(host: Host, run: string): RunRecord {
  const record = findRecord(host, run);
  const { id, readOnly, worktree, project } = record.plan;
  if (readOnly) throw new CommandError(`run ${id} was read-only, so it has no work`);
  if (
    record.phase.is === "ended" &&
    !record.history.some(({ is }) => is === "prepared" || is === "imported") &&
    folderOf(host, record).isEmpty
  ) {
    throw new CommandError(`run ${id} never started, so it has no work`);
  }
  if (!worktree && folderOf(host, record).isEmpty && gitRootAbove(project) === undefined) {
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
  for (const record of loadRecords(host, (each) => isUnfinished(each) && test(each)).records) {
    await recoverIfCut(host, record);
  }
}

export function isUnfinished({ phase }: RunRecord): boolean {
  return phase.is !== "ended";
}

/** Throws if one of the runs has not ended. `trouble` says what that means. */
export function expectEnded(records: RunRecord[], trouble: string): void {
  const id = records.find(isUnfinished)?.plan.id;
  if (id) throw new CommandError(say`${trouble} by run ${id}; first: ${suggest("wait", id)}`);
}

/** Summaries name paths from the root, and people type them from where they stand: both count. */
export function fromRoot({ cwd }: Host, roots: string[], path: string): string[] {
  const typed = resolve(cwd, path);
  const [root = ""] = roots;
  const isExplicit = /^\.\.?([\\/]|$)/.test(path);
  const meanings = [typed, orUndefined(() => realPathOfFuture(typed)) ?? typed];
  const below = (places: string[]): string[] =>
    places.flatMap((place) => roots.flatMap((each) => pathWithin(each, place) ?? []));
  const near = below(meanings);
  const found = [...near, ...isExplicit && near.length > 0 ? [] : below([resolve(root, path)])];
  if (found.length === 0) throw new Refusal(`${quoted(path)} is outside the project ${root}`);
  return found;
}
