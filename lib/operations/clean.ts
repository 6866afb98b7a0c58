/** Deletes old, finished runs. Every path that it deletes is made from an id, never read. */
import fs from "node:fs";
import { basename, dirname } from "node:path";
import { messageOf } from "../errors.ts";
import { recoverIfCut } from "../run/supervisor/recover.ts";
import { homeOf, statePath } from "../store/home.ts";
import type { RunRecord } from "../store/record.ts";
import { checkWritable, hasRecord, loadRecords, type Unread } from "../store/records.ts";
import { loadUnfinished, markShown } from "../store/run-index.ts";
import { forgetSession, type SessionKey } from "../store/sessions.ts";
import { remove } from "../system/files.ts";
import type { Host } from "../system/host.ts";
import {
  compactSizes,
  freeSpace,
  pruneStores,
  type ReasonToKeep,
  reasonToKeep,
  Worktree,
} from "../work/index.ts";
import { folderOf, isUnfinished, lockingProjectOf } from "./work.ts";

type Fate = ReasonToKeep | "inUse" | undefined;

export interface Cleaning extends Unread {
  removed: number;
  /** Runs that are old enough, but hold the only copy of something. */
  kept: Record<ReasonToKeep, string[]>;
  /** Runs whose work could not be read or deleted. They stay, and stop no other. */
  failed: { id: string; reason: string }[];
}

export async function clean(host: Host, olderThanMs: number): Promise<Cleaning> {
  const { records: stored, ...unread } = loadRecords(host);
  if (stored[0]) checkWritable(host, stored[0].plan.id);
  const records: RunRecord[] = [];
  for (const record of stored) records.push((await recoverIfCut(host, record)).record);
  const cutoff = host.clock.now() - olderThanMs;
  const awaited = new Set(records.filter(isUnfinished).flatMap(({ plan }) => plan.after));
  const isOld = ({ plan, result }: RunRecord): boolean =>
    Date.parse(result.ended_at ?? "") <= cutoff && !awaited.has(plan.id);
  const old = new Set(records.filter(isOld).map(({ plan }) => plan.id));
  const needed = new Set(records.filter((each) => !isOld(each)).map(workIdOf));
  const entered = new Set(records.filter(({ result }) => result.worktree).map(workIdOf));
  const guarded = foldersHoldingNamedRuns(records);

  const kept = { unapplied: [], leftBehind: [], thrownAway: [], builtOn: [] };
  const cleaning: Cleaning = { removed: 0, kept, failed: [], ...unread };
  const sessions = new Map<string, SessionKey>();
  // A resume may have begun since the records were read.
  const isInUse = (id: string): boolean => !old.has(id) && hasRecord(host, id);
  const fates = new Map<string, Promise<Fate>>();
  // Oldest first: only the record of a run that built on another explains what it took out.
  const isReview = ({ plan }: RunRecord): number => Number(plan.reviewOf !== null);
  for (
    const record of records.filter(isOld).reverse().sort((one, other) =>
      isReview(one) - isReview(other)
    )
  ) {
    const { plan, sessionId } = record;
    // A review stays for as long as the run that it belongs to.
    if (plan.reviewOf && hasRecord(host, plan.reviewOf)) continue;
    const workId = workIdOf(record);
    try {
      if (!needed.has(workId) && !fates.has(workId)) {
        fates.set(workId, removeWork(host, record, entered.has(workId), isInUse));
      }
      const reason = await fates.get(workId);
      if (reason && reason !== "inUse") cleaning.kept[reason].push(plan.id);
      // The record of a directory that the user named guards its session for as long as it exists.
      if (reason || guarded.has(plan.directory)) continue;
      remove(statePath(host, "runs", plan.id));
      remove(statePath(host, "records", plan.id));
      markShown(host, plan.id);
    } catch (error) {
      cleaning.failed.push({ id: plan.id, reason: messageOf(error) });
      continue;
    }
    if (sessionId !== null) sessions.set(sessionId, { backend: plan.backend, sessionId });
    cleaning.removed++;
  }
  for (const session of sessions.values()) forgetSession(host, session);
  if (stored.length > 0) await freeStores(host, records.filter(isUnfinished));
  return cleaning;
}

function workIdOf({ plan }: RunRecord): string {
  return plan.worktree?.id ?? plan.id;
}

/** Deletes a run's worktree or snapshots, unless there is a reason to keep them. */
async function removeWork(
  host: Host,
  record: RunRecord,
  wasEntered: boolean,
  isInUse: (id: string) => boolean,
): Promise<Fate> {
  const folder = folderOf(host, record);
  remove(folder.watchPath);
  const hasNoWork = record.plan.readOnly || folder.isEmpty || !(folder.hasState || wasEntered);
  if (hasNoWork) return void folder.remove();
  return await lockingProjectOf(host, record, async (transaction) => {
    const held = await folder.open();
    const isWorktree = held instanceof Worktree;
    if (isWorktree && Object.keys(held.state.starts).some(isInUse)) return "inUse";
    if (transaction.interrupted(folder.path)) return "unapplied";
    const reason = await reasonToKeep(held);
    if (!reason) folder.remove();
    else if (isWorktree) await freeSpace(held, reason === "unapplied");
    return reason;
  });
}

/** Frees the snapshots that only deleted runs needed, in each project where no run is under way. */
async function freeStores(host: Host, unfinished: RunRecord[]): Promise<void> {
  // A run may have begun since the records were read.
  const isBusy = (users: string[]): boolean =>
    [...unfinished, ...loadUnfinished(host)].flatMap((record) => [record.plan.id, workIdOf(record)])
      .some((id) => users.some((user) => basename(user).startsWith(id)));
  await pruneStores(homeOf(host), host.env, isBusy);
  compactSizes(homeOf(host));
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
