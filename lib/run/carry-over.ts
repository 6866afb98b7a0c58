/** What a resume without a task takes over from its session's last run. */
import { Buffer } from "node:buffer";
import { briefFromText } from "../capture/brief.ts";
import { readReport, TEXT_LIMIT } from "../capture/report.ts";
import { FILE, RunDirectory, type RunFile } from "../capture/run-directory.ts";
import { Refusal } from "../errors.ts";
import { findAdapter } from "../registry/clis.ts";
import type { Plan } from "../store/plan.ts";
import type { RunRecord } from "../store/record.ts";
import { lastStep, stepsOf } from "../store/steps.ts";
import { chunksOf, linkStatus } from "../system/files.ts";
import type { Material } from "./create.ts";
import { CONTINUE_TASK, REPEATED } from "./prompt.ts";
import { holdsThisRun } from "./run-files.ts";

export type CarryOver = Material & Pick<Plan, "failedCheck">;

export function carryOver(last: RunRecord): CarryOver {
  if (wasUnheard(last)) {
    const task = holdsThisRun(last) ? readReport(fileOf(last, FILE.brief)).text : "";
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
  if (!verify?.exit_code) return null;
  // A run from format 1 has the failure in its result only.
  return { exitCode: verify.exit_code, failure: lastStep(run, "check")?.failure ?? evidence ?? "" };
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
