/** How runs stand. Nothing here writes or launches. */
import type { RunResult } from "../capture/result.ts";
import { asSeen } from "../run/to-result.ts";
import { inspect, type Inspection } from "../store/custody.ts";
import { findShowable, inThisProject } from "../store/lookup.ts";
import { loadRecords, recordIds, type Unread } from "../store/records.ts";
import { latestRunId } from "../store/sessions.ts";
import type { Host } from "../system/host.ts";

const NEWEST = 10;

export function resultOf(host: Host, { record, isUnwatched }: Inspection): RunResult {
  const { phase, sessionId, plan: { backend, id } } = record;
  const latest = phase.is === "ended"
    ? latestRunId(host, { backend, sessionId: sessionId ?? id })
    : undefined;
  return asSeen(record, { isUnwatched, resumedAs: latest === id ? undefined : latest });
}

export async function status(host: Host, run: string): Promise<RunResult> {
  const { record, result } = findShowable(host, run);
  return record ? resultOf(host, await inspect(host, record)) : result;
}

export interface Listing extends Unread {
  results: RunResult[];
  /** There are runs of other projects, or older ones. */
  hasMore: boolean;
}

/** This project's ten newest runs, or every run. */
export async function listRuns(host: Host, { all }: { all?: boolean }): Promise<Listing> {
  const { records, ...unread } = loadRecords(host, all ? undefined : inThisProject(host));
  const results: RunResult[] = [];
  for (const record of all ? records : records.slice(0, NEWEST)) {
    results.push(resultOf(host, await inspect(host, record)));
  }
  return { results, hasMore: recordIds(host).length > results.length, ...unread };
}
