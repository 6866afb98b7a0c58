/** How runs stand. Nothing here changes or launches one. */
import { isUnfinished, type RunResult } from "../capture/result.ts";
import { isAtRest } from "../run/next.ts";
import { withSandboxNote } from "../run/supervisor/sandbox.ts";
import { whyNotTakenUp } from "../run/supervisor/take-up.ts";
import { asSeen } from "../run/to-result.ts";
import { inspect, type Inspection } from "../store/custody.ts";
import { findShowable, inThisProject, isTask } from "../store/lookup.ts";
import type { RunRecord } from "../store/record.ts";
import { loadRecords, type Unread } from "../store/records.ts";
import { markShown, unshownIds } from "../store/run-index.ts";
import { latestRunId } from "../store/sessions.ts";
import type { Host } from "../system/host.ts";

const NEWEST = 10;

export function resultOf(host: Host, { record, isUnwatched }: Inspection): RunResult {
  const { phase, sessionId, plan: { backend, id } } = record;
  const latest = phase.is === "ended"
    ? latestRunId(host, { backend, sessionId: sessionId ?? id })
    : undefined;
  const seen = asSeen(record, { isUnwatched, resumedAs: latest === id ? undefined : latest });
  const obstacle = isUnwatched && isAtRest(phase) && whyNotTakenUp(host, record);
  if (obstacle) return { ...seen, warnings: [...seen.warnings, obstacle] };
  return withSandboxNote(host, record, seen);
}

export async function status(host: Host, run: string): Promise<RunResult> {
  const { record, result } = findShowable(host, run);
  return record ? await show(host, record) : result;
}

async function show(host: Host, record: RunRecord): Promise<RunResult> {
  const result = resultOf(host, await inspect(host, record));
  if (!isUnfinished(result)) markShown(host, result.id);
  return result;
}

export interface Listing extends Unread {
  results: RunResult[];
  /** There are runs of other projects, or older ones. */
  hasMore: boolean;
  /** How many of this project's runs were left out to keep the list short. */
  cut: number;
}

export interface ListOptions {
  all?: boolean;
  /** In milliseconds: every run that was unfinished at some time in this period. */
  since?: number;
}

/** Newest first. By default, this project's ten newest tasks, and any that need the user. */
export async function listRuns(host: Host, { all, since }: ListOptions): Promise<Listing> {
  const { records: stored, ...unread } = loadRecords(host);
  const runs = stored.filter(isTask);
  const wanted = all ? runs : runs.filter(inThisProject(host));
  const from = host.clock.now() - (since ?? Infinity);
  const recent = wanted.filter(({ result }) => !(Date.parse(result.ended_at ?? "") < from));
  const listed = all || since !== undefined ? recent : ofNewestTasks(recent, unshownIds(host));
  const results: RunResult[] = [];
  for (const record of listed) {
    results.push(all ? resultOf(host, await inspect(host, record)) : await show(host, record));
  }
  const cut = recent.length - listed.length;
  return { results, hasMore: runs.length > listed.length, cut, ...unread };
}

/** A task is a run and those that follow it. `records` is newest first. */
function ofNewestTasks(records: RunRecord[], unshown: Set<string>): RunRecord[] {
  const superseded = new Set(records.map(({ plan }) => plan.follows));
  const followed = new Set<string | null>();
  let tasks = 0;
  return records.filter(({ plan: { id, follows }, result }) => {
    const isOpen = isUnfinished(result) || unshown.has(id) || result.conclusion === "needs-input" ||
      result.worktree?.unapplied === true;
    const isListed = superseded.has(id) ? followed.has(id) : ++tasks <= NEWEST || isOpen;
    if (isListed) followed.add(follows);
    return isListed;
  });
}
