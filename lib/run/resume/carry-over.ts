/** What a resume or a hand-over takes from the task's last run. */
import { Buffer } from "node:buffer";
import { type Brief, briefFromText } from "../../capture/brief.ts";
import { isSuccess } from "../../capture/conclusion.ts";
import { TEXT_LIMIT } from "../../capture/report.ts";
import { FILE, RunDirectory, type RunFile } from "../../capture/run-directory.ts";
import { Refusal } from "../../errors.ts";
import { say } from "../../message.ts";
import { findAdapter } from "../../registry/clis.ts";
import { loadBackground } from "../../store/briefs.ts";
import type { Plan } from "../../store/plan.ts";
import type { RunRecord } from "../../store/record.ts";
import { lastStep } from "../../store/steps.ts";
import { chunksOf, linkStatus } from "../../system/files.ts";
import type { Host } from "../../system/host.ts";
import { Workspace } from "../../work/index.ts";
import { conclusionIn, lastAnswer } from "../answers.ts";
import { failureToPassOn } from "../check/policy.ts";
import type { Material } from "../create.ts";
import { aboutTheTask, FINISH_TASK, type SoFar } from "../prompts/hand-over.ts";
import { INLINE_DIFF_LIMIT, paragraphs } from "../prompts/quote.ts";
import { CONTINUE_TASK, REPEATED } from "../prompts/requests.ts";
import { afterFindings } from "../prompts/review.ts";
import { neverBegan, wasUnheard } from "./restart.ts";
import { freshObjections } from "../review/policy.ts";
import { failsReview } from "../review/result.ts";
import { holdsThisRun } from "../run-files.ts";
import { siteOf } from "../site.ts";
import { briefOf, instructionsIn, lastReportOf, openFindingsIn, runsOfTask } from "../task.ts";

export type CarryOver = Material & Pick<Plan, "failedCheck">;

/** For the same model. Without a brief, it is told to finish, and of whatever failed. */
export function forResume(
  host: Host,
  last: RunRecord,
  brief: Brief | undefined,
  isNewSession: boolean,
): CarryOver {
  const messages = last.result.undelivered ?? [];
  if (wasUnheard(last)) return { ...unheard(host, last, brief, isNewSession), messages };
  if (brief) return { brief, failedCheck: null, messages };
  const findings = openFindingsIn(host, runsOfTask(host, last));
  const background = findings.length > 0 ? afterFindings(findings) : undefined;
  return { brief: briefFromText(CONTINUE_TASK), background, ...failedCheckOf(last), messages };
}

/** Whether the child has done all that it was asked, and only a reviewer's answer is missing. */
export async function lacksOnlyReview(host: Host, last: RunRecord): Promise<boolean> {
  const answer = lastAnswer(last);
  const isDone = answer?.outcome === "reported" && isSuccess(conclusionIn(last, answer));
  return isDone && failsReview(last) && freshObjections(last).length === 0 &&
    !failureToPassOn(last) && !await new Workspace(siteOf(host, last)).isUndone();
}

/** For another model, which knows nothing of the task. */
export async function forHandOver(
  host: Host,
  last: RunRecord,
  brief: Brief | undefined,
): Promise<CarryOver> {
  const runs = runsOfTask(host, last);
  // A failure stands until a later check passes, and a run may end before its check.
  const checked = runs.findLast(({ result }) => result.verify) ?? last;
  const background = aboutTheTask({
    instructions: instructionsIn(host, runs),
    work: await workSoFar(host, runs),
    lastWords: runs.map((run) => lastReportOf(host, run)).findLast(Boolean) ?? "",
    findings: openFindingsIn(host, runs),
  });
  return { brief: brief ?? briefFromText(FINISH_TASK), background, ...failedCheckOf(checked) };
}

/** The files themselves are there to be read, so work that cannot be shown stops nothing. */
async function workSoFar(host: Host, runs: readonly RunRecord[]): Promise<SoFar["work"]> {
  const last = runs.findLast((run) => !neverBegan(run));
  if (!last || last.plan.readOnly) return { files: [], diff: "" };
  if (last.result.changed_files === null) return "unknown";
  const workspace = new Workspace(siteOf(host, last));
  try {
    if (await workspace.isUndone()) return "undone";
    await workspace.catchUp();
    const files = (await workspace.changes()).map(({ path }) => path);
    return { files, diff: await workspace.diffText(INLINE_DIFF_LIMIT) };
  } catch {
    return "unknown";
  }
}

/** All that the last run was to be told, since nothing shows that the model got it. */
function unheard(
  host: Host,
  last: RunRecord,
  brief: Brief | undefined,
  isNewSession: boolean,
): CarryOver {
  const task = briefOf(host, last) ?? "";
  const isForgotten = isNewSession || findAdapter(last.plan.backend)?.forgetsUnansweredPrompts;
  if (task === "" && !brief && isForgotten) {
    throw new Refusal(
      say`the model never got the last task, and its brief is gone: pass it with --task`,
    );
  }
  const background = loadBackground(host, last.plan.id);
  const failed = { failedCheck: last.plan.failedCheck, files: checkLog(last, FILE.failedCheck) };
  if (brief) {
    const before = task && [isNewSession ? "" : REPEATED, task, "And now:"];
    return { brief, background: paragraphs([background, ...before]), ...failed };
  }
  const isWhole = isNewSession || task.startsWith(CONTINUE_TASK);
  const again = isWhole ? task : paragraphs([CONTINUE_TASK, task && REPEATED, task]);
  return { brief: briefFromText(again), background, ...failed };
}

function failedCheckOf(run: RunRecord): Pick<CarryOver, "failedCheck" | "files"> {
  const { verify, evidence } = run.result;
  // A run from format 1 has the failure in its result only.
  const failedCheck = lastStep(run, "imported") && verify?.exit_code
    ? { exitCode: verify.exit_code, failure: evidence ?? "" }
    : failureToPassOn(run);
  return { failedCheck, files: failedCheck ? checkLog(run, FILE.verifyLog) : {} };
}

/** Of a huge log, the end. */
function checkLog(run: RunRecord, name: RunFile): Material["files"] {
  const log = new RunDirectory(run.result.run).file(name);
  const size = holdsThisRun(run) ? linkStatus(log)?.size : undefined;
  if (!size) return {};
  return { [FILE.failedCheck]: Buffer.concat([...chunksOf(log, Math.max(size - TEXT_LIMIT, 0))]) };
}
