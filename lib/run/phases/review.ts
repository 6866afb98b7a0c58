/** Has the reviewers judge the run's work, side by side. Each does so in a run of its own. */
import { EXIT, messageOf } from "../../errors.ts";
import type { RunRecord } from "../../store/record.ts";
import { loadRecord } from "../../store/records.ts";
import type { Review } from "../../store/review-step.ts";
import { type Fact, lastStep } from "../../store/steps.ts";
import { oneLine } from "../../text/display.ts";
import { lastAnswer } from "../answers.ts";
import { createRuns } from "../create.ts";
import { endingOf } from "../ending.ts";
import { remainingMs } from "../next.ts";
import { recoverIfCut } from "../recover.ts";
import { dueReviewers, pendingReviews, presentSnapshot } from "../review-policy.ts";
import { type ReviewRequest, reviewRequest } from "../review-request.ts";
import { nameOf, totalUsage } from "../review-result.ts";
import { publishResult } from "../run-files.ts";
import { Run } from "../run.ts";
import { timeout } from "../stops.ts";
import { diffOfTask } from "../submission.ts";
import { supervise } from "../supervise.ts";

const POLL_MS = 200;

export async function review(run: Run): Promise<Fact[]> {
  const began = performance.now();
  const due = dueReviewers(run.record);
  const diff = await diffOfTask(run.host, run.record);
  const requests = await Promise.all(
    run.plan.reviewers.flatMap((cli, reviewer) =>
      due.includes(reviewer) ? reviewRequest(run, reviewer, cli, diff) : []
    ),
  );
  const reviews = requests.map(({ reviewer, plan }) => ({ reviewer, id: plan.id }));
  run.adopt(run.after([{ is: "review-requested", reviews }]));
  publishResult(run);
  await run.checkpoint();

  const running = requests.flatMap((request) => start(run, request) ?? []);
  const watching = setInterval(() => watch(run, running), POLL_MS);
  await Promise.allSettled(running.map((each) => supervise(each, run.stopSignal)));
  clearInterval(watching);

  const reviewed = await collectReviews(run, performance.now() - began);
  // The time limits are those of the whole run.
  const late = running.flatMap(({ record }) => lastStep(record, "stop") ?? [])
    .find(({ outcome }) => outcome === "timeout");
  const stop = run.stop ?? (late && timeout(run.plan, expiredLimit(run, reviewed)));
  return stop ? [...reviewed, { is: "stop", ...stop }] : reviewed;
}

function expiredLimit(run: Run, reviewed: Fact[]): "timeoutMs" | "idleTimeoutMs" {
  return remainingMs(run.after(reviewed)) === 1 ? "timeoutMs" : "idleTimeoutMs";
}

/** A review that cannot start is no review, and stops no other. */
function start(run: Run, { plan, material }: ReviewRequest): Run | undefined {
  try {
    const [created] = createRuns(run.host, [plan], material, false);
    return created && new Run(created.host, created.record, created.custody);
  } catch (error) {
    run.warn(`the review by ${nameOf(plan)} could not start: ${messageOf(error)}`);
    return undefined;
  }
}

/** Shows the reviewers' latest action as the run's own. */
function watch(run: Run, running: readonly Run[]): void {
  const [latest] = running.map(({ record }) => record).filter(({ activity }) => activity.action)
    .sort((a, b) => (b.activity.at ?? 0) - (a.activity.at ?? 0));
  if (!latest || latest.activity.at === run.record.activity.at) return;
  const { action, at } = latest.activity;
  run.note({ activity: { action: `review by ${nameOf(latest.plan)}: ${action}`, at } });
}

/** The step for the reviews that were requested, if any are. Those that a crash cut are ended. */
export async function collectReviews(run: Run, workedMs = 0): Promise<Fact[]> {
  const pending = pendingReviews(run.record);
  if (pending.length === 0) return [];
  const snapshot = presentSnapshot(run.record) ?? "";
  const reviews = await Promise.all(pending.map(async (assignment): Promise<Review> => {
    const stored = loadRecord(run.host, assignment.id);
    const record = stored && (await recoverIfCut(run.host, stored)).record;
    for (const warning of record?.result.warnings ?? []) run.warn(`a reviewer's run: ${warning}`);
    return { ...assignment, snapshot, ...endingOfReview(record) };
  }));
  return [{ is: "reviewed", reviews, workedMs }];
}

function endingOfReview(
  record: RunRecord | undefined,
): Omit<Review, "reviewer" | "id" | "snapshot"> {
  const closed = record?.phase.is === "ended" ? record : undefined;
  if (!closed) {
    const usage = record?.result.usage ?? totalUsage([]);
    const excerpt = record ? "its run has not ended" : "it never started";
    return { outcome: "failed", conclusion: null, excerpt, resetAt: null, resumeAt: null, usage };
  }
  const { exit_code: exitCode, conclusion, verdict, report, evidence, usage } = closed.result;
  const isClean = exitCode === EXIT.ok;
  const { resetAt = null, resumeAt = null } = lastAnswer(closed) ?? {};
  const more = report && !report.is_whole &&
    `(cut here; the rest is in ${closed.result.run}/last.md)`;
  const said = isClean ? [oneLine(verdict ?? "", 500), report?.text, more] : [evidence];
  return {
    outcome: endingOf(closed).outcome,
    conclusion: isClean ? conclusion : null,
    excerpt: said.filter(Boolean).join("\n"),
    resetAt,
    resumeAt,
    usage,
  };
}
