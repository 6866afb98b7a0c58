/** `--verify`: the user's own check, run on the child's work. */
import process from "node:process";
import { FILE } from "../capture/run-directory.ts";
import { windowsTool } from "../system/find-program.ts";
import type { Command } from "../system/launch.ts";
import { isWindows } from "../system/platform.ts";
import { lastLines, oneLine } from "../text/display.ts";
import { Excerpt } from "../text/excerpt.ts";
import { insideRun } from "./child-command.ts";
import type { Run } from "./run.ts";
import { type Sink, superviseProcess } from "./supervise-process.ts";

/** Records the check's exit code, and returns its last lines if it did not pass. */
export async function runCheck(run: Run, check: string, cwd: string): Promise<string | undefined> {
  const shell: Pick<Command, "program" | "args" | "verbatim"> = isWindows
    ? { program: windowsTool("cmd.exe"), args: ["/d", "/s", "/c", `"${check}"`], verbatim: true }
    : { program: "/bin/sh", args: ["-c", check] };
  const output = new Excerpt(16_000);
  let progress = 0;
  const sink: Sink = {
    descriptor: run.directory.open(FILE.verifyLog),
    read(chunk) {
      output.append(chunk);
      progress++;
    },
  };
  const command = run.redact(check);
  await run.publish({ verify: { command, exit_code: null } });
  // The check is the user's own, and `check.cmd` in the project is what they would mean.
  const { NoDefaultCurrentDirectoryInExePath: _, ...env } = insideRun(
    process.env,
    run.plan.directory,
    cwd,
  );
  const exitCode = await superviseProcess(run, { ...shell, cwd, env }, {
    stdout: sink,
    stderr: sink,
    look: () => ({ progress, action: oneLine(`check: ${command}`, 120) }),
  });
  run.update({ verify: { command, exit_code: exitCode } });
  return exitCode === 0 ? undefined : lastLines(output.toString());
}
