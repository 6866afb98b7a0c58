/** Deletes old, finished runs. Every path that it deletes is made from an id, never read. */
import fs from "node:fs";
import { isUnfinished } from "../capture/result.ts";
import { statePath } from "../store/home.ts";
import type { RunRecord } from "../store/record.ts";
import { checkWritable, loadRecords } from "../store/records.ts";
import { forgetSession } from "../store/sessions.ts";
import { remove } from "../system/files.ts";
import { pathWithin } from "../system/platform.ts";
import { removeWorktree, Worktree } from "../workspace/worktree.ts";
import { settleIfLost } from "./settle.ts";

export interface Cleaning {
  removed: number;
  /** Runs that are old enough, but whose work was never applied. */
  unapplied: string[];
  damaged: string[];
}

export async function cleanRuns(olderThanMs: number): Promise<Cleaning> {
  const { records: stored, damaged } = loadRecords();
  if (stored[0]) checkWritable(stored[0].plan.id);
  const records: RunRecord[] = [];
  for (const record of stored) records.push(await settleIfLost(record));
  const cutoff = Date.now() - olderThanMs;
  const isOld = ({ result }: RunRecord): boolean =>
    !isUnfinished(result) && Date.parse(result.ended_at ?? "") <= cutoff;
  const needed = new Set(
    records.filter((each) => !isOld(each)).map(({ plan }) => plan.worktree?.id),
  );
  const named = records.filter(({ plan }) => !plan.ownsDirectory).map(({ plan }) => plan.directory)
    .filter((directory) => fs.existsSync(directory));

  const cleaning: Cleaning = { removed: 0, unapplied: [], damaged };
  for (const { plan, result } of records.filter(isOld)) {
    if (plan.worktree && !needed.has(plan.worktree.id)) {
      const folder = statePath("worktrees", plan.worktree.id);
      if (!plan.worktree.throwaway && await hasUnappliedWork(folder)) {
        cleaning.unapplied.push(plan.id);
        continue;
      }
      removeWorktree(folder);
    }
    // The record of a directory that the user named guards its session for as long as it exists.
    if (named.some((directory) => pathWithin(plan.directory, directory) !== undefined)) continue;
    if (plan.ownsDirectory) remove(statePath("runs", plan.id));
    remove(statePath("records", plan.id));
    if (result.session_id !== null) forgetSession(plan.backend, result.session_id);
    cleaning.removed++;
  }
  return cleaning;
}

/** In doubt, yes. */
async function hasUnappliedWork(folder: string): Promise<boolean> {
  try {
    const worktree = Worktree.open(folder);
    await worktree?.saveWork();
    return worktree?.hasUnappliedWork ?? false;
  } catch {
    return true;
  }
}
