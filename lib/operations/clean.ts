/** Deletes old, finished runs. Every path that it deletes is made from an id, never read. */
import fs from "node:fs";
import { dirname } from "node:path";
import { recoverIfCut } from "../run/recover.ts";
import { statePath } from "../store/home.ts";
import type { RunRecord } from "../store/record.ts";
import { checkWritable, loadRecords, type Unread } from "../store/records.ts";
import { forgetSession, type SessionKey } from "../store/sessions.ts";
import { remove } from "../system/files.ts";
import type { Host } from "../system/host.ts";
import { removeWorktree, Worktree } from "../workspace/worktree.ts";

export interface Cleaning extends Unread {
  removed: number;
  /** Runs that are old enough, but whose work was never applied. */
  unapplied: string[];
}

export async function clean(host: Host, olderThanMs: number): Promise<Cleaning> {
  const { records: stored, ...unread } = loadRecords(host);
  if (stored[0]) checkWritable(host, stored[0].plan.id);
  const records: RunRecord[] = [];
  for (const record of stored) records.push((await recoverIfCut(host, record)).record);
  const cutoff = host.clock.now() - olderThanMs;
  const isOld = ({ result }: RunRecord): boolean => Date.parse(result.ended_at ?? "") <= cutoff;
  const needed = new Set(
    records.filter((each) => !isOld(each)).map(({ plan }) => plan.worktree?.id),
  );
  const guarded = foldersHoldingNamedRuns(records);

  const cleaning: Cleaning = { removed: 0, unapplied: [], ...unread };
  const sessions = new Map<string, SessionKey>();
  for (const { plan, sessionId } of records.filter(isOld)) {
    if (plan.worktree && !needed.has(plan.worktree.id)) {
      const folder = statePath(host, "worktrees", plan.worktree.id);
      if (!plan.worktree.throwaway && await hasUnappliedWork(folder)) {
        cleaning.unapplied.push(plan.id);
        continue;
      }
      removeWorktree(folder);
    }
    // The record of a directory that the user named guards its session for as long as it exists.
    if (guarded.has(plan.directory)) continue;
    remove(statePath(host, "runs", plan.id));
    remove(statePath(host, "records", plan.id));
    if (sessionId !== null) sessions.set(sessionId, { backend: plan.backend, sessionId });
    cleaning.removed++;
  }
  for (const session of sessions.values()) forgetSession(host, session);
  return cleaning;
}

/** Each directory that `--run` named and that still exists, and the folders above it. */
function foldersHoldingNamedRuns(records: RunRecord[]): Set<string> {
  const folders = new Set<string>();
  for (const { plan: { directory, ownsDirectory } } of records) {
    if (ownsDirectory || !fs.existsSync(directory)) continue;
    for (let path = directory; !folders.has(path); path = dirname(path)) folders.add(path);
  }
  return folders;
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
