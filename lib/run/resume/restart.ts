/** Runs that stopped before the model had their task. */
import type { Outcome } from "../../capture/result.ts";
import { type RunState, sessionOf } from "../../store/record.ts";
import { lastStep, stepsOf } from "../../store/steps.ts";
import { NO_SESSION, NOT_SAVED } from "../../store/turn-step.ts";

/** Nothing is wrong with the task or the CLI, so the same launch may work the next time. */
const INTERRUPTIONS: Outcome[] = [
  "cancelled",
  "timeout",
  "lost",
  "usage-limit",
  "over-budget",
  "skipped",
];

/** A CLI that stops at its login or at a limit may not have put the prompt into the session. */
export function wasUnheard(run: RunState): boolean {
  return !lastStep(run, "imported") && !stepsOf(run, "turn").some(({ wasHeard }) => wasHeard);
}

/**
 * It ended before there was a session to resume, so a resume starts its task anew. A failure at the
 * start is usually mended by another call, but a backlog needs this very task to go on.
 */
export function needsRestart(run: RunState, outcome: Outcome): boolean {
  const { unavailable } = sessionOf(run);
  const mayBeInBacklog = run.plan.worktree?.throwaway === false || run.plan.parallel !== null;
  return (unavailable === NO_SESSION || unavailable === NOT_SAVED) && wasUnheard(run) &&
    (INTERRUPTIONS.includes(outcome) || mayBeInBacklog);
}

/** It ended in the queue, or before its folder was ready. */
export function neverBegan(run: RunState): boolean {
  return !lastStep(run, "prepared") && !lastStep(run, "imported");
}
