/** Sets a process's soft limit on file locks, which marks it on Linux. */
import process from "node:process";
import { once } from "../once.ts";
import { isDeno } from "../permissions.ts";
import { readOrEmpty } from "./files.ts";
import { findProgram } from "./find-program.ts";
import type { Command } from "./launch.ts";
import { runTool } from "./run-tool.ts";
import { SYSTEM_ENVIRONMENT } from "./platform.ts";

const TIMEOUT_MS = 5000;
const prlimit = once(() =>
  process.platform === "linux" ? findProgram("prlimit", SYSTEM_ENVIRONMENT) : undefined
);

/**
 * A hard limit can forbid ours, and that must not keep a command from starting. Deno may not read
 * /proc, so there it takes a trial.
 */
const isAllowed = once(async (): Promise<boolean> =>
  isDeno
    ? await succeeds(["--locks=unlimited:", "--", "true"])
    : /^Max file locks +\S+ +unlimited/m.test(readOrEmpty("/proc/self/limits"))
);

/** The command under that limit; unchanged where the limit cannot be set. */
export async function withLockLimit(command: Command, limit: number): Promise<Command> {
  const program = prlimit();
  if (program === undefined || !await isAllowed()) return command;
  const args = [`--locks=${limit}:`, "--", command.program, ...command.args];
  return { ...command, program, args };
}

export async function setLockLimit(pid: number, limit: number): Promise<void> {
  await succeeds([`--pid=${pid}`, `--locks=${limit}:`]);
}

async function succeeds(args: string[]): Promise<boolean> {
  const program = prlimit();
  if (program === undefined) return false;
  const finished = await runTool({ program, args, env: SYSTEM_ENVIRONMENT }, TIMEOUT_MS)
    .catch(() => undefined);
  return finished?.code === 0;
}
