/** What to do next. */
import { isUnfinished, type RunResult } from "../capture/result.ts";
import { FILE } from "../capture/run-directory.ts";
import { needsInput } from "../capture/verdict.ts";
import { type Message, say, suggest, type Suggestion, type Text } from "../message.ts";
import { findAdapter } from "../registry/clis.ts";
import { isDoomedBySandbox } from "../run/supervisor/sandbox.ts";
import { withForwardSlashes } from "../system/platform.ts";
import { localTime } from "./facts.ts";
import { isApproved } from "./review-lines.ts";

export function waitFor(ids: readonly string[], any = false): Message {
  return suggest("wait", ids, { any: (any && ids.length > 1) || undefined });
}

/** `heldBy` is the run that keeps a queued or skipped one from starting. */
export function nextStep(result: RunResult, heldBy?: RunResult): Text {
  const { id, resume_at: resumeAt, resumed_as: resumedAs } = result;
  const wait = waitFor([id]);
  if (resumedAs) return say`it was resumed as ${resumedAs}: ${waitFor([resumedAs])}`;
  if (result.worktree?.state === "discarded") return "nothing, since its work was discarded";
  if (isDoomedBySandbox(result)) {
    const lead = "outside the sandbox, or over MCP";
    return isUnfinished(result)
      ? say`the sandbox ends the run as this command returns; ${lead}: ${suggest("resume", id)}`
      : orResume(result, lead);
  }
  if (result.unwatched) {
    const when = resumeAt && `, so it will not resume at ${localTime(resumeAt)} by itself`;
    return say`nothing is watching it${when}; take it up with: ${wait}`;
  }
  switch (result.outcome) {
    case "queued":
      return heldBy?.resume_at && !heldBy.unwatched
        ? say`stop polling and tell the user that it is behind run ${heldBy.id}, which waits for a
          limit until ${localTime(heldBy.resume_at)}; after that: ${wait}`
        : say`it starts by itself, so do not start it again: ${wait}`;
    case "skipped":
      if (heldBy?.worktree?.state === "discarded") {
        return `it builds on run ${heldBy.id}, whose work was discarded: start it as a new run`;
      }
      return heldBy
        ? say`resume it once the runs before it have ended well. The first that has not:
          ${suggest("status", heldBy.id)}`
        : say`once the cause above is gone, queue it again: ${suggest("resume", id)}`;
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

export function orResume(result: RunResult, lead: string, options?: Suggestion["options"]): Text {
  const { resume_command: stored } = result;
  if (stored === null) return "start the task again; this run has no session";
  // For a review inside a run, that is the run's id and not its own.
  const [, id] = / resume (\d{8}-\d{6}-\w{6})\b/.exec(stored) ?? [];
  if (id) return say`${lead}: ${suggest("resume", id, options)}`;
  // A run without a record is resumed from its files, and cannot go to the background.
  const { backend, session_id: session, project, run } = result;
  const folder = `${withForwardSlashes(run)}-resumed`;
  const command = suggest("spawn", [], {
    backend,
    "resume-id": session ?? "",
    project,
    run: folder,
    task: "Finish the task",
    ...options,
    wait: false,
  });
  return say`${lead}: copy session-id and session.json from its directory into ${folder}, then:
    ${command}`;
}

function afterReport(result: RunResult): Text {
  const { check, verify, reviews, worktree, verdict, exit_code: exitCode } = result;
  if (needsInput(verdict)) return orResume(result, "answer it", { task: "YOUR ANSWER" });
  if (exitCode === 0) return "judge the report";
  if (check?.state === "could-not-start") {
    const orSetUp = worktree &&
      say`; only if the worktree lacks that command, start again with --setup CMD to install it`;
    return say`the check's command could not start: resume the run with a corrected
      --verify${orSetUp}`;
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
  const when = result.reset_at ? "after the reset, " : "";
  return lacksAReview
    ? orResume(result, `${when}to ask for the review again`)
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
    case "auth": {
      const login = findAdapter(result.backend)?.loginCommand ?? "with the agent's own CLI";
      return say`ask the user to log in (${login}), then ${resume}`;
    }
    default:
      return result.setup?.exit_code && result.session_id === null
        ? say`read ${FILE.setupLog} beside the report, mend --setup and start the task again, or
          ${orResume(result, "if the cause is gone")}`
        : orResume(result, "to go on");
  }
}
