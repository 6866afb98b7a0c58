/**
 * A lock between processes, and within one, that a kill releases. Each contender puts an entry in
 * a folder, and has the lock if no other live entry is there. Names are never used twice, so
 * anyone may delete a dead one.
 */
import fs from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { orUndefined } from "../errors.ts";
import { MINUTE } from "../text/duration.ts";
import { sleep } from "./clock.ts";
import { linkStatus, makePrivateFolder, remove } from "./files.ts";
import { createLifeline, isHeld, processExists } from "./lifeline.ts";
import { randomHex } from "./platform.ts";

const PATIENCE_MS = 10 * MINUTE;
const LONGEST_PAUSE_MS = 100;
/** Without a lifeline, an entry this old belongs to a pid that has been reused. */
const STALE_MS = 2 * MINUTE;

export interface Waiting {
  /** Gives up the wait, with the signal's reason. */
  signal?: AbortSignal;
  patienceMs?: number;
  /** Called after each try that met a rival. */
  onWait?(): void;
}

export async function withLock<T>(
  folder: string,
  work: () => Promise<T>,
  { signal, patienceMs = PATIENCE_MS, onWait }: Waiting = {},
): Promise<T> {
  makePrivateFolder(folder);
  const name = `${process.pid}-${randomHex(6)}`;
  const [aside, entry] = [join(folder, `.${name}`), join(folder, name)];
  const lifeline = createLifeline(aside);
  if (lifeline === undefined) fs.writeFileSync(aside, "");
  const touch = (path: string): void =>
    orUndefined(() => fs.utimesSync(path, new Date(), new Date()));
  const heartbeat = setInterval(() => lifeline ?? [aside, entry].forEach(touch), STALE_MS / 10);
  try {
    for (const end = Date.now() + patienceMs;; await sleep(Math.random() * LONGEST_PAUSE_MS)) {
      signal?.throwIfAborted();
      fs.renameSync(aside, entry);
      const rival = fs.readdirSync(folder)
        .find((other) => other !== name && !other.startsWith(".") && survives(folder, other));
      if (rival === undefined) return await work();
      fs.renameSync(entry, aside);
      if (Date.now() > end) throw new Error(`process ${parseInt(rival)} still holds ${folder}`);
      onWait?.();
    }
  } finally {
    clearInterval(heartbeat);
    for (const path of [aside, entry]) remove(path);
    if (lifeline !== undefined) fs.closeSync(lifeline);
  }
}

/** Deletes the entry if its owner is dead. */
function survives(folder: string, name: string): boolean {
  const path = join(folder, name);
  const status = linkStatus(path);
  // Its owner has stepped aside, and will see our entry when it comes back.
  if (!status) return false;
  const isAlive = status.isFIFO()
    ? isHeld(path) ?? true
    : processExists(parseInt(name)) && Date.now() - status.mtimeMs < STALE_MS;
  if (!isAlive) remove(path);
  return isAlive;
}
