/** What a run's result says of its reviews. */
import type { RunResult } from "../../capture/result.ts";
import type { PlannedCli } from "../../store/plan.ts";
import type { RunState } from "../../store/record.ts";
import type { Review } from "../../store/review-step.ts";
import { stepsOf } from "../../store/steps.ts";
import { conclusionIn, lastAnswer } from "../answers.ts";
import { approves, latestReviews, openObjections, pendingReviews } from "./policy.ts";

type Usage = RunResult["usage"];

export function nameOf({ model, backend }: PlannedCli): string {
  return model ?? backend;
}

/** An approval of files that have changed since is shown as no conclusion. */
export function reviewsOf(state: RunState): RunResult["reviews"] {
  const [latest, pending] = [latestReviews(state), pendingReviews(state)];
  return state.plan.reviewers.map((cli, reviewer) => {
    const running = pending.find((each) => each.reviewer === reviewer);
    const review = running ? undefined : latest[reviewer];
    const isStale = review?.conclusion === "approve" && !approves(state, review);
    return {
      id: running?.id ?? review?.id ?? null,
      model: nameOf(cli),
      conclusion: isStale ? null : review?.conclusion ?? null,
    };
  });
}

/** For each reviewer that has not approved: its open findings, or why it gave none. */
export function reviewEvidence(state: RunState): string[] {
  const objections = openObjections(state);
  return latestReviews(state).flatMap((review, reviewer) => {
    const cli = state.plan.reviewers[reviewer];
    if (!cli || approves(state, review)) return [];
    const objection = objections.find((each) => each.reviewer === reviewer);
    const lack = review === objection ? undefined : lackIn(review);
    return [
      ...(lack ? [`${nameOf(cli)} ${lack}`] : []),
      ...(objection ? [`${nameOf(cli)}: ${objection.excerpt}`] : []),
    ];
  });
}

function lackIn(review: Review | undefined): string | undefined {
  if (review?.conclusion === "approve") return "approved files that have changed since";
  return review && `gave no review (${review.outcome}): ${review.excerpt}`;
}

/** A question keeps exit code 0, unless a reviewer's objection stands. */
export function failsReview(state: RunState): boolean {
  if (conclusionIn(state, lastAnswer(state)) === "needs-input") {
    return openObjections(state).length > 0;
  }
  return !latestReviews(state).every((review) => approves(state, review));
}

/** The reviewer whose limit the run waits for or ended at, unless that is the child's. */
export function limitedReviewer(state: RunState): (PlannedCli & { resetAt: number }) | undefined {
  if (lastAnswer(state)?.resetAt) return undefined;
  const limited = latestReviews(state).flatMap((review, reviewer) => {
    const cli = state.plan.reviewers[reviewer];
    return cli && review?.resetAt ? { ...cli, resetAt: review.resetAt } : [];
  });
  return limited.sort((a, b) => b.resetAt - a.resetAt)[0];
}

/** What each review has used, those under way included. */
export function reviewUsage(state: RunState): Pick<Review, "reviewer" | "usage">[] {
  return [
    ...stepsOf(state, "reviewed").flatMap(({ reviews }) => reviews),
    ...state.liveReviews ?? [],
  ];
}

/** The cost is unknown if one part has used tokens at an unknown price. */
export function totalUsage(parts: readonly Usage[]): Usage {
  const sum = (key: keyof Usage & (`${string}_tokens` | "cost_usd")): number | null => {
    const known = parts.flatMap((part) => part[key] ?? []);
    return known.length > 0 ? Number(known.reduce((a, b) => a + b).toFixed(8)) : null;
  };
  const isUnpriced = parts.some((part) => part.output_tokens !== null && part.cost_usd === null);
  const cost = isUnpriced ? null : sum("cost_usd");
  return {
    input_tokens: sum("input_tokens"),
    cached_input_tokens: sum("cached_input_tokens"),
    output_tokens: sum("output_tokens"),
    cost_usd: cost,
    cost_estimated: cost !== null &&
      parts.some((part) => part.cost_estimated || part.cost_usd === null),
    cost_is_upper_bound: cost !== null && parts.some((part) => part.cost_is_upper_bound),
  };
}
