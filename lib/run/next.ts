/** All of a run's policy: from its history, what happens next. */
import { needsInput } from "../capture/verdict.ts";
import type { Phase, RunState } from "../store/record.ts";
import { lastStep, type Step, stepsOf } from "../store/steps.ts";

type Past = Pick<RunState, "plan" | "history" | "sessionId">;

const CLOSING: Phase = { is: "closing" };

export function next(past: Past): Phase {
  if (lastStep(past, "closed") ?? lastStep(past, "imported")) return { is: "ended" };
  if (unsavedSteps(past).length > 0) return { is: "saving" };
  if (lastStep(past, "stop")) return CLOSING;

  const last = past.history.findLast(({ is }) => is !== "saved" && is !== "moved");
  switch (last?.is) {
    case undefined:
      return { is: "preparing" };
    case "prepared":
      return past.plan.setup !== null && last.place.worktree?.needsSetup
        ? { is: "setup" }
        : { is: "turn", why: "task" };
    case "setup":
      return last.exitCode === 0 ? { is: "turn", why: "task" } : CLOSING;
    case "turn":
      if (last.resumeAt !== null) {
        return mayWait(past) ? { is: "waiting", until: last.resumeAt } : CLOSING;
      }
      return past.plan.verify !== null && last.outcome === "reported" &&
          !needsInput(last.verdict?.result ?? null)
        ? { is: "checking" }
        : CLOSING;
    case "waited":
      return { is: "turn", why: "limit" };
    default:
      return CLOSING;
  }
}

/** A run waits for one limit, and only with a session to go back to. */
function mayWait(past: Past): boolean {
  return past.plan.waitsForLimit && stepsOf(past, "waited").length === 0 &&
    past.sessionId !== null && lastStep(past, "turn")?.session.unavailable === null;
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
