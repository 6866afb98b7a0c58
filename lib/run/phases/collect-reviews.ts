/** From the runs of the reviewers to a step in the history of the run that they reviewed. */
import { EXIT } from "../../errors.ts";
import { findAdapter } from "../../registry/clis.ts";
import type { RunRecord } from "../../store/record.ts";
import { loadRecord } from "../../store/records.ts";
import type { Review } from "../../store/review-step.ts";
import type { Fact } from "../../store/steps.ts";
import { oneLine } from "../../text/display.ts";
import { lastAnswer } from "../answers.ts";
import { endingOf } from "../ending.ts";
import { pendingReviews, presentSnapshot } from "../review/policy.ts";
import { totalUsage } from "../review/result.ts";
import type { Run } from "../run.ts";

/** The step for the reviews that were requested, if any are. */
export function collectReviews(run: Run, workedMs = 0): Fact[] {
  const pending = pendingReviews(run.record);
  if (pending.length === 0) return [];
  const snapshot = presentSnapshot(run.record) ?? "";
  const reviews = pending.map((assignment): Review => {
    const record = loadRecord(run.host, assignment.id);
    for (const warning of record?.result.warnings ?? []) run.warn(`a reviewer's run: ${warning}`);
    return { ...assignment, snapshot, ...endingOfReview(record) };
  });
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
  const { backend, exit_code: exitCode, conclusion, verdict, report, evidence, usage } =
    closed.result;
  const { outcome } = endingOf(closed);
  const isClean = exitCode === EXIT.ok;
  const { resetAt = null, resumeAt = null } = lastAnswer(closed) ?? {};
  const more = report && !report.is_whole &&
    `(cut here; the rest is in ${closed.result.run}/last.md)`;
  const login = outcome === "auth" && findAdapter(backend)?.loginCommand;
  const said = isClean
    ? [oneLine(verdict ?? "", 500), report?.text, more]
    : [evidence, login && `Log in with: ${login}`];
  return {
    outcome,
    conclusion: isClean ? conclusion : null,
    excerpt: said.filter(Boolean).join("\n"),
    resetAt,
    resumeAt,
    usage,
  };
}
