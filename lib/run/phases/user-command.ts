/** `--setup` and `--verify`: the user's own commands, run where the child works. */
import { sep } from "node:path";
import { CheckOutput } from "../../check/output.ts";
import { FILE } from "../../capture/run-directory.ts";
import type { Sink } from "../../spawn/supervise-process.ts";
import type { Fact } from "../../store/steps.ts";
import { windowsTool } from "../../system/find-program.ts";
import type { Command } from "../../system/launch.ts";
import { isWindows } from "../../system/platform.ts";
import { oneLine } from "../../text/display.ts";
import { insideRun } from "../environment.ts";
import { publishResult } from "../run-files.ts";
import type { Run } from "../run.ts";
import { cwdOf, runProcess } from "./process.ts";

export async function runSetup(run: Run): Promise<Fact[]> {
  const facts = await runUserCommand(run, "setup", run.plan.setup ?? "");
  const hasPassed = facts.every((fact) => fact.is === "setup" && fact.exitCode === 0);
  if (hasPassed) await run.workspace.finishSetup().catch((error) => facts.push(run.failure(error)));
  return facts;
}

export function runCheck(run: Run): Promise<Fact[]> {
  return runUserCommand(run, "check", run.plan.verify ?? "");
}

async function runUserCommand(run: Run, is: "setup" | "check", line: string): Promise<Fact[]> {
  // A worktree's path is long, and a test runner repeats it for every failure.
  const folder = cwdOf(run) + sep;
  const output = new CheckOutput((text) =>
    run.redact(text).replaceAll(`file://${folder}`, "").replaceAll(folder, "")
  );
  let progress = 0;
  const shown = run.redact(line);
  run.note({ command: { is, shown } });
  publishResult(run);
  await run.checkpoint();
  const sink: Sink = {
    descriptor: run.directory.open(is === "setup" ? FILE.setupLog : FILE.verifyLog),
    read(chunk) {
      output.append(chunk);
      progress++;
    },
  };
  const { code, stop, workedMs } = await runProcess(run, {
    command: shellCommand(run, line),
    stdout: sink,
    stderr: sink,
    look: () => ({ progress, action: oneLine(`${is}: ${shown}`, 120) }),
  });
  const failure = code === 0 ? "" : output.describeFailure();
  // A shutdown's signal that ends it before we do is no failure of the work.
  const exitCode = stop && code !== 0 ? null : code;
  const ran: Fact = { is, command: shown, exitCode, failure, workedMs };
  return stop ? [ran, { is: "stop", ...stop }] : [ran];
}

function shellCommand(run: Run, line: string): Command {
  const cwd = cwdOf(run);
  // The command is the user's own, and `check.cmd` in the project is what they would mean.
  const { NoDefaultCurrentDirectoryInExePath: _, ...env } = insideRun(
    run.host.env,
    run.directory.path,
    cwd,
  );
  if (!isWindows) return { program: "/bin/sh", args: ["-c", line], cwd, env };
  const args = ["/d", "/s", "/c", `"${line}"`];
  return { program: windowsTool("cmd.exe"), args, verbatim: true, cwd, env };
}
