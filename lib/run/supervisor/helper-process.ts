import { type ChildProcess, spawn, type StdioOptions } from "node:child_process";
import { parse } from "node:path";
import process from "node:process";
import { environmentWithHome } from "../../store/home.ts";
import type { Host } from "../../system/host.ts";

/**
 * Starts a process of our own that outlives this one, in a session of its own and in no folder
 * that could be deleted or that it would lock. A failure to start shows in what it leaves undone.
 */
export function startHelper(
  host: Host,
  [program = "", ...args]: string[],
  stdio: StdioOptions,
): ChildProcess {
  const child = spawn(program, args, {
    cwd: parse(process.execPath).root,
    env: environmentWithHome(host),
    stdio,
    detached: true,
    windowsHide: true,
  });
  child.on("error", () => {}).unref();
  return child;
}
