/**
 * A named pipe that a process holds open, and that the kernel closes however it dies. Unlike a pid
 * or a heartbeat, that survives pid reuse, sleep and sandboxes.
 */
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import process from "node:process";
import { hasCode, orUndefined } from "../errors.ts";
import { isWindows, SYSTEM_ENVIRONMENT } from "./platform.ts";

/** The descriptor to hold; `undefined` on Windows and on file systems without named pipes. */
export function createLifeline(path: string): number | undefined {
  if (!isWindows) spawnSync("mkfifo", [path], { env: SYSTEM_ENVIRONMENT, stdio: "ignore" });
  return holdLifeline(path);
}

export function holdLifeline(path: string): number | undefined {
  return orUndefined(() => fs.openSync(path, fs.constants.O_RDWR));
}

/** `undefined` if there is no lifeline. */
export function isHeld(path: string): boolean | undefined {
  const flags = fs.constants.O_RDONLY | fs.constants.O_NONBLOCK;
  const descriptor = orUndefined(() => fs.openSync(path, flags));
  if (descriptor === undefined) return undefined;
  try {
    // An empty pipe reads as "try again" while anyone holds it, and as its end otherwise.
    return fs.readSync(descriptor, new Uint8Array(4096), 0, 4096, null) > 0;
  } catch (error) {
    return hasCode(error, "EAGAIN", "EWOULDBLOCK") || undefined;
  } finally {
    fs.closeSync(descriptor);
  }
}

/** The next best sign where there is no lifeline. */
export function processExists(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return hasCode(error, "EPERM");
  }
}
