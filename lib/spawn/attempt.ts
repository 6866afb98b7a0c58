/** One launch of the CLI, from its prompt to its judgement. */
import fs from "node:fs";
import { basename, join } from "node:path";
import { REPORT_PREFIX } from "../capture/report.ts";
import { FILE, type RunDirectory } from "../capture/run-directory.ts";
import { Transcript } from "../capture/transcript.ts";
import { linkStatus } from "../system/files.ts";
import { randomHex } from "../system/platform.ts";
import { childCommand } from "./child-command.ts";
import { concludeAttempt, type Conclusion } from "./conclude.ts";
import { buildPrompt } from "./prompt.ts";
import type { Run } from "./run.ts";
import { superviseProcess } from "./supervise-process.ts";

export interface AttemptInput {
  directory: RunDirectory;
  cwd: string;
  brief: string;
  resumedId: string | null;
}

export async function runAttempt(run: Run, input: AttemptInput): Promise<Conclusion> {
  const { plan, adapter } = run;
  const { directory, cwd, brief, resumedId } = input;
  const reportInProject = adapter.reportsInProject && !plan.readOnly
    ? join(cwd, `${REPORT_PREFIX}${randomHex(6)}.md`)
    : null;
  const litter = (adapter.litter ?? []).map((name) => join(cwd, name))
    .filter((path) => !linkStatus(path));
  const attempt = { directory: directory.path, resumedId, reportInProject, litter };
  run.record.attempts.push(attempt);

  const { worktree } = run.result;
  const prompt = buildPrompt(brief, {
    reportPath: plan.readOnly ? null : reportInProject ?? directory.file(FILE.report),
    worktree: worktree && { project: plan.project, path: cwd, leftOut: worktree.left_out },
  });
  directory.write(FILE.prompt, prompt);
  const command = childCommand(plan, {
    directory: directory.path,
    cwd,
    prompt,
    images: plan.images.map((image, index) => withoutComma(image, index, directory)),
    resumedId,
    timeoutMs: plan.timeoutMs && Math.max(plan.timeoutMs - run.workedMs, 1),
  });
  const announce = (id: string | null): Promise<void> => {
    if (id !== null && id !== run.result.session_id) run.adoptSession(id);
    if (id !== null) run.writeSession(directory);
    return run.publish({ outcome: "running" });
  };
  await announce(command.sessionId);

  const transcript = new Transcript(adapter, resumedId);
  const cliExitCode = await superviseProcess(run, command, {
    stdout: {
      descriptor: directory.open(FILE.events),
      read(chunk) {
        transcript.readStdout(chunk);
        const { sessionId } = transcript;
        if (sessionId !== undefined && sessionId !== run.result.session_id) announce(sessionId);
      },
    },
    stderr: {
      descriptor: directory.open(FILE.stderr),
      read: (chunk) => transcript.readStderr(chunk),
    },
    look: () => ({
      progress: transcript.progress,
      action: transcript.lastAction,
      lingering: transcript.isOver,
      unwanted: transcript.sessionFault !== undefined,
    }),
  });
  return await concludeAttempt(run, attempt, transcript, cliExitCode);
}

/** codex splits the value of `-i` at commas. */
function withoutComma(image: string, index: number, directory: RunDirectory): string {
  if (!image.includes(",")) return image;
  const copy = join(directory.path, `image-${index + 1}-${basename(image).replaceAll(",", "")}`);
  fs.copyFileSync(image, copy, fs.constants.COPYFILE_EXCL);
  return copy;
}
