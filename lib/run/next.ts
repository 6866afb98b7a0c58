/** All of a run's policy: from its history, what happens next. */
import type { Conclusion } from "../capture/conclusion.ts";
import type { Phase, RunState } from "../store/record.ts";
import type { Reason } from "../store/reason.ts";
import { lastStep, type Step, type StepOf, stepsOf } from "../store/steps.ts";
import { NOT_SAVED } from "../store/turn-step.ts";
import { conclusionIn, lacksVerdict, lastAnswer } from "./answers.ts";
import { deservesFixRound } from "./check/policy.ts";
import { hasUnsentMessages } from "./messages.ts";
import { dueReviewers, freshObjections, limitedReviews, wasDisputed } from "./review/policy.ts";

type Past = Pick<RunState, "plan" | "history" | "sessionId">;

const CLOSING: Phase = { is: "closing" };
/** Steps that leave the run where it was. */
const ASIDES: Step["is"][] = ["saved", "moved", "told", "taken-up", "review-requested"];

export function next(past: Past): Phase {
  if (lastStep(past, "closed") ?? lastStep(past, "imported")) return { is: "ended" };
  if (unsavedSteps(past).length > 0) return { is: "saving" };
  if (lastStep(past, "stop")) return CLOSING;

  const steps = past.history.filter(({ is }) => !ASIDES.includes(is));
  const last = steps.at(-1);
  switch (last?.is) {
    case undefined:
      return { is: past.plan.after.length > 0 || past.plan.parallel ? "queued" : "preparing" };
    case "admitted":
      return { is: "preparing" };
    case "prepared":
      return past.plan.setup !== null && last.place.worktree?.needsSetup
        ? { is: "setup" }
        : { is: "turn", why: "task" };
    case "setup":
      return last.exitCode === 0 ? { is: "turn", why: "task" } : CLOSING;
    case "turn":
      return afterTurn(past, last);
    case "waited":
      return steps.at(-2)?.is === "reviewed" ? afterWork(past) : { is: "turn", why: "limit" };
    case "check":
      return afterCheck(past, last);
    case "reviewed":
      return afterReviews(past);
    default:
      return CLOSING;
  }
}

/** A question for the verdict that fails changes nothing, so the answer before it decides. */
function afterTurn(past: Past, turn: StepOf<"turn">): Phase {
  const { waitsForLimit, verify } = past.plan;
  const answer = lastAnswer(past) ?? turn;
  if (answer.resumeAt !== null) {
    const mayWait = waitsForLimit && turnsFor(past, "limit") === 0 && canResume(past);
    return mayWait ? { is: "waiting", until: answer.resumeAt } : CLOSING;
  }
  const endedCleanly = answer.outcome === "reported" || answer.outcome === "no-verdict";
  if (!endedCleanly && !answer.wasInterrupted) return CLOSING;
  if (hasMessageTurn(past)) return { is: "turn", why: "message" };
  if (!endedCleanly || conclusion(past) === "needs-input") return CLOSING;
  if (canResume(past)) {
    if (answer.schemaFaults && turnsFor(past, "schema") === 0) return { is: "turn", why: "schema" };
    if (lacksVerdict(past)) return { is: "turn", why: "verdict" };
  }
  return verify !== null ? { is: "checking" } : afterWork(past);
}

function afterCheck(past: Past, check: StepOf<"check">): Phase {
  if (check.exitCode === 0) return afterWork(past);
  if (hasFixRound(past) && deservesFixRound(past)) return { is: "turn", why: "check" };
  return hasMessageTurn(past) ? { is: "turn", why: "message" } : CLOSING;
}

/** The child has finished, and any check has passed. */
function afterWork(past: Past): Phase {
  if (hasMessageTurn(past)) return { is: "turn", why: "message" };
  const isDue = conclusion(past) !== "blocked" && dueReviewers(past).length > 0;
  return isDue ? { is: "reviewing" } : CLOSING;
}

function afterReviews(past: Past): Phase {
  const resets = limitedReviews(past).flatMap(({ resumeAt }) => resumeAt ?? []);
  if (resets.length > 0) return { is: "waiting", until: Math.max(...resets) };
  if (freshObjections(past).length > 0 && hasFixRound(past) && !wasDisputed(past)) {
    return { is: "turn", why: "review" };
  }
  return hasMessageTurn(past) ? { is: "turn", why: "message" } : CLOSING;
}

function conclusion(past: Past): Conclusion | null {
  return conclusionIn(past, lastAnswer(past));
}

function hasMessageTurn(past: Past): boolean {
  return hasUnsentMessages(past) && canResume(past);
}

/** Checks and reviews share the rounds. A blocked child has said that another would not help. */
export function hasFixRound(past: Past): boolean {
  const used = turnsFor(past, "check") + turnsFor(past, "review");
  return used < past.plan.fixRounds && canResume(past) && conclusion(past) !== "blocked";
}

function canResume(past: Past): boolean {
  const unavailable = lastStep(past, "turn")?.session.unavailable;
  return past.sessionId !== null && (unavailable === null || unavailable === NOT_SAVED);
}

export function turnsFor(past: Pick<Past, "history">, reason: Reason): number {
  return stepsOf(past, "turn").filter(({ why }) => why === reason).length;
}

/** The turns and checks that have touched the files since the work was last saved. */
export function unsavedSteps({ history }: Past): Step[] {
  return history.slice(history.findLastIndex(({ is }) => is === "saved") + 1)
    .filter(({ is }) => is === "turn" || is === "check");
}

/** The state with these steps behind it. */
export function advance<State extends RunState>(state: State, steps: readonly Step[]): State {
  const history = [...state.history, ...steps];
  const launch = steps.some(({ is }) => is === "turn") ? null : state.launch;
  const command = steps.some(({ is }) => is === state.command?.is) ? null : state.command;
  const collected = steps.some(({ is }) => is === "reviewed") && { liveReviews: [] };
  return { ...state, history, launch, command, ...collected, phase: next({ ...state, history }) };
}

/** A stop cuts these phases short. The others only put on record what has happened. */
export function isStoppable({ is }: Phase): boolean {
  return is !== "saving" && is !== "closing" && is !== "ended";
}

/** In these phases nothing is running, so the run outlives its supervisor. */
export function isAtRest({ is }: Phase): boolean {
  return is === "waiting" || is === "queued";
}

/** The phase at which a run stands still if nobody may launch anything for it. */
export function standstill(state: RunState): Phase {
  if (state.phase.is !== "saving") return state.phase;
  return advance(state, [{ is: "saved", work: null, at: 0, warnings: [] }]).phase;
}

/** What is left of `--timeout` for the next process; 0 if there is no limit. */
export function remainingMs({ plan, history }: Past): number {
  const worked = history.reduce((sum, step) => sum + ("workedMs" in step ? step.workedMs : 0), 0);
  return plan.timeoutMs && Math.max(plan.timeoutMs - worked, 1);
}
