/** Copies that share their blocks with the original, on macOS. */
import process from "node:process";
import { MINUTE } from "../text/duration.ts";
import { remove } from "./files.ts";
import { runTool } from "./run-tool.ts";
import { SYSTEM_ENVIRONMENT } from "./platform.ts";

const TIMEOUT_MS = 10 * MINUTE;

/**
 * Clones a file or a whole folder to `to`, which must not exist. Both paths are absolute. Times,
 * modes and the targets of links stay as they are. Node's `copyFile` never clones on APFS
 * (nodejs/node#44747), so this runs Apple's `cp -c`.
 *
 * On any other system, or if `cp` fails, it leaves nothing at `to` and returns false.
 */
export async function cloneTree(from: string, to: string): Promise<boolean> {
  if (process.platform !== "darwin") return false;
  const cp = { program: "/bin/cp", args: ["-c", "-R", "-P", "-p", from, to] };
  const finished = await runTool({ ...cp, env: SYSTEM_ENVIRONMENT }, TIMEOUT_MS).catch(() => {});
  if (finished?.code !== 0) remove(to);
  return finished?.code === 0;
}
