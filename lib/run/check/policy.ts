/** What follows from a run's checks. It reads the history, and nothing else. */
import type { Plan } from "../../store/plan.ts";
import { lastStep, type Step, type StepOf, stepsOf } from "../../store/steps.ts";

type Past = { history: readonly Step[] };

/**
 * Whether the last check failed in a way that another turn could mend. A command that could not
 * start gets one round, since the task may have been to write it.
 */
export function deservesFixRound(past: Past): boolean {
  const checks = stepsOf(past, "check");
  const last = checks.at(-1);
  if (!last?.exitCode || last.shellFault === "closed-pipe" || isStuck(past)) return false;
  const falseStarts = checks.filter(({ shellFault }) => shellFault === "could-not-start");
  return last.shellFault !== "could-not-start" || falseStarts.length === 1;
}

/** The last two checks failed on the same work. Outside git that is unknown, and rounds go on. */
export function isStuck({ history }: Past): boolean {
  const failedOn: (string | undefined)[] = [];
  let work: string | undefined;
  for (const step of history) {
    if (step.is === "turn") work = undefined;
    if (step.is === "saved") work = step.work?.fingerprint ?? work;
    if (step.is === "check") failedOn.push(step.exitCode === 0 ? undefined : work);
  }
  return failedOn.at(-1) !== undefined && failedOn.at(-1) === failedOn.at(-2);
}

/** The last check, unless a turn has begun since: it says nothing of what that turn did. */
export function currentCheck(past: Past & { launch?: unknown }): StepOf<"check"> | undefined {
  const latest = past.history.findLast(({ is }) => is === "turn" || is === "check");
  return latest?.is === "check" && !past.launch ? latest : undefined;
}

/** What a fix round or a resume is told of the last check; `null` if the child has no part in it. */
export function failureToPassOn(past: Past): Plan["failedCheck"] {
  const check = lastStep(past, "check");
  if (!check || check.exitCode === 0 || check.shellFault === "closed-pipe") return null;
  const hasHung = lastStep(past, "stop")?.outcome === "timeout";
  if (check.exitCode === null && !hasHung) return null;
  return { exitCode: check.exitCode, failure: check.failure };
}
