/** What a summary says of a run's reviews. */
import { isUnfinished, type RunResult } from "../capture/result.ts";
import type { Lines } from "./lines.ts";

type Review = RunResult["reviews"][number];

export function reviewLines(result: RunResult): Lines {
  const { reviews, review_rounds: rounds } = result;
  if (reviews.length === 0) return [];
  const each = reviews.map((review) => {
    const id = review.id === null ? "" : ` (${review.id})`;
    return `${stateOf(result, review)} by ${review.model}${id}`;
  });
  const after = rounds > 0 ? `, after ${rounds} fix round${rounds === 1 ? "" : "s"}` : "";
  return [`review: ${each.join("; ")}${after}${whyNoReview(result)}`];
}

/** For a table: the state of the review that is furthest from an approval. */
export function reviewOf(result: RunResult): string {
  const { reviews } = result;
  const worst = reviews.find(({ conclusion }) => conclusion === "request-changes") ??
    reviews.find(({ conclusion }) => conclusion !== "approve") ?? reviews[0];
  return worst ? stateOf(result, worst) : "";
}

export function isApproved({ reviews }: RunResult): boolean {
  return reviews.every(({ conclusion }) => conclusion === "approve");
}

function stateOf(result: RunResult, { conclusion }: Review): string {
  if (conclusion === "approve") return "approved";
  if (conclusion === "request-changes") return "CHANGES REQUESTED";
  return isUnfinished(result) ? "pending" : "not reviewed";
}

/** The evidence explains a review that began and gave no answer. */
function whyNoReview(result: RunResult): string {
  const { reviews, conclusion, outcome, verify, work } = result;
  if (isUnfinished(result) || reviews.some(({ id }) => id !== null)) return "";
  if (conclusion === "blocked") return ": the child was blocked";
  if (conclusion === "needs-input") return ": the child has a question";
  if (outcome !== "reported" && outcome !== "no-verdict") return ": the run stopped first";
  if (verify && verify.exit_code !== 0) return ": the check did not pass";
  return work ? "" : ": the changes are unknown";
}
