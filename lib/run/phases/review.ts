/** Has the reviewers judge the run's work, side by side. Each does so in a run of its own. */
import { messageOf } from "../../errors.ts";
import { type Fact, lastStep } from "../../store/steps.ts";
import { createRuns } from "../create.ts";
import { remainingMs } from "../next.ts";
import { dueReviewers } from "../review-policy.ts";
import { type ReviewRequest, reviewRequest } from "../review-request.ts";
import { nameOf } from "../review-result.ts";
import { publishResult } from "../run-files.ts";
import { Run } from "../run.ts";
import { timeout } from "../stops.ts";
import { diffOfTask } from "../submission.ts";
import { collectReviews } from "./collect-reviews.ts";

const POLL_MS = 200;

/** `supervise` is passed in, because it is also what calls this. */
export async function review(
  run: Run,
  supervise: (review: Run, signal: AbortSignal) => Promise<void>,
): Promise<Fact[]> {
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

  const reviewed = collectReviews(run, performance.now() - began);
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
