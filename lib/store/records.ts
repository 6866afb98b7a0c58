/** Reads and writes records. While a run goes on, only the holder of its term writes its record. */
import fs from "node:fs";
import { dirname } from "node:path";
import { CommandError, hasCode, messageOf, orUndefined } from "../errors.ts";
import { replaceFile } from "../system/files.ts";
import type { Host } from "../system/host.ts";
import { isWindows } from "../system/platform.ts";
import { homeAdvice, RUN_ID, statePath, stateUnusable } from "./home.ts";
import { migrate } from "./migrate.ts";
import type { RunRecord } from "./record.ts";

export function recordFile(host: Host, id: string): string {
  return statePath(host, "records", id, "record.json");
}

export function saveRecord(host: Host, record: RunRecord): void {
  const file = recordFile(host, record.plan.id);
  const mustLast = mustOutlivePowerCut(record);
  replaceFile(file, (draft) => {
    fs.writeFileSync(draft, JSON.stringify(record), { flag: "wx" });
    if (mustLast) flush(draft);
  });
  if (mustLast) flush(dirname(file));
}

/**
 * A run at rest has to be found again, and one that has just woken must not be found at rest, or it
 * would be launched twice. At any other point a power cut loses the run anyway.
 */
function mustOutlivePowerCut({ phase, history }: RunRecord): boolean {
  const last = history.at(-1)?.is;
  return phase.is === "waiting" || phase.is === "queued" || last === "waited" ||
    last === "admitted";
}

/** Puts a file, or a folder's list of names, on the disk, as far as the system can. */
export function flush(path: string): void {
  orUndefined(() => {
    // Windows flushes only what is open for writing, and so no folder.
    const descriptor = fs.openSync(path, isWindows ? "r+" : "r");
    try {
      fs.fsyncSync(descriptor);
    } finally {
      fs.closeSync(descriptor);
    }
  });
}

export function hasRecord(host: Host, id: string): boolean {
  return RUN_ID.test(id) && host.home !== undefined && fs.existsSync(recordFile(host, id));
}

/** A `later` record was written by a later release. */
export function readRecord(host: Host, id: string): RunRecord | "missing" | "later" | "damaged" {
  if (!hasRecord(host, id)) return "missing";
  const read = migrate(
    orUndefined(() => JSON.parse(fs.readFileSync(recordFile(host, id), "utf8"))),
  );
  return typeof read === "string" || read.plan.id === id ? read : "damaged";
}

/** `undefined` if there is none that we can read. */
export function loadRecord(host: Host, id: string): RunRecord | undefined {
  const read = readRecord(host, id);
  return typeof read === "string" ? undefined : read;
}

/** Throws if the folder is there and cannot be read: that is not the same as no runs. */
export function recordIds(host: Host): string[] {
  try {
    return host.home === undefined ? [] : fs.readdirSync(statePath(host, "records"));
  } catch (error) {
    if (hasCode(error, "ENOENT", "ENOTDIR")) return [];
    throw new CommandError(`the runs cannot be listed (${messageOf(error)}); ${homeAdvice()}`);
  }
}

/** The ids of the records that a listing had to leave out. */
export interface Unread {
  damaged: string[];
  later: string[];
}

/** Those that pass the test, newest first. */
export function loadRecords(
  host: Host,
  test: (record: RunRecord) => boolean = () => true,
): { records: RunRecord[] } & Unread {
  const records: RunRecord[] = [];
  const unread: Unread = { damaged: [], later: [] };
  for (const id of recordIds(host)) {
    const read = readRecord(host, id);
    // A folder without the file is a run that is just being made.
    if (read === "missing") continue;
    if (typeof read === "string") unread[read].push(id);
    else if (test(read)) records.push(read);
  }
  records.sort((a, b) => b.plan.startedAt - a.plan.startedAt);
  return { records, ...unread };
}

/** Throws where the state directory is read-only, before a command has changed anything else. */
export function checkWritable(host: Host, id: string): void {
  try {
    fs.writeFileSync(statePath(host, "records", id, "writable"), "");
  } catch (error) {
    throw stateUnusable(error);
  }
}

/** A file, not a signal: it needs no pid, and works from a sandbox and on Windows. */
export function requestCancel(host: Host, id: string): void {
  fs.writeFileSync(statePath(host, "records", id, "cancel"), "");
}

export function isCancelRequested(host: Host, id: string): boolean {
  return fs.existsSync(statePath(host, "records", id, "cancel"));
}
