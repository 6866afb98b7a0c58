/** Reads and writes records. Only a run's supervisor, or whoever settles it, writes its record. */
import fs from "node:fs";
import { orUndefined } from "../errors.ts";
import { namesIn, writeAtomically } from "../system/files.ts";
import { parseJson } from "../text/json.ts";
import { RUN_ID, statePath, stateUnusable } from "./home.ts";
import { recordSchema, type RunRecord } from "./record.ts";

export function recordFile(id: string): string {
  return statePath("records", id, "record.json");
}

export function saveRecord(record: RunRecord): void {
  writeAtomically(recordFile(record.plan.id), JSON.stringify(record));
}

/** `undefined` if it is missing or damaged. */
export function loadRecord(id: string): RunRecord | undefined {
  const text = RUN_ID.test(id) && orUndefined(() => fs.readFileSync(recordFile(id), "utf8"));
  const record = text ? parseJson(text, recordSchema()) : undefined;
  return record?.plan.id === id ? record : undefined;
}

/** Newest first. */
export function loadRecords(): { records: RunRecord[]; damaged: string[] } {
  const records: RunRecord[] = [];
  const damaged: string[] = [];
  for (const id of orUndefined(() => namesIn(statePath("records"))) ?? []) {
    // A folder without the file is a run that is just being made.
    if (!fs.existsSync(recordFile(id))) continue;
    const record = loadRecord(id);
    if (record) records.push(record);
    else damaged.push(id);
  }
  records.sort((a, b) => Date.parse(b.result.started_at) - Date.parse(a.result.started_at));
  return { records, damaged };
}

/** Throws where the state directory is read-only, before a command has changed anything else. */
export function checkWritable(id: string): void {
  try {
    fs.writeFileSync(statePath("records", id, "writable"), "");
  } catch (error) {
    throw stateUnusable(error);
  }
}

/** A file, not a signal: it needs no pid, and works from a sandbox and on Windows. */
export function requestCancel(id: string): void {
  fs.writeFileSync(statePath("records", id, "cancel"), "");
}

export function isCancelRequested(id: string): boolean {
  return fs.existsSync(statePath("records", id, "cancel"));
}
