/**
 * Who drives a run. Its supervisor holds the run's lifeline. Whoever takes a run over creates the
 * file of the next term, and only one can create it.
 */
import fs from "node:fs";
import { hasCode } from "../errors.ts";
import { linkStatus } from "../system/files.ts";
import type { Host } from "../system/host.ts";
import { createLifeline, holdLifeline, isHeld, processExists } from "../system/lifeline.ts";
import { isWindows } from "../system/platform.ts";
import { listProcesses } from "../system/process-table.ts";
import { statePath } from "./home.ts";
import type { RunRecord } from "./record.ts";
import { loadRecord } from "./records.ts";

/** Where there are no named pipes, the supervisor stamps its record this often. */
export const HEARTBEAT_MS = 3000;
const SILENCE_MS = 5 * HEARTBEAT_MS;

/** The right to change a run. */
export interface Custody {
  term: number;
  /** `undefined` on Windows and on file systems without named pipes. */
  lifeline: number | undefined;
}

function lifelineFile(host: Host, id: string): string {
  return statePath(host, "records", id, "lifeline");
}

function termFile(host: Host, id: string, term: number): string {
  return statePath(host, "records", id, `term-${term}`);
}

/** For a new run. */
export function beginCustody(host: Host, id: string): Custody {
  return { term: 0, lifeline: createLifeline(lifelineFile(host, id)) };
}

/** `undefined` if someone else has taken the run since `lastTerm`. */
export function takeCustody(host: Host, id: string, lastTerm: number): Custody | undefined {
  // The lifeline comes first, so that whoever sees the new term also sees that it is held.
  const custody = { term: lastTerm + 1, lifeline: holdLifeline(lifelineFile(host, id)) };
  try {
    fs.writeFileSync(termFile(host, id, custody.term), "", { flag: "wx" });
    return custody;
  } catch (error) {
    endCustody(custody);
    if (hasCode(error, "EEXIST")) return undefined;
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
  const { id } = seen.plan;
  let { term } = seen.supervisor;
  if (seen.phase.is === "ended") return { record: seen, isUnwatched: false, term };
  while (fs.existsSync(termFile(host, id, term + 1))) term++;
  const isWatched = isHeld(lifelineFile(host, id)) ??
    await showsLife(host, loadRecord(host, id) ?? seen, term);
  // It may have ended, or changed hands, in the meantime.
  const record = loadRecord(host, id) ?? seen;
  const isUnwatched = !isWatched && record.phase.is !== "ended" && record.supervisor.term <= term;
  return { record, isUnwatched, term };
}

/** Without a lifeline: a fresh claim, a fresh heartbeat, or the very same process. */
async function showsLife(host: Host, record: RunRecord, term: number): Promise<boolean> {
  const { plan, supervisor } = record;
  if (term > supervisor.term) {
    return Date.now() - (linkStatus(termFile(host, plan.id, term))?.mtimeMs ?? 0) < SILENCE_MS;
  }
  // Windows shows every pid to everyone; elsewhere a sandbox may hide it.
  if (isWindows && !processExists(supervisor.pid)) return false;
  if (Date.now() - supervisor.seenAt < SILENCE_MS) return true;
  return supervisor.start !== null && supervisor.start === await startOf(supervisor.pid);
}

export async function startOf(pid: number): Promise<string | null> {
  const rows = await listProcesses("no mark").catch(() => []);
  return rows.find((row) => row.pid === pid)?.start ?? null;
}
