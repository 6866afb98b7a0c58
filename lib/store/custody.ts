/**
 * Who drives a run. Its supervisor holds the run's lifeline. Whoever takes a run over creates the
 * file of the next term, and only one can create it.
 */
import fs from "node:fs";
import { hasCode } from "../errors.ts";
import type { Host } from "../system/host.ts";
import { createLifeline, holdLifeline, isHeld, processExists } from "../system/lifeline.ts";
import { isWindows } from "../system/platform.ts";
import { listProcesses } from "../system/process-table.ts";
import { MINUTE, SECOND } from "../text/duration.ts";
import { isEarlierBoot, isOtherBoot, sharesProcesses } from "./location.ts";
import type { RunRecord } from "./record.ts";
import { loadRecord } from "./records.ts";
import { beginTerm, latestTerm, lifelineFile, pipeOf, readTerm, type Term } from "./terms.ts";

export const HEARTBEAT_MS = 3 * SECOND;
/** A supervisor that has missed its heartbeat for this long is dead, suspended or cut off. */
export const SILENCE_MS = 5 * HEARTBEAT_MS;
/** How long a supervisor that cannot be seen from here counts as alive after its heartbeat. */
const UNSEEN_MS = 10 * MINUTE;

/** The right to change a run. */
export interface Custody {
  term: number;
  /** `undefined` on Windows and on file systems without named pipes. */
  lifeline: number | undefined;
}

/** For a new run. */
export function beginCustody(host: Host, id: string): Custody {
  return inTerm(host, id, { term: 0, lifeline: createLifeline(lifelineFile(host, id)) });
}

/** `undefined` if someone else has taken the run since `lastTerm`. */
export function takeCustody(host: Host, id: string, lastTerm: number): Custody | undefined {
  try {
    // The lifeline comes first, so that whoever sees the new term also sees that it is held.
    return inTerm(host, id, { term: lastTerm + 1, lifeline: holdLifeline(lifelineFile(host, id)) });
  } catch (error) {
    if (hasCode(error, "EEXIST")) return undefined;
    throw error;
  }
}

function inTerm(host: Host, id: string, custody: Custody): Custody {
  try {
    beginTerm(host, id, custody.term, custody.lifeline !== undefined);
    return custody;
  } catch (error) {
    endCustody(custody);
    throw error;
  }
}

export function endCustody({ lifeline }: Custody): void {
  if (lifeline !== undefined) fs.closeSync(lifeline);
}

export interface Inspection {
  /** As it is now. */
  record: RunRecord;
  /** The run has not ended, and nobody drives it. */
  isUnwatched: boolean;
  /** What `takeCustody` needs. */
  term: number;
}

export async function inspect(host: Host, seen: RunRecord): Promise<Inspection> {
  const { plan: { id }, phase, supervisor } = seen;
  if (phase.is === "ended") return { record: seen, isUnwatched: false, term: supervisor.term };
  const term = latestTerm(host, id, supervisor.term);
  const isWatched = await isAlive(host, seen, term);
  // It may have ended, or changed hands, in the meantime.
  const record = loadRecord(host, id) ?? seen;
  const isUnwatched = !isWatched && record.phase.is !== "ended" &&
    record.supervisor.term <= term.number;
  return { record, isUnwatched, term: term.number };
}

/** A holder is dead only if that can be seen from here, or after a long silence. */
async function isAlive(host: Host, seen: RunRecord, term: Term): Promise<boolean> {
  const { id } = seen.plan;
  const isPipeHeld = isHeld(lifelineFile(host, id));
  if (isPipeHeld) return true;
  const { supervisor } = loadRecord(host, id) ?? seen;
  const silence = Date.now() - term.heartbeatAt;
  if (!term.holder) {
    // The term's file is empty for an instant, and for good if an earlier release made it.
    if (term.number > supervisor.term) return silence < SILENCE_MS;
    return isPipeHeld ?? await showsLifeInRecord(supervisor);
  }
  const { pid, location, pipe } = term.holder;
  if (isEarlierBoot(location)) return false;
  if (isPipeHeld === false && !isOtherBoot(location) && pipe === pipeOf(host, id)) return false;
  if (!sharesProcesses(location)) return silence < UNSEEN_MS;
  if (!processExists(pid)) return false;
  // The pid may have been used again.
  const start = supervisor.term === term.number ? supervisor.start : null;
  if (start === null) return silence < UNSEEN_MS;
  return silence < SILENCE_MS || start === await startOf(pid);
}

/** Without a lifeline, releases before 0.3.0 keep their heartbeat in the record. */
async function showsLifeInRecord(
  { pid, start, seenAt }: RunRecord["supervisor"],
): Promise<boolean> {
  // Windows shows every pid to everyone; elsewhere a sandbox may hide it.
  if (isWindows && !processExists(pid)) return false;
  return Date.now() - seenAt < SILENCE_MS || (start !== null && start === await startOf(pid));
}

export async function startOf(pid: number): Promise<string | null> {
  const rows = await listProcesses("no mark").catch(() => []);
  return rows.find((row) => row.pid === pid)?.start ?? null;
}

/** When the holder of that term was last known to be alive. */
export function lastSignOfLife(host: Host, { plan, supervisor }: RunRecord, term: number): number {
  return Math.max(supervisor.seenAt, readTerm(host, plan.id, term).heartbeatAt);
}
