/** All of a run's policy: from its history, what happens next. */
import { needsInput } from "../capture/verdict.ts";
import type { Phase, RunState } from "../store/record.ts";
import type { Reason } from "../store/reason.ts";
import { lastStep, type Step, type StepOf, stepsOf } from "../store/steps.ts";
import { NOT_SAVED } from "../store/turn-step.ts";
import { hasUnsentMessages } from "./messages.ts";

type Past = Pick<RunState, "plan" | "history" | "sessionId">;

const CLOSING: Phase = { is: "closing" };
/** Steps that leave the run where it was. */
const ASIDES: Step["is"][] = ["saved", "moved", "told"];

export function next(past: Past): Phase {
  if (lastStep(past, "closed") ?? lastStep(past, "imported")) return { is: "ended" };
  if (unsavedSteps(past).length > 0) return { is: "saving" };
  if (lastStep(past, "stop")) return CLOSING;

  const last = past.history.findLast(({ is }) => !ASIDES.includes(is));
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
      return { is: "turn", why: "limit" };
    case "check":
      return afterCheck(past, last);
    default:
      return CLOSING;
  }
}

function afterTurn(past: Past, turn: StepOf<"turn">): Phase {
  const { waitsForLimit, verify } = past.plan;
  if (turn.resumeAt !== null) {
    const mayWait = waitsForLimit && stepsOf(past, "waited").length === 0 && canResume(past);
    return mayWait ? { is: "waiting", until: turn.resumeAt } : CLOSING;
  }
  const endedWell = turn.outcome === "reported" || turn.outcome === "no-verdict";
  if (!endedWell && !turn.wasInterrupted) return CLOSING;
  if (hasUnsentMessages(past) && canResume(past)) return { is: "turn", why: "message" };
  if (needsInput(turn.verdict?.result ?? null)) return CLOSING;
  if (turn.schemaFaults && turnsFor(past, "schema") === 0 && canResume(past)) {
    return { is: "turn", why: "schema" };
  }
  return verify !== null && turn.outcome === "reported" ? { is: "checking" } : CLOSING;
}

function afterCheck(past: Past, check: StepOf<"check">): Phase {
  if (!canResume(past)) return CLOSING;
  const hasRounds = turnsFor(past, "check") < past.plan.fixRounds;
  if (check.exitCode !== 0 && hasRounds && !isStuck(past)) return { is: "turn", why: "check" };
  return hasUnsentMessages(past) ? { is: "turn", why: "message" } : CLOSING;
}

function canResume(past: Past): boolean {
  const unavailable = lastStep(past, "turn")?.session.unavailable;
  return past.sessionId !== null && (unavailable === null || unavailable === NOT_SAVED);
}

export function turnsFor(past: Pick<Past, "history">, reason: Reason): number {
  return stepsOf(past, "turn").filter(({ why }) => why === reason).length;
}

/** The last two checks saw the same work. Outside git that is unknown, and the rounds go on. */
export function isStuck({ history }: Pick<Past, "history">): boolean {
  const checked: (string | undefined)[] = [];
  let work: string | undefined;
  for (const step of history) {
    if (step.is === "turn") work = undefined;
    if (step.is === "saved") work = step.work?.fingerprint ?? work;
    if (step.is === "check") checked.push(work);
  }
  return checked.at(-1) !== undefined && checked.at(-1) === checked.at(-2);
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
  return { ...state, history, launch, command, phase: next({ ...state, history }) };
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
