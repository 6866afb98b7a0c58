/** Where a run stands with its reviewers, read from its history alone. */
import type { RunState } from "../../store/record.ts";
import type { Review } from "../../store/review-step.ts";
import { type StepOf, stepsOf } from "../../store/steps.ts";

type Past = Pick<RunState, "plan" | "history">;

/** The id of the run's files as the last turn left them; `undefined` if that is unknown. */
export function presentSnapshot(past: Past): string | undefined {
  const saved = stepsOf(sinceLastTurn(past), "saved").find(({ work }) => work);
  return saved?.work?.fingerprint || undefined;
}

/** One reviewer's reviews, oldest first. */
export function reviewsBy(past: Pick<Past, "history">, reviewer: number): Review[] {
  return stepsOf(past, "reviewed").flatMap(({ reviews }) => reviews)
    .filter((review) => review.reviewer === reviewer);
}

/** For each of the plan's reviewers, its latest review. */
export function latestReviews(past: Past): (Review | undefined)[] {
  return past.plan.reviewers.map((_, reviewer) => reviewsBy(past, reviewer).at(-1));
}

/** An approval counts only for the snapshot that was reviewed. */
export function approves(past: Past, review: Review | undefined): boolean {
  return review?.conclusion === "approve" && review.snapshot === presentSnapshot(past);
}

/** The reviews that have been requested, and whose endings are not in the history yet. */
export function pendingReviews({ history }: Past): StepOf<"review-requested">["reviews"] {
  const last = history.findLast(({ is }) => is === "review-requested" || is === "reviewed");
  return last?.is === "review-requested" ? last.reviews : [];
}

/** The requests for changes that their reviewers have not withdrawn. An error withdraws none. */
export function openObjections(past: Past): Review[] {
  return past.plan.reviewers.flatMap((_, reviewer) => {
    const last = lastDecision(past, reviewer);
    return last?.conclusion === "request-changes" ? last : [];
  });
}

export function lastDecision(past: Past, reviewer: number): Review | undefined {
  return reviewsBy(past, reviewer)
    .findLast(({ conclusion }) => conclusion === "approve" || conclusion === "request-changes");
}

/** The part of the history since the child last had a turn. */
function sinceLastTurn({ plan, history }: Past): Past {
  return { plan, history: history.slice(history.findLastIndex(({ is }) => is === "turn") + 1) };
}

/** The reviewers that have yet to see the child's latest answer, or were stopped by a limit. */
export function dueReviewers(past: Past): number[] {
  if (presentSnapshot(past) === undefined) return [];
  const fresh = latestReviews(sinceLastTurn(past));
  return latestReviews(past).flatMap((review, reviewer) => {
    const isDue = !fresh[reviewer] || isWaitedOut(past, fresh[reviewer]);
    return isDue && !approves(past, review) ? reviewer : [];
  });
}

/** Each reviewer's first limit is waited out, as the child's is. */
function isWaitedOut(past: Past, review: Review | undefined): review is Review {
  if (!review || !past.plan.waitsForLimit) return false;
  return reviewsBy(past, review.reviewer).find(({ resumeAt }) => resumeAt !== null) === review;
}

/** The reviews that a limit has stopped, and that are to be waited for. */
export function limitedReviews(past: Past): Review[] {
  return latestReviews(sinceLastTurn(past)).filter((review) => isWaitedOut(past, review));
}

/** The objections to the child's latest answer. */
export function freshObjections(past: Past): Review[] {
  return openObjections(sinceLastTurn(past));
}

/** The last round for findings changed no file, so the reviews since then settled a dispute. */
export function wasDisputed(past: Past): boolean {
  const { history } = past;
  const round = history.findLastIndex((step) => step.is === "turn" && step.why === "review");
  if (round < 0) return false;
  return presentSnapshot({ ...past, history: history.slice(0, round) }) === presentSnapshot(past);
}
