/** Runs the user's `notify` command. Whatever becomes of it changes nothing about the run. */
import fs from "node:fs";
import { parse } from "node:path";
import process from "node:process";
import type { RunResult } from "../../capture/result.ts";
import { messageOf, orUndefined } from "../../errors.ts";
import { statePath } from "../../store/home.ts";
import { PRIVATE } from "../../system/files.ts";
import { findProgram } from "../../system/find-program.ts";
import { atMost } from "../../system/clock.ts";
import { launch } from "../../system/launch.ts";
import { isWindows } from "../../system/platform.ts";
import { formatDuration, SECOND } from "../../text/duration.ts";
import type { Run } from "../run.ts";

const TIME_LIMIT_MS = 10 * SECOND;
const STDERR_LIMIT = 4000;

/** A failure is noted in `notify.log` beside the record. */
export async function notify(run: Run, result: RunResult): Promise<void> {
  const { notify: command, reviewOf, id } = run.plan;
  if (!command?.length || reviewOf !== null) return;
  const fault = await faultOf(run, command, result).catch(messageOf);
  if (fault === undefined) return;
  const log = statePath(run.host, "records", id, "notify.log");
  const line = `${new Date().toISOString()} ${run.redact(fault.trim())}\n`;
  orUndefined(() => fs.appendFileSync(log, line, { mode: PRIVATE }));
}

async function faultOf(
  { host: { env } }: Run,
  [name = "", ...args]: string[],
  result: RunResult,
): Promise<string | undefined> {
  const program = findProgram(name, env);
  if (program === undefined) return `${name} is not on PATH, and is no program's absolute path`;
  let stderr = "";
  const cwd = parse(process.execPath).root;
  const { child, exited, drain } = launch(
    { program, args, env, cwd, input: `${JSON.stringify(result)}\n` },
    { stdout() {}, stderr: (chunk) => stderr += stderr.length < STDERR_LIMIT ? chunk : "" },
  );
  const code = await atMost(TIME_LIMIT_MS, exited);
  const { pid } = child;
  // It leads a process group, which holds whatever a script has started.
  if (code === null && pid) orUndefined(() => process.kill(isWindows ? pid : -pid, "SIGKILL"));
  await drain();
  if (code === null) return `${name} was stopped after ${formatDuration(TIME_LIMIT_MS)}`;
  return code === 0 ? undefined : `${name} exited with ${code}: ${stderr}`;
}
