/** One turn of the CLI, from its launch to its exit. */
import fs from "node:fs";
import { basename, join } from "node:path";
import { FILE, RunDirectory, type RunFile } from "../../capture/run-directory.ts";
import { Transcript } from "../../capture/transcript.ts";
import { adapterOf } from "../../registry/clis.ts";
import { argsUnderReadOnly } from "../../registry/user-args.ts";
import { hasMessages } from "../../store/inbox.ts";
import type { Launch } from "../../store/turn-step.ts";
import type { Reason } from "../../store/reason.ts";
import type { Fact } from "../../store/steps.ts";
import { copyPrivately } from "../../system/files.ts";
import type { Command } from "../../system/launch.ts";
import { oneLine } from "../../text/display.ts";
import { SECOND } from "../../text/duration.ts";
import { childCommand, type TurnInput } from "../child-command.ts";
import { toldMessages } from "../messages.ts";
import { remainingMs } from "../next.ts";
import { publishResult, writeSession } from "../run-files.ts";
import type { Run } from "../run.ts";
import { withLaunchable } from "../through-bridge.ts";
import { briefTurn } from "./brief-turn.ts";
import { adoptSession, type FinishedTurn, judgeTurn } from "./judge-turn.ts";
import { cwdOf, type Job, runProcess } from "./process.ts";

/** A CLI that is stopped as it names its session may not have saved it yet. */
const SESSION_SETTLES_MS = 2 * SECOND;

export async function takeTurn(run: Run, why: Reason): Promise<Fact[]> {
  const { plan, host } = run;
  if (why !== "task") await run.workspace.reenter();
  const adapter = adapterOf(plan);
  const { dropped } = argsUnderReadOnly(adapter, plan.readOnly ? plan.extraArgs : []);
  if (why === "task" && dropped.length > 0) {
    const shown = oneLine(run.redact(dropped.join(" ")), 300);
    run.warn(`a read-only run leaves out these of [clis.${adapter.name}] args: ${shown}`);
  }
  const { launch, prompt } = await briefTurn(run, adapter, why);
  // The session has the images, unless a limit refused the request that held them.
  const needsImages = why === "task" || why === "limit" || launch.resumedId === null;
  // A reboot during a wait may have emptied the temp folder.
  const images = plan.images
    .filter((image) => needsImages && (why === "task" || fs.existsSync(image)));
  const input = {
    runDirectory: run.directory.path,
    directory: launch.directory,
    cwd: cwdOf(run),
    prompt,
    images: images.map((image, index) =>
      // codex splits the value of `-i` at commas.
      adapter.needsImageCopies || image.includes(",") ? copyOf(image, index, launch) : image
    ),
    resumedId: launch.resumedId,
    timeoutMs: remainingMs(run.record),
  };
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
  const { host, plan } = run;
  const directory = new RunDirectory(launch.directory);
  const command = childCommand(host, plan, input);
  const open = (name: RunFile): number =>
    input.fallback ? directory.reopen(name) : directory.open(name);
  const announce = (sessionId: string | null): void => {
    adoptSession(run, sessionId);
    publishResult(run);
    if (sessionId !== null) writeSession(directory, run.record);
  };
  if (command.policy !== undefined) directory.write(FILE.cliPolicy, command.policy);
  run.note({ launch });
  announce(command.sessionId);
  await run.checkpoint();

  const transcript = new Transcript(adapterOf(plan), input.resumedId);
  let namedAt = Infinity;
  let isTold = false;
  const noteSession = (): void => {
    const { sessionId, hasSession } = transcript;
    if (hasSession) namedAt = Math.min(namedAt, performance.now());
    if (sessionId === undefined || sessionId === run.record.sessionId) return;
    announce(sessionId);
    run.checkpointSoon();
  };
  const job = (command: Command): Job => ({
    command,
    stdout: {
      descriptor: open(FILE.events),
      read(chunk) {
        transcript.readStdout(chunk);
        noteSession();
      },
    },
    stderr: {
      descriptor: open(FILE.stderr),
      sift: (chunk) => transcript.readStderr(chunk),
      read: noteSession,
    },
    look() {
      isTold ||= !transcript.isOver && performance.now() - namedAt >= SESSION_SETTLES_MS &&
        hasMessages(host, plan.id, toldMessages(run.record));
      return {
        progress: transcript.progress,
        action: transcript.lastAction,
        lingering: transcript.isOver,
        patienceMs: transcript.patienceMs,
        unwanted: isTold || transcript.mustStop || transcript.sessionFault !== undefined ||
          (transcript.modeRefused !== undefined && !input.fallback),
      };
    },
    onExit(exitCode) {
      run.note({ launch: { ...launch, exitCode } });
      run.checkpointSoon();
    },
  });
  const finish = await withLaunchable(run, command, (each) => runProcess(run, job(each)));
  const wasInterrupted = isTold && finish.code === null && !finish.stop && !transcript.sessionFault;
  return { transcript, wasInterrupted, ...finish };
}

function copyOf(image: string, index: number, { directory }: Launch): string {
  const copy = join(directory, `image-${index + 1}-${basename(image).replace(/[,"]/g, "")}`);
  copyPrivately(image, copy);
  return copy;
}
