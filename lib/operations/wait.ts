import { isUnfinished, type RunResult } from "../capture/result.ts";
import { Refusal } from "../errors.ts";
import { say } from "../message.ts";
import { advanceQueue } from "../run/queue/advance.ts";
import { heldUntil } from "../run/queue/standstill.ts";
import { takeUp } from "../run/supervisor/take-up.ts";
import { findShowable, inThisProject, isTask } from "../store/lookup.ts";
import type { RunRecord } from "../store/record.ts";
import { loadRecords } from "../store/records.ts";
import { markShown, unshownIds } from "../store/run-index.ts";
import { countdown } from "../system/clock.ts";
import type { Host } from "../system/host.ts";
import { SECOND } from "../text/duration.ts";
import type { Caller } from "./caller.ts";
import { resultOf } from "./status.ts";

const POLL_MS = 100;
/** A long backlog is looked at less often, so that waiting for it costs little. */
const POLL_MS_PER_RUN = 5;
const QUEUE_CHECK_MS = 2 * SECOND;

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

/** Waits for these runs or, without any, for those whose ending has not been shown. */
export async function wait(
  host: Host,
  runs: string[],
  options: WaitOptions,
  caller: Caller = {},
): Promise<RunResult[]> {
  if (options.all && runs.length > 0) {
    throw new Refusal(say`--all means every unfinished run: leave it out, or the ids`);
  }
  // A login script runs `wait --all`, and nobody reads its output.
  if (options.all) return await waitForRuns(host, findRuns(host, goesOn, caller), options, caller);
  if (runs.length === 0) {
    const [isHere, unshown] = [inThisProject(host), unshownIds(host)];
    const isWanted = (each: RunRecord): boolean =>
      isHere(each) && (goesOn(each) || unshown.has(each.plan.id));
    return await waitAndShow(host, findRuns(host, isWanted, caller), options, caller);
  }
  const found = runs.map((run) => findShowable(host, run));
  const records = found.flatMap(({ record }) => record ?? []);
  // A run without a record has ended.
  const wait = options.any && records.length < found.length ? 0 : options.wait;
  const waited = await waitAndShow(host, records, { ...options, wait }, caller);
  return found.map(({ record, result }) => record && waited.shift() || result);
}

function goesOn({ phase }: RunRecord): boolean {
  return phase.is !== "ended";
}

/** Oldest first. It reads every record, since earlier releases list their runs nowhere else. */
function findRuns(host: Host, test: (record: RunRecord) => boolean, caller: Caller): RunRecord[] {
  const { records, ...unread } = loadRecords(host, (each) => isTask(each) && test(each));
  caller.onUnread?.(unread);
  return records.reverse();
}

/** As `waitForRuns`, for a caller who will see the endings. */
export async function waitAndShow(
  host: Host,
  records: RunRecord[],
  options: WaitOptions,
  caller: Caller,
): Promise<RunResult[]> {
  const results = await waitForRuns(host, records, options, caller);
  caller.signal?.throwIfAborted();
  const first = options.any ? firstEnded(results) : undefined;
  for (const result of first ? [first] : results) {
    if (!isUnfinished(result)) markShown(host, result.id);
  }
  return results;
}

/** Returns when all have ended, at the deadline, or when none can end before it. */
export async function waitForRuns(
  host: Host,
  records: RunRecord[],
  { wait: waitMs = Infinity, any }: WaitOptions,
  { signal, onProgress }: Caller,
): Promise<RunResult[]> {
  const { clock } = host;
  const timeLeft = countdown(waitMs, clock);
  let held = new Set<string>();
  const mayEndInTime = (result: RunResult): boolean =>
    isUnfinished(result) && !result.unwatched &&
    !(result.outcome === "queued" && held.has(result.id)) &&
    (result.resume_at === null || Date.parse(result.resume_at) <= clock.now() + timeLeft());
  const pauseMs = Math.max(POLL_MS, records.length * POLL_MS_PER_RUN);
  let untilQueueCheck = countdown(0);
  for (;; await clock.sleep(Math.min(pauseMs, timeLeft()), signal)) {
    signal?.throwIfAborted();
    if (untilQueueCheck() === 0 && records.some(({ phase }) => phase.is === "queued")) {
      await advanceQueue(host);
      held = await heldUntil(host, clock.now() + timeLeft());
      untilQueueCheck = countdown(QUEUE_CHECK_MS);
    }
    const seen = await Promise.all(records.map((record) => takeUp(host, record)));
    records = seen.map(({ record }) => record);
    const results = seen.map((each) => resultOf(host, each));
    const isEnough = any && firstEnded(results);
    if (isEnough || !results.some(mayEndInTime) || timeLeft() === 0) return results;
    onProgress?.(results);
  }
}
