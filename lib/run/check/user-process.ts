/** Runs a command line of the user's as a process of the run. */
import type { RunFile } from "../../capture/run-directory.ts";
import { CheckOutput } from "../../check/output.ts";
import { shellCommand, type ShellFault, shellFaultOf } from "../../check/shell.ts";
import type { Sink } from "../../spawn/supervise-process.ts";
import type { Environment } from "../../system/platform.ts";
import { oneLine } from "../../text/display.ts";
import { type Finish, runProcess } from "../phases/process.ts";
import type { Run } from "../run.ts";

const LAST_LINES_WHEN_STOPPED = 15;

export interface UserProcess {
  line: string;
  cwd: string;
  env: Environment;
  log: RunFile;
  /** What `status` shows before the command. */
  label: string;
  /** Stops it, without ending the run. */
  isOverdue?(): boolean;
}

export interface UserFinish extends Omit<Finish, "code"> {
  /** `null` if it was stopped. */
  exitCode: number | null;
  failure: string;
  shellFault: ShellFault | undefined;
}

export async function runUserProcess(run: Run, process: UserProcess): Promise<UserFinish> {
  const { line, cwd, env, log, label } = process;
  const output = CheckOutput.inFolder(cwd, (text) => run.redact(text));
  const action = oneLine(`${label}: ${run.redact(line)}`, 120);
  let progress = 0;
  const sink: Sink = {
    descriptor: run.directory.open(log),
    read(chunk) {
      output.append(chunk);
      progress++;
    },
  };
  const { code, stop, workedMs } = await runProcess(run, {
    command: shellCommand(line, cwd, env, run.host.env),
    stdout: sink,
    stderr: sink,
    look: () => ({ progress, action, unwanted: process.isOverdue?.() }),
  });
  // A shutdown's signal that ends it before we do is no failure of the work.
  const exitCode = stop && code !== 0 ? null : code;
  // Of a command that hangs, the end of the output says where.
  const failure = exitCode === null
    ? output.lastLines(LAST_LINES_WHEN_STOPPED)
    : exitCode === 0
    ? ""
    : output.describeFailure();
  const shellFault = shellFaultOf(line, exitCode, output.lastLines(1));
  return { exitCode, failure, shellFault, stop, workedMs };
}
