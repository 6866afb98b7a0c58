import { isUnfinished, type RunResult } from "../capture/result.ts";
import { orUndefined, Refusal } from "../errors.ts";
import { handOver } from "../run/background.ts";
import { recoverIfCut } from "../run/recover.ts";
import { inspect, type Inspection, takeCustody } from "../store/custody.ts";
import { findShowable, inThisProject } from "../store/lookup.ts";
import type { RunRecord } from "../store/record.ts";
import { loadRecords } from "../store/records.ts";
import type { Host } from "../system/host.ts";
import type { Caller } from "./caller.ts";
import { isInsideARun } from "./nesting.ts";
import { resultOf } from "./status.ts";

const POLL_MS = 100;

export interface WaitOptions {
  /** In milliseconds; by default, until the end. */
  wait?: number;
  /** Without ids: every project's unfinished runs, not only this one's. */
  all?: boolean;
  /** Return as soon as one has ended. */
  any?: boolean;
}

export function firstEnded(results: readonly RunResult[]): RunResult | undefined {
  return results.filter((result) => !isUnfinished(result))
    .sort((a, b) => (a.ended_at ?? "").localeCompare(b.ended_at ?? ""))[0];
}

/** Waits for these runs or, without any, for the unfinished ones. */
export async function wait(
  host: Host,
  runs: string[],
  options: WaitOptions,
  caller: Caller = {},
): Promise<RunResult[]> {
  if (options.all && runs.length > 0) {
    throw new Refusal("--all means every unfinished run: leave it out, or the ids");
  }
  if (runs.length === 0) {
    const isWanted = options.all ? () => true : inThisProject(host);
    const { records, ...unread } = loadRecords(
      host,
      (each) => each.phase.is !== "ended" && isWanted(each),
    );
    caller.onUnread?.(unread);
    return await waitForRuns(host, records.reverse(), options, caller);
  }
  const found = runs.map((run) => findShowable(host, run));
  const records = found.flatMap(({ record }) => record ?? []);
  // A run without a record has ended.
  const wait = options.any && records.length < found.length ? 0 : options.wait;
  const waited = await waitForRuns(host, records, { ...options, wait }, caller);
  return found.map(({ record, result }) => record && waited.shift() || result);
}

/** Returns when all have ended, at the deadline, or when none can end before it. */
export async function waitForRuns(
  host: Host,
  records: RunRecord[],
  { wait: waitMs = Infinity, any }: WaitOptions,
  { signal, onProgress }: Caller,
): Promise<RunResult[]> {
  const { clock } = host;
  const deadline = clock.now() + waitMs;
  const mayEndInTime = (result: RunResult): boolean =>
    isUnfinished(result) && !result.unwatched &&
    (result.resume_at === null || Date.parse(result.resume_at) <= deadline);
  for (;; await clock.sleep(POLL_MS, signal)) {
    signal?.throwIfAborted();
    const seen = await Promise.all(records.map((record) => keepGoing(host, record)));
    records = seen.map(({ record }) => record);
    const results = seen.map((each) => resultOf(host, each));
    const isEnough = any && firstEnded(results);
    if (isEnough || !results.some(mayEndInTime) || clock.now() >= deadline) return results;
    onProgress?.(results);
  }
}

/** Ends a run that was cut short, and gives a waiting one a new supervisor with our keys. */
async function keepGoing(host: Host, seen: RunRecord): Promise<Inspection> {
  const found = await recoverIfCut(host, seen);
  const { record, isUnwatched, term } = found;
  if (!isUnwatched || record.phase.is !== "waiting" || isInsideARun(host)) return found;
  const custody = orUndefined(() => takeCustody(host, record.plan.id, term));
  return await inspect(host, custody ? await handOver(host, record, custody) : record);
}
