/** Has the reviewers judge the run's work, side by side. Each does so in a run of its own. */
import type { Stop } from "../../capture/judge.ts";
import { messageOf } from "../../errors.ts";
import type { RunState } from "../../store/record.ts";
import type { Fact } from "../../store/steps.ts";
import { someOf } from "../../text/display.ts";
import { overBudget } from "../budget.ts";
import { createRuns } from "../create.ts";
import { remainingMs } from "../next.ts";
import { dueReviewers } from "../review/policy.ts";
import { type ReviewRequest, reviewRequest } from "../review/request.ts";
import { nameOf } from "../review/result.ts";
import { publishResult } from "../run-files.ts";
import { Run } from "../run.ts";
import { timeout } from "../stops.ts";
import { diffOfTask } from "../review/submission.ts";
import { collectReviews } from "./collect-reviews.ts";

const POLL_MS = 200;

/** `supervise` is passed in, because it is also what calls this. */
export async function review(
  run: Run,
  supervise: (review: Run, signal: AbortSignal) => Promise<void>,
): Promise<Fact[]> {
  const spent = overBudget(run.record);
  if (spent) return [{ is: "stop", ...spent }];
  const began = performance.now();
  const { addDirs } = run.plan;
  if (addDirs.length > 0) run.warn(`the review does not cover changes in ${someOf(addDirs, 3)}`);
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

  const started = requests.map((request) => start(run, request));
  const running = started.flatMap((each) => each ?? []);
  const watching = setInterval(() => {
    noteUsage(run, due, started);
    watch(run, running);
  }, POLL_MS);
  await Promise.allSettled(running.map((each) => supervise(each, run.stopSignal)));
  clearInterval(watching);

  const reviewed = collectReviews(run, performance.now() - began);
  const stop = run.stop ?? limitReached(run.after(reviewed), running);
  return stop ? [...reviewed, { is: "stop", ...stop }] : reviewed;
}

/** The budget and the time limits are those of the whole run, so a review that meets one ends it. */
function limitReached(state: RunState, reviews: readonly Run[]): Stop | undefined {
  const outcomes = reviews.map(({ record }) => record.result.outcome);
  if (outcomes.includes("over-budget")) return overBudget(state);
  if (!outcomes.includes("timeout")) return undefined;
  return timeout(state.plan, remainingMs(state) === 1 ? "timeoutMs" : "idleTimeoutMs");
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

function noteUsage(run: Run, reviewers: number[], started: readonly (Run | undefined)[]): void {
  const liveReviews = reviewers.flatMap((reviewer, at) => {
    const usage = started[at]?.record.result.usage;
    return usage ? { reviewer, usage } : [];
  });
  const isNew = JSON.stringify(liveReviews) !== JSON.stringify(run.record.liveReviews);
  if (isNew) run.note({ liveReviews });
}

/** Holds the reviewers together to the budget, and shows their latest action as the run's own. */
function watch(run: Run, running: readonly Run[]): void {
  const spent = overBudget(run.record);
  // One that has ended keeps its verdict, and a single one stops itself within its turn.
  if (spent && running.length > 1) { for (const review of running) review.requestStop(spent); }
  const [latest] = running.map(({ record }) => record).filter(({ activity }) => activity.action)
    .sort((a, b) => (b.activity.at ?? 0) - (a.activity.at ?? 0));
  if (!latest || latest.activity.at === run.record.activity.at) return;
  const { action, at } = latest.activity;
  run.note({ activity: { action: `review by ${nameOf(latest.plan)}: ${action}`, at } });
}
