/** Runs that stopped before the model had their task. */
import { type RunState, sessionOf } from "../../store/record.ts";
import { lastStep, stepsOf } from "../../store/steps.ts";
import { NO_SESSION, NOT_SAVED } from "../../store/turn-step.ts";

/** A CLI that stops at its login or at a limit may not have put the prompt into the session. */
export function wasUnheard(run: RunState): boolean {
  return !lastStep(run, "imported") && !stepsOf(run, "turn").some(({ wasHeard }) => wasHeard);
}

/** It ended before there was a session to resume, so a resume starts its task anew. */
export function needsRestart(run: RunState): boolean {
  const { unavailable } = sessionOf(run);
  return (unavailable === NO_SESSION || unavailable === NOT_SAVED) && wasUnheard(run);
}

/** It ended in the queue, or before its folder was ready. */
export function neverBegan(run: RunState): boolean {
  return !lastStep(run, "prepared") && !lastStep(run, "imported");
}
