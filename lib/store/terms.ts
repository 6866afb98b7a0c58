/**
 * A term is the time for which one process holds a run. Its file says who that is, and the file's
 * modification time is that process's heartbeat.
 */
import fs from "node:fs";
import process from "node:process";
import * as z from "zod/mini";
import { text } from "../capture/result-fields.ts";
import { orUndefined } from "../errors.ts";
import { linkStatus, readOrEmpty } from "../system/files.ts";
import type { Host } from "../system/host.ts";
import { statePath } from "./home.ts";
import { currentLocation, locationSchema } from "./location.ts";

const holderSchema = z.object({
  pid: z.number(),
  location: locationSchema,
  /** The lifeline as the holder's kernel knows it; `null` if it holds none. */
  pipe: text,
});
export type Holder = z.infer<typeof holderSchema>;

export interface Term {
  number: number;
  /** `undefined` if a release before 0.3.0 began the term. */
  holder: Holder | undefined;
  /** 0 once the holder has let go of a run that has not ended. */
  heartbeatAt: number;
}

export function termFile(host: Host, id: string, number: number): string {
  return statePath(host, "records", id, `term-${number}`);
}

export function lifelineFile(host: Host, id: string): string {
  return statePath(host, "records", id, "lifeline");
}

/** Two mounts of one folder can show the same name, and behind it two pipes. */
export function pipeOf(host: Host, id: string): string | null {
  const status = linkStatus(lifelineFile(host, id));
  return status ? `${status.dev}:${status.ino}` : null;
}

/** Throws `EEXIST` if another process has begun this term. */
export function beginTerm(host: Host, id: string, number: number, holdsLifeline: boolean): void {
  const pipe = holdsLifeline ? pipeOf(host, id) : null;
  const holder: Holder = { pid: process.pid, location: currentLocation(), pipe };
  fs.writeFileSync(termFile(host, id, number), JSON.stringify(holder), { flag: "wx" });
}

export function hasTermEnded(host: Host, id: string, number: number): boolean {
  return fs.existsSync(termFile(host, id, number + 1));
}

export function readTerm(host: Host, id: string, number: number): Term {
  const file = termFile(host, id, number);
  const holder = holderSchema.safeParse(orUndefined(() => JSON.parse(readOrEmpty(file)))).data;
  return { number, holder, heartbeatAt: linkStatus(file)?.mtimeMs ?? 0 };
}

/** The last term that has begun. `from` is one that is known to have. */
export function latestTerm(host: Host, id: string, from: number): Term {
  while (hasTermEnded(host, id, from)) from++;
  return readTerm(host, id, from);
}

export function setHeartbeat(host: Host, id: string, number: number, at: number): void {
  orUndefined(() => fs.utimesSync(termFile(host, id, number), new Date(at), new Date(at)));
}
