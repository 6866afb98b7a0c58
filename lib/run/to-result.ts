/** The only author of a run's result. It reads the state, and nothing else. */
import { join } from "node:path";
import type { RunResult } from "../capture/result.ts";
import { FILE } from "../capture/run-directory.ts";
import { needsInput } from "../capture/verdict.ts";
import { EXIT } from "../errors.ts";
import { capsKept } from "../request/budget.ts";
import { directoryOf, type RunRecord, type RunState, sessionOf } from "../store/record.ts";
import { lastStep, stepsOf } from "../store/steps.ts";
import { interactiveCommand } from "../registry/clis.ts";
import { isWindows } from "../system/platform.ts";
import { shellLine } from "../system/self.ts";
import { oneLine } from "../text/display.ts";
import { isoInstant } from "../text/duration.ts";
import { conclusionIn, lastAnswer } from "./answers.ts";
import { isStuck } from "./check/policy.ts";
import { commandsOf } from "./check/result.ts";
import { type Ending, endingOf } from "./ending.ts";
import { undeliveredMessages } from "./messages.ts";
import { advance, hasFixRound, isAtRest, isStoppable, standstill, turnsFor } from "./next.ts";
import { needsRestart } from "./resume/restart.ts";
import { freshObjections, wasDisputed } from "./review/policy.ts";
import { limitedReviewer, reviewEvidence, reviewsOf, totalUsage } from "./review/result.ts";
import { LOST } from "./stops.ts";
import { allUsage } from "./usage.ts";
import { fateOf, filesOf } from "./work-result.ts";

export function toResult(state: RunState): RunResult {
  const result = lastStep(state, "imported")?.result ?? fromHistory(state);
  const delivered = lastStep(state, "delivered");
  if (!delivered || !result.worktree) return result;
  // `apply` and `discard` free the worktree's files.
  return {
    ...result,
    open_command: null,
    worktree: { ...result.worktree, ...fateOf(state, result.worktree.unapplied) },
  };
}

/** The stored result, with what only an onlooker can know. */
export function asSeen(
  record: RunRecord,
  { isUnwatched, resumedAs }: { isUnwatched: boolean; resumedAs?: string },
): RunResult {
  if (resumedAs) {
    return { ...record.result, resumed_as: resumedAs, resume_command: null, open_command: null };
  }
  if (!isUnwatched) return record.result;
  const phase = standstill(record);
  if (!isStoppable(phase) || isAtRest(phase)) return { ...record.result, unwatched: true };
  const when = { at: record.supervisor.seenAt, warnings: [] };
  const closed = { is: "closed", changedMeanwhile: null, report: null, ...when } as const;
  // Its files are not written yet, so it has no time of ending.
  return {
    ...toResult(advance(record, [{ is: "stop", ...LOST, ...when }, closed])),
    ended_at: null,
    // The turn that was cut is not judged yet, and what an earlier one said no longer stands.
    ...(record.launch && { verdict: null, conclusion: null, other_verdict: null, data: null }),
  };
}

function fromHistory(state: RunState): RunResult {
  const { plan, phase, activity } = state;
  const turns = stepsOf(state, "turn");
  const turn = lastAnswer(state);
  const resetAt = turn?.resetAt ?? limitedReviewer(state)?.resetAt;
  const closed = lastStep(state, "closed");
  const ending = closed && endingOf(state);
  const isWaiting = phase.is === "waiting";
  const verdict = ending?.answered?.verdict?.result ?? null;
  const isComplete = ending?.exitCode === EXIT.ok && !needsInput(verdict);
  return {
    format: 1,
    id: plan.id,
    title: plan.title,
    run: directoryOf(state),
    project: plan.project,
    resumed_from: plan.resumes ? plan.resumes.runId ?? plan.resumes.originRun : plan.follows,
    resumed_as: null,
    backend: plan.backend,
    model: plan.model,
    answered_by: turn?.model ?? null,
    effort: plan.effort,
    session_id: state.sessionId,
    read_only: plan.readOnly,
    outcome: ending?.outcome ??
      (isWaiting ? "waiting" : phase.is === "queued" ? "queued" : "running"),
    phase: phase.is,
    unwatched: false,
    verdict,
    conclusion: conclusionIn(state, ending?.answered),
    other_verdict: ending?.answered?.otherVerdict ?? null,
    report: closed?.report ?? null,
    data: ending?.answered?.data ?? null,
    evidence: ending ? ending.evidence : isWaiting ? waitEvidence(state) : null,
    denials: [...new Set(turns.flatMap(({ denials }) => denials))],
    warnings: warningsOf(state, ending),
    undelivered: ending ? undeliveredMessages(state).map(({ text }) => text) : null,
    reset_at: (ending || isWaiting) && resetAt ? isoInstant(resetAt) : null,
    resume_at: isWaiting ? isoInstant(phase.until) : null,
    resume_command: isWaiting || (ending && !isComplete) ? resumeCommand(state, ending) : null,
    open_command: ending ? openCommand(state) : null,
    exit_code: ending?.exitCode ?? null,
    cli_exit_code: state.launch ? state.launch.exitCode : turn?.cliExitCode ?? null,
    started_at: new Date(plan.startedAt).toISOString(),
    ended_at: closed ? new Date(closed.at).toISOString() : null,
    last_action: activity.action,
    last_action_at: activity.at === null ? null : new Date(activity.at).toISOString(),
    usage: totalUsage(allUsage(state)),
    ...filesOf(state),
    ...commandsOf(state),
    reviews: reviewsOf(state),
    budget: plan.budget,
    caps_kept: capsKept(plan),
    review_rounds: turnsFor(state, "review"),
    processes: leftoversOf(state),
  };
}

function waitEvidence(state: RunState): string | null {
  const turn = lastAnswer(state);
  return turn?.resumeAt ? turn.evidence : reviewEvidence(state).join("\n") || null;
}

/** A process that several steps met is given once, with its last fate. */
function leftoversOf({ history }: RunState): RunResult["processes"] {
  const all = history.flatMap(({ leftovers = [] }) => leftovers);
  return [...new Map(all.map((leftover) => [leftover.pid, leftover])).values()];
}

function warningsOf(state: RunState, ending: Ending | undefined): string[] {
  const { history } = state;
  const wasSetAside = ending?.drafted?.verdict?.source === "report" &&
    stepsOf(state, "turn").some(({ why }) => why === "limit");
  const gaveUp = ending && lastStep(state, "check")?.exitCode && isStuck(state) &&
    hasFixRound(state);
  const { otherVerdict, question } = lastAnswer(state) ?? {};
  const isDisputed = ending && freshObjections(state).length > 0 && wasDisputed(state);
  const draft = join(directoryOf(state), FILE.draft);
  return [
    ...new Set([
      ...history.flatMap(({ warnings }) => warnings),
      // The first stop is the outcome; trouble after it must not go unsaid.
      ...stepsOf(state, "stop").slice(1).map(({ reason }) => reason),
      ...(otherVerdict ? [`the child also concluded: ${oneLine(otherVerdict)}`] : []),
      ...(question === "answered"
        ? ["the verdict is not the report's: it had to be asked for"]
        : []),
      ...(gaveUp ? ["the last fix round changed nothing, so no more were tried"] : []),
      ...(isDisputed ? ["the last fix round changed nothing, and the objection stands"] : []),
      ...(wasSetAside ? [`the report from before the limit is in ${draft}`] : []),
    ]),
  ];
}

function resumeCommand(state: RunState, ending: Ending | undefined): string | null {
  const { plan, sessionId } = state;
  const byId = shellLine([...plan.self, "resume", plan.reviewOf ?? plan.id]);
  if (plan.recorded && ending && needsRestart(state)) return byId;
  if (sessionId === null || sessionOf(state).unavailable !== null) return null;
  if (plan.recorded) return byId;
  const session = ["--backend", plan.backend, "--resume-id", sessionId, "--project", plan.project];
  return shellLine([...plan.self, ...session, "--run", "NEW_DIRECTORY"]);
}

/** For a person who takes over: the CLI's own interface, in the folder that has the session. */
function openCommand(state: RunState): string | null {
  const { plan, sessionId } = state;
  const cwd = lastStep(state, "prepared")?.place.cwd;
  if (!cwd || sessionId === null || sessionOf(state).unavailable !== null) return null;
  // A throwaway worktree is gone by now.
  const command = !plan.worktree?.throwaway && interactiveCommand(plan, sessionId);
  return command
    ? `${shellLine(["cd", cwd])}${isWindows ? ";" : " &&"} ${shellLine(command)}`
    : null;
}
