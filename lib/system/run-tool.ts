/** Runs a short-lived tool, such as git, and collects its output. */
import { Buffer } from "node:buffer";
import process from "node:process";
import { once } from "../once.ts";
import { isDeno } from "../permissions.ts";
import { atMost } from "./clock.ts";
import { findProgram } from "./find-program.ts";
import { type Command, launch } from "./launch.ts";
import { SYSTEM_ENVIRONMENT } from "./platform.ts";

/** To detach a process, Deno forks all of its own. That takes 5 ms, and `setsid` takes 2. */
const setsid = once(() =>
  isDeno && process.platform === "linux" ? findProgram("setsid", SYSTEM_ENVIRONMENT) : undefined
);

function detaching(command: Command): Command {
  const program = setsid();
  if (program === undefined) return command;
  return { ...command, program, args: [command.program, ...command.args], detachesItself: true };
}

export interface Finished {
  /** `null` if it, or its output, did not end in time. */
  code: number | null;
  stdout: Buffer;
  stderr: string;
}

/** The tool must start no processes of its own. It is killed once `stdout` passes `mostBytes`. */
export async function runTool(
  command: Command,
  timeoutMs: number,
  mostBytes = Infinity,
): Promise<Finished> {
  let size = 0;
  const stdout: Buffer[] = [];
  const stderr: Buffer[] = [];
  const { child, exited, drain } = launch(detaching(command), {
    stdout(chunk) {
      stdout.push(chunk);
      size += chunk.length;
      if (size > mostBytes) child.kill("SIGKILL");
    },
    stderr: (chunk) => stderr.push(chunk),
  });
  const code = await atMost(timeoutMs, exited);
  if (code === null) child.kill("SIGKILL");
  const isWhole = await drain();
  return {
    code: isWhole ? code : null,
    stdout: Buffer.concat(stdout),
    stderr: Buffer.concat(stderr).toString(),
  };
}
