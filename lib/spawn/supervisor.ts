/** Takes a run from its launch to its last file. */
import process from "node:process";
import type { Stop } from "../capture/judge.ts";
import { FILE } from "../capture/run-directory.ts";
import { needsInput } from "../capture/verdict.ts";
import { EXIT, messageOf } from "../errors.ts";
import { hasLifeline, HEARTBEAT_MS, startOf } from "../store/lifeline.ts";
import { isCancelRequested } from "../store/records.ts";
import { onInterrupt } from "../system/signals.ts";
import { runAttempt } from "./attempt.ts";
import type { Conclusion } from "./conclude.ts";
import { finishRun } from "./finish.ts";
import { enterWorkspace, type Workspace } from "./run-workspace.ts";
import type { Run } from "./run.ts";
import { startWatchdog } from "./watchdog.ts";

/** Freed when the disk fills up, so that there is room to say so. */
const RESERVE_BYTES = 64 * 1024;
const POLL_MS = 200;

export function cancellation(reason: string, exitCode: number = EXIT.terminated): Stop {
  return { outcome: "cancelled", exitCode, reason };
}

/** A hang-up must not end the runs, so that `nohup` works. */
export function cancelOnSignals(runs: readonly Run[]): void {
  onInterrupt((signal, exitCode) => {
    for (const run of runs) run.requestStop(cancellation(`cancelled by ${signal}`, exitCode));
  });
  process.on("SIGHUP", () => {});
}

/** Never throws: whatever goes wrong becomes the run's outcome. */
export async function supervise(run: Run, brief: string, lifeline?: number): Promise<void> {
  const watchdog = startWatchdog(lifeline);
  run.onCheckpoint = watchdog.tell;
  const polling = keepInTouch(run);
  const attempts: Conclusion[] = [];
  let workspace: Workspace | undefined;
  let failedCheck: string | undefined;
  try {
    await watchdog.tell(run.record);
    run.directory.write(FILE.reserve, new Uint8Array(RESERVE_BYTES));
    workspace = await enterWorkspace(run);
    try {
      await work(run, brief, workspace.cwd, attempts);
    } finally {
      await gatherEvidence(run, workspace.recordChanges);
    }
    const last = attempts.at(-1);
    const isDone = last?.outcome === "reported" && !needsInput(last.verdict?.result ?? null);
    if (run.plan.verify !== null && isDone && !run.stop) {
      failedCheck = await (await import("./verify.ts")).runCheck(
        run,
        run.plan.verify,
        workspace.cwd,
      );
    }
  } catch (error) {
    run.fail(error);
  }
  if (workspace) await gatherEvidence(run, workspace.leave);
  clearInterval(polling);
  finishRun(run, attempts, failedCheck);
  await watchdog.dismiss();
}

async function work(run: Run, brief: string, cwd: string, attempts: Conclusion[]): Promise<void> {
  if (run.stop) return;
  const resumedId = run.plan.resumes?.sessionId ?? null;
  const first = await runAttempt(run, { directory: run.directory, cwd, brief, resumedId });
  attempts.push(first);
  if (first.resumeAt === undefined) return;
  const second = await (await import("./limit-retry.ts")).retryAfterLimit(run, first, cwd);
  if (second) attempts.push(second);
}

/** Trouble with git costs the evidence, not the report. */
export async function gatherEvidence(run: Run, step: () => Promise<void>): Promise<void> {
  await step().catch((error) => run.warn(`the changes could not be read: ${messageOf(error)}`));
}

/** Hears `cancel`, and keeps the record fresh for `status` and `wait`. */
function keepInTouch(run: Run): ReturnType<typeof setInterval> | undefined {
  const { record, plan } = run;
  if (!record.stored) return undefined;
  const needsHeartbeat = !hasLifeline(plan.id);
  if (needsHeartbeat) startOf(process.pid).then((start) => record.supervisor.start = start);
  let saved = run.result;
  return setInterval(() => {
    if (isCancelRequested(plan.id)) run.requestStop(cancellation("cancelled on request"));
    const age = Math.abs(Date.now() - record.supervisor.seenAt);
    if ((run.result !== saved && age >= POLL_MS) || (needsHeartbeat && age >= HEARTBEAT_MS)) {
      saved = run.result;
      run.save();
    }
  }, POLL_MS);
}
