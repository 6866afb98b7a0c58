/** One turn of the CLI, from its prompt to its exit. */
import fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { REPORT_PREFIX } from "../../capture/report.ts";
import { FILE, RETRY_PREFIX, RunDirectory, type RunFile } from "../../capture/run-directory.ts";
import { Transcript } from "../../capture/transcript.ts";
import { resolveAdapter } from "../../registry/clis.ts";
import { briefFromFile } from "../../capture/brief.ts";
import type { Launch } from "../../store/record.ts";
import { type Fact, lastStep, type Reason } from "../../store/steps.ts";
import { linkStatus } from "../../system/files.ts";
import { randomHex } from "../../system/platform.ts";
import { gitRootAbove } from "../../workspace/repository.ts";
import { childCommand, type TurnInput } from "../child-command.ts";
import { remainingMs } from "../next.ts";
import { buildPrompt, continuationAfterLimit } from "../prompt.ts";
import { publishResult, writeSession } from "../run-files.ts";
import type { Run } from "../run.ts";
import { adoptSession, type FinishedTurn, judgeTurn } from "./judge-turn.ts";
import { cwdOf, runProcess } from "./process.ts";

export async function takeTurn(run: Run, why: Reason): Promise<Fact[]> {
  const { plan, host } = run;
  const adapter = resolveAdapter(plan.backend);
  const cwd = cwdOf(run);
  if (why !== "task") await run.workspace.reenter();
  const { directory, brief } = why === "task"
    ? {
      directory: run.directory,
      brief: (await briefFromFile(run.directory.file(FILE.brief))).text,
    }
    : setUpLaterTurn(run);
  const launch: Launch = {
    directory: directory.path,
    resumedId: run.record.sessionId,
    reportInProject: adapter.reportsInProject && !plan.readOnly
      ? join(cwd, `${REPORT_PREFIX}${randomHex(6)}.md`)
      : null,
    litter: (adapter.litter ?? []).map((name) => join(cwd, name))
      .filter((path) => !linkStatus(path)),
    exitCode: null,
  };
  const worktree = lastStep(run.record, "prepared")?.place.worktree;
  const prompt = buildPrompt(brief, {
    reportPath: plan.readOnly ? null : launch.reportInProject ?? run.directory.file(FILE.report),
    worktree: worktree ? { project: plan.project, path: cwd, leftOut: worktree.leftOut } : null,
    instructions: adapter.skipsInstructions ? instructionFiles(cwd) : [],
  });
  directory.write(FILE.prompt, prompt);
  const input = {
    runDirectory: run.directory.path,
    directory: directory.path,
    cwd,
    prompt,
    images: plan.images.map((image, index) => withoutComma(image, index, directory)),
    resumedId: launch.resumedId,
    timeoutMs: remainingMs(run.record),
  };
  if (plan.readOnlyGap) run.warn(`read-only does not cover ${plan.backend}'s ${plan.readOnlyGap}`);
  run.note({ activity: { action: null, at: why === "task" ? null : host.clock.now() } });
  const first = await launchCli(run, launch, input);
  const { modeRefused } = first.transcript;
  if (modeRefused === undefined || first.stop) return judgeTurn(run, { why, launch, ...first });

  // It was stopped as it started, so this is still the same turn, with the same prompt.
  run.warn(modeRefused);
  const again = { ...input, resumedId: run.record.sessionId, fallback: true };
  return judgeTurn(run, { why, launch, ...await launchCli(run, launch, again) });
}

async function launchCli(
  run: Run,
  launch: Launch,
  input: TurnInput,
): Promise<Omit<FinishedTurn, "why" | "launch">> {
  const directory = new RunDirectory(launch.directory);
  const command = childCommand(run.host, run.plan, input);
  const open = (name: RunFile): number =>
    input.fallback ? directory.reopen(name) : directory.open(name);
  const announce = (sessionId: string | null): Promise<void> => {
    adoptSession(run, sessionId);
    publishResult(run);
    if (sessionId !== null) writeSession(directory, run.record);
    return run.checkpoint();
  };
  run.note({ launch });
  await announce(command.sessionId);

  const transcript = new Transcript(resolveAdapter(run.plan.backend), input.resumedId);
  const finish = await runProcess(run, {
    command,
    stdout: {
      descriptor: open(FILE.events),
      read(chunk) {
        transcript.readStdout(chunk);
        const { sessionId } = transcript;
        if (sessionId !== undefined && sessionId !== run.record.sessionId) announce(sessionId);
      },
    },
    stderr: {
      descriptor: open(FILE.stderr),
      read: (chunk) => transcript.readStderr(chunk),
    },
    look: () => ({
      progress: transcript.progress,
      action: transcript.lastAction,
      lingering: transcript.isOver,
      unwanted: transcript.sessionFault !== undefined ||
        (transcript.modeRefused !== undefined && !input.fallback),
    }),
    onExit(exitCode) {
      run.note({ launch: { ...launch, exitCode } });
      run.checkpoint();
    },
  });
  return { transcript, ...finish };
}

/** The report so far is moved aside, so that any `report.md` after this turn is this turn's. */
function setUpLaterTurn(run: Run): { directory: RunDirectory; brief: string } {
  const own = run.directory;
  own.repair();
  const hasDraft = linkStatus(own.file(FILE.report)) !== undefined;
  if (hasDraft) own.rename(FILE.report, FILE.draft);
  const brief = continuationAfterLimit(hasDraft ? own.file(FILE.draft) : undefined);
  const directory = new RunDirectory(join(own.path, RETRY_PREFIX + randomHex(2)));
  directory.write(FILE.brief, brief);
  own.write(FILE.retry, `${directory.path}\n`);
  return { directory, brief };
}

/** The project's instructions for agents, from the child's folder up to the repository's root. */
function instructionFiles(cwd: string): string[] {
  const root = gitRootAbove(cwd) ?? cwd;
  const own = ["AGENTS.md", "CLAUDE.md"].map((name) => join(cwd, name))
    .filter((path) => fs.existsSync(path));
  return cwd === root ? own : [...instructionFiles(dirname(cwd)), ...own];
}

/** codex splits the value of `-i` at commas. */
function withoutComma(image: string, index: number, directory: RunDirectory): string {
  if (!image.includes(",")) return image;
  const copy = join(directory.path, `image-${index + 1}-${basename(image).replaceAll(",", "")}`);
  fs.copyFileSync(image, copy, fs.constants.COPYFILE_EXCL);
  return copy;
}
