/**
 * Two short lists beside the records, so that a launch never reads the finished ones. An entry is
 * an empty file whose name says it all. It is only a hint: the record decides.
 */
import fs from "node:fs";
import { CommandError, hasCode, messageOf, orUndefined } from "../errors.ts";
import { makePrivateFolder } from "../system/files.ts";
import type { Host } from "../system/host.ts";
import { homeAdvice, statePath } from "./home.ts";
import { usesQueue } from "./queue-files.ts";
import type { RunRecord } from "./record.ts";
import { readRecord } from "./records.ts";

type List = "unfinished" | "unshown";

export interface Entry {
  id: string;
  /** Of its request; empty if that is never matched. */
  key: string;
  /** It began in the queue, and may still be there. */
  usesQueue: boolean;
}

function entryName({ plan, request }: RunRecord): string {
  return [plan.id, request?.key ?? "", usesQueue(plan) ? "queue" : "direct"].join(".");
}

function add(host: Host, list: List, name: string): void {
  makePrivateFolder(statePath(host, list));
  fs.writeFileSync(statePath(host, list, name), "");
}

function drop(host: Host, list: List, name: string): void {
  orUndefined(() => fs.unlinkSync(statePath(host, list, name)));
}

function namesOn(host: Host, list: List): string[] {
  try {
    return host.home === undefined ? [] : fs.readdirSync(statePath(host, list));
  } catch (error) {
    if (hasCode(error, "ENOENT", "ENOTDIR")) return [];
    throw new CommandError(`the runs cannot be listed (${messageOf(error)}); ${homeAdvice()}`);
  }
}

/** After the record has been saved. A review inside a run is not listed: its owner is. */
export function listAsUnfinished(host: Host, record: RunRecord): void {
  if (record.plan.reviewOf === null) add(host, "unfinished", entryName(record));
}

export function dropFromUnfinished(host: Host, record: RunRecord): void {
  drop(host, "unfinished", entryName(record));
}

export function unfinishedEntries(host: Host): (Entry & { name: string })[] {
  return namesOn(host, "unfinished").map((name) => {
    const [id = "", key = "", start] = name.split(".");
    return { name, id, key, usesQueue: start === "queue" };
  });
}

/** Oldest first. It drops the entries that a crash has left. */
export function loadUnfinished(
  host: Host,
  test: (entry: Entry) => boolean = () => true,
): RunRecord[] {
  return unfinishedEntries(host).filter(test).flatMap(({ id, name }) => {
    const read = readRecord(host, id);
    if (read === "damaged" || read === "later") return [];
    if (read !== "missing" && read.phase.is !== "ended") return [read];
    drop(host, "unfinished", name);
    return [];
  }).sort((a, b) => a.plan.startedAt - b.plan.startedAt || a.plan.id.localeCompare(b.plan.id));
}

/** For a run in the background, whose ending nobody sees unless a command shows it. */
export function listAsUnshown(host: Host, id: string): void {
  add(host, "unshown", id);
}

export function markShown(host: Host, id: string): void {
  drop(host, "unshown", id);
}

export function unshownIds(host: Host): Set<string> {
  return new Set(namesOn(host, "unshown"));
}
