/** What to do next. */
import type { RunResult } from "../capture/result.ts";
import { FILE } from "../capture/run-directory.ts";
import { needsInput } from "../capture/verdict.ts";
import { type Message, say, suggest, type Suggestion, type Text } from "../message.ts";
import { findAdapter } from "../registry/clis.ts";
import { localTime } from "./facts.ts";
import { isApproved } from "./review-lines.ts";

/** @deprecated Return `Lines` that hold messages. */
export type Manner = unknown;

/** @deprecated Use `say` and `suggest`. */
export function worded(sentence: string, _manner?: Manner): string {
  return sentence;
}

export function waitFor(ids: readonly string[], any = false): Message {
  return suggest("wait", ids, { any: (any && ids.length > 1) || undefined });
}

export function nextStep(result: RunResult): Text {
  const { id, resume_at: resumeAt, resumed_as: resumedAs } = result;
  const wait = waitFor([id]);
  if (resumedAs) return say`it was resumed as ${resumedAs}: ${waitFor([resumedAs])}`;
  if (result.unwatched) {
    const when = resumeAt && `, so it will not resume at ${localTime(resumeAt)} by itself`;
    return say`nothing is watching it${when}; take it up with: ${wait}`;
  }
  switch (result.outcome) {
    case "queued":
      return say`it starts by itself, so do not start it again: ${wait}`;
    case "running":
      return say`it is still running, so do not start it again: ${wait}`;
    case "waiting":
      return say`stop polling and tell the user that it resumes by itself at
        ${localTime(resumeAt ?? "")}; after that: ${wait}`;
    case "reported":
      return afterReport(result);
    default:
      return afterStop(result);
  }
}

function orResume(result: RunResult, lead: string, options?: Suggestion["options"]): Text {
  const { id, resume_command: stored } = result;
  if (stored === null) return "start the task again; this run has no session";
  // A run without a record is resumed from its files, by the command that its result holds.
  return say`${lead}: ${
    stored.includes(` resume ${id}`) ? suggest("resume", id, options) : stored
  }`;
}

function afterReport(result: RunResult): Text {
  const { check, verify, reviews, worktree, verdict, exit_code: exitCode } = result;
  if (needsInput(verdict)) return orResume(result, "answer it", { task: "YOUR ANSWER" });
  if (exitCode === 0) return "judge the report";
  if (check?.state === "could-not-start") {
    return worktree
      ? say`the worktree lacks a command that the check needs: start again with --setup CMD to
        install it`
      : say`the check's command could not start: resume the run with a corrected --verify`;
  }
  if (check?.state === "closed-pipe") {
    return say`resume the run with a --verify that has no stage that stops reading, such as head`;
  }
  if (check ? check.state === "failed" : verify?.exit_code) {
    return say`${FILE.verifyLog} beside the report has the check's output;
      ${orResume(result, "to send the failure back")}`;
  }
  if (reviews.some(({ conclusion }) => conclusion === "request-changes")) {
    return say`judge the findings; ${orResume(result, "to send them back")}`;
  }
  const lacksAReview = !isApproved(result) && result.conclusion !== "blocked";
  return lacksAReview
    ? orResume(result, "to ask for the review again")
    : say`judge the report; ${orResume(result, "to continue")}`;
}

function afterStop(result: RunResult): Text {
  const resume = orResume(result, "resume");
  switch (result.outcome) {
    case "no-verdict":
      return say`read what it said, or ${orResume(result, "ask for a verdict")}`;
    case "usage-limit":
      return result.reset_at === null
        ? say`tell the user and do not switch CLI or model; the time of the reset is unknown, and
          the run will not resume by itself; once the limit is over, ${resume}`
        : say`tell the user and do not switch CLI or model; after the reset, ${resume}`;
    case "billing":
      return say`tell the user; once they have raised the cap, ${resume}`;
    case "over-budget":
      return say`tell the user; if they want to spend as much again, ${resume}`;
    case "skipped":
      return say`deal with the cause above; then, to queue it again: ${
        suggest("resume", result.id)
      }`;
    case "auth": {
      const login = findAdapter(result.backend)?.loginCommand ?? "with the agent's own CLI";
      return say`ask the user to log in (${login}), then ${resume}`;
    }
    default:
      return result.setup?.exit_code && result.session_id === null
        ? say`read ${FILE.setupLog} beside the report, mend --setup and start the task again`
        : orResume(result, "to go on");
  }
}
