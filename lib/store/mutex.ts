/**
 * Mutual exclusion for a few milliseconds of work, also between machines that share the state
 * directory. A contender puts a file in a folder, and goes ahead if no rival's is there. Unlike
 * `withLock`, it relies on no pipe or pid: a file that a killed holder left expires.
 */
import fs from "node:fs";
import { join } from "node:path";
import { orUndefined } from "../errors.ts";
import { sleep } from "../system/clock.ts";
import { linkStatus, makePrivateFolder } from "../system/files.ts";
import type { Host } from "../system/host.ts";
import { randomHex } from "../system/platform.ts";
import { SECOND } from "../text/duration.ts";
import { statePath, stateUnusable } from "./home.ts";

const EXPIRY_MS = 15 * SECOND;
const LONGEST_PAUSE_MS = 200;

/** `work` is synchronous, so that it is over long before the file expires. */
export async function exclusively<T>(host: Host, subject: string, work: () => T): Promise<T> {
  for (let pause = 10;; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
    const own = announce(host, subject);
    try {
      if (!hasRival(statePath(host, "locks"), subject, own)) return work();
    } finally {
      orUndefined(() => fs.unlinkSync(own));
    }
    await sleep(Math.random() * pause);
  }
}

function announce(host: Host, subject: string): string {
  try {
    const file = statePath(host, "locks", `${subject}.${randomHex(8)}`);
    makePrivateFolder(statePath(host, "locks"));
    fs.writeFileSync(file, "", { flag: "wx" });
    return file;
  } catch (error) {
    throw stateUnusable(error);
  }
}

function hasRival(folder: string, subject: string, own: string): boolean {
  // Ages are measured against our own file, since a file server has a clock of its own.
  const now = fs.statSync(own).mtimeMs;
  return fs.readdirSync(folder).some((name) => {
    const file = join(folder, name);
    const status = file === own ? undefined : linkStatus(file);
    if (!status) return false;
    if (Math.abs(now - status.mtimeMs) < EXPIRY_MS) return name.startsWith(`${subject}.`);
    orUndefined(() => fs.unlinkSync(file));
    return false;
  });
}
