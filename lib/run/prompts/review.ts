/** What a reviewer is told of the work, and what the work's author is told of the review. */
import type { Plan } from "../../store/plan.ts";
import { withForwardSlashes } from "../../system/platform.ts";
import { oneLine } from "../../text/display.ts";
import { asData, INLINE_DIFF_LIMIT, paragraphs } from "./quote.ts";

export const REVIEW_TASK = "Review the changes for bugs, risks and missing tests.";

export const REVIEW_AGAIN = "Review the changes as they are now. Check each of your earlier " +
  "findings, and what has changed since. Drop a finding that is fixed or rightly disputed, and " +
  "raise a new one only if it is a blocker or a major fault.";

/** A long diff stays in its file, and so does one of which the reviewer is shown what is new. */
export function toReview(plan: Plan, file: string, patch: string): string {
  const again = plan.resumes ? " as they are now, which may differ from what you saw before" : "";
  const lead = `You review ${scopeOf(plan)}${again}.`;
  if (patch === "") return `${lead} The diff is empty: no file differs.`;
  const place = `${lead} The diff is in ${withForwardSlashes(file)}, and the files around you ` +
    "are as it leaves them.";
  if (plan.resumes && plan.reviewOf) return place;
  return patch.length > INLINE_DIFF_LIMIT
    ? `${place} It is long: read all of it, in parts.`
    : `${place}\n\n${asData("The diff", patch)}`;
}

function scopeOf({ review }: Plan): string {
  if (!review || review.isRun) return "the changes that the other agent made";
  return review.base === "HEAD"
    ? "the uncommitted changes"
    : `all that changed since ${oneLine(review.base)}, uncommitted changes included`;
}

export function diffHasMoved(file: string): string {
  return `The diff under review is now in ${withForwardSlashes(file)}.`;
}

export interface Submission {
  /** The brief, then whatever the parent said later. */
  instructions: string[];
  report: string;
  /** What the check showed; empty without one. */
  check: string;
  isCheckStale?: boolean;
  /** For a reviewer that has seen earlier work: the diff from that to this, if it is known. */
  sinceLastReview?: string;
}

export function aboutTheWork(submission: Submission): string {
  const { instructions, report, check, sinceLastReview: since } = submission;
  return paragraphs([
    "Another agent has worked on a task, and you judge whether its changes do that task well. " +
    "Do not do the task yourself, and do not take the agent's report on trust.",
    asData("What the agent was asked to do", instructions.join("\n\n")),
    report.trim() ? asData("The agent's latest report", report) : "The agent gave no report.",
    check ? asData("What the check showed", check) : "No check was run on these changes.",
    submission.isCheckStale && "The files have been edited since that report and that check.",
    since === "" && "No file has changed since your last review, so weigh the agent's answer.",
    since && since.length <= INLINE_DIFF_LIMIT &&
    asData("The diff since your last review", since),
  ]);
}

export interface Findings {
  model: string;
  report: string;
}

export function afterFindings(reviews: readonly Findings[]): string {
  return paragraphs([
    "A review of the work asks for changes. Fix each blocker and major finding that is right; " +
    "minor ones are up to you. If you think that a finding is wrong, leave the code as it is and " +
    "say why. The reviewer reads your report, so answer each finding there, and report on the " +
    "whole task again.",
    ...quotedFindings(reviews),
  ]);
}

export function quotedFindings(reviews: readonly Findings[]): string[] {
  return reviews.map(({ model, report }) => asData(`The review by ${oneLine(model)}`, report));
}
