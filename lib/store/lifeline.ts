/**
 * Tells a live supervisor from a dead one. It holds a named pipe open, and the kernel closes that
 * however it dies. Unlike a pid or a heartbeat, this survives pid reuse, sleep and sandboxes.
 */
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import process from "node:process";
import { hasCode, orUndefined } from "../errors.ts";
import { isWindows, SYSTEM_ENVIRONMENT } from "../system/platform.ts";
import { listProcesses } from "../system/process-table.ts";
import { statePath } from "./home.ts";
import type { RunRecord } from "./record.ts";

/** Where there are no named pipes, the supervisor stamps its record this often. */
export const HEARTBEAT_MS = 3000;

function lifelineFile(id: string): string {
  return statePath("records", id, "lifeline");
}

/** The descriptor to hold; `undefined` on Windows and on file systems without named pipes. */
export function createLifeline(id: string): number | undefined {
  if (isWindows) return undefined;
  spawnSync("mkfifo", [lifelineFile(id)], { env: SYSTEM_ENVIRONMENT, stdio: "ignore" });
  return holdLifeline(id);
}

export function holdLifeline(id: string): number | undefined {
  return orUndefined(() => fs.openSync(lifelineFile(id), fs.constants.O_RDWR));
}

export function hasLifeline(id: string): boolean {
  return fs.existsSync(lifelineFile(id));
}

/** An empty pipe reads as "try again" while anyone holds it, and as its end otherwise. */
function isHeld(id: string): boolean | undefined {
  const flags = fs.constants.O_RDONLY | fs.constants.O_NONBLOCK;
  const descriptor = orUndefined(() => fs.openSync(lifelineFile(id), flags));
  if (descriptor === undefined) return undefined;
  try {
    return fs.readSync(descriptor, new Uint8Array(4096), 0, 4096, null) > 0;
  } catch (error) {
    return hasCode(error, "EAGAIN", "EWOULDBLOCK") || undefined;
  } finally {
    fs.closeSync(descriptor);
  }
}

export async function startOf(pid: number): Promise<string | null> {
  const rows = await listProcesses("no mark").catch(() => []);
  return rows.find((row) => row.pid === pid)?.start ?? null;
}

export async function isSupervised({ plan, supervisor }: RunRecord): Promise<boolean> {
  const held = isHeld(plan.id);
  if (held !== undefined) return held;
  // Windows shows every pid to everyone; elsewhere a sandbox may hide it.
  if (isWindows && !exists(supervisor.pid)) return false;
  if (Date.now() - supervisor.seenAt < 5 * HEARTBEAT_MS) return true;
  return supervisor.start !== null && supervisor.start === await startOf(supervisor.pid);
}

function exists(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return hasCode(error, "EPERM");
  }
}
