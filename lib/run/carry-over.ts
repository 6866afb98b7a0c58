/** What a resume without a task takes over from its session's last run. */
import { Buffer } from "node:buffer";
import { briefFromText } from "../capture/brief.ts";
import { TEXT_LIMIT } from "../capture/report.ts";
import { FILE, RunDirectory, type RunFile } from "../capture/run-directory.ts";
import { Refusal } from "../errors.ts";
import { findAdapter } from "../registry/clis.ts";
import type { Plan } from "../store/plan.ts";
import type { RunRecord } from "../store/record.ts";
import { lastStep, stepsOf } from "../store/steps.ts";
import { chunksOf, linkStatus } from "../system/files.ts";
import type { Host } from "../system/host.ts";
import { failureToPassOn } from "./check-policy.ts";
import type { Material } from "./create.ts";
import { CONTINUE_TASK, REPEATED } from "./prompts/requests.ts";
import { holdsThisRun } from "./run-files.ts";
import { briefOf } from "./task.ts";

export type CarryOver = Material & Pick<Plan, "failedCheck">;

export function carryOver(host: Host, last: RunRecord): CarryOver {
  if (wasUnheard(last)) {
    const task = briefOf(host, last) ?? "";
    if (task === "" && findAdapter(last.plan.backend)?.forgetsUnansweredPrompts) {
      throw new Refusal(
        "the model never got the last task, and its brief is gone: pass it with --task",
      );
    }
    const again = task.startsWith(CONTINUE_TASK)
      ? task
      : [CONTINUE_TASK, REPEATED, task].join("\n\n");
    return {
      brief: briefFromText(task === "" ? CONTINUE_TASK : again),
      failedCheck: last.plan.failedCheck,
      files: checkLog(last, FILE.failedCheck),
    };
  }
  const failedCheck = failedCheckOf(last);
  const files = failedCheck ? checkLog(last, FILE.verifyLog) : {};
  return { brief: briefFromText(CONTINUE_TASK), failedCheck, files };
}

/** A CLI that stops at its login or at a limit may not have put the prompt into the session. */
export function wasUnheard(run: RunRecord): boolean {
  return !lastStep(run, "imported") && !stepsOf(run, "turn").some(({ wasHeard }) => wasHeard);
}

function failedCheckOf(run: RunRecord): Plan["failedCheck"] {
  const { verify, evidence } = run.result;
  if (!lastStep(run, "imported")) return failureToPassOn(run);
  // A run from format 1 has the failure in its result only.
  return verify?.exit_code ? { exitCode: verify.exit_code, failure: evidence ?? "" } : null;
}

function fileOf(run: RunRecord, name: RunFile): string {
  return new RunDirectory(run.result.run).file(name);
}

/** Of a huge log, the end. */
function checkLog(run: RunRecord, name: RunFile): Material["files"] {
  const log = fileOf(run, name);
  const size = holdsThisRun(run) ? linkStatus(log)?.size : undefined;
  if (!size) return {};
  return { [FILE.failedCheck]: Buffer.concat([...chunksOf(log, Math.max(size - TEXT_LIMIT, 0))]) };
}
