/** The reasons for which a run ends early. */
import type { Stop } from "../capture/judge.ts";
import { EXIT, hasCode, Interruption, messageOf } from "../errors.ts";
import type { Limits } from "../spawn/deadlines.ts";
import type { Phase } from "../store/record.ts";
import type { Fact } from "../store/steps.ts";
import { formatDuration, HOUR } from "../text/duration.ts";

export interface StopRequest extends Stop {
  /** It only means that this supervisor is going, and a run at rest needs none. */
  keepsWaiting?: boolean;
}

export const LOST: StopRequest = {
  outcome: "lost",
  exitCode: EXIT.failed,
  reason: "the run's supervisor is gone (a crash, a kill or a power cut)",
  keepsWaiting: true,
};

export const TAKEN_OVER = cancellation("another process has taken the run over");
export const CANCELLED = cancellation("cancelled on request");
/** It ends the turn, and not the run. */
export const FOR_A_MESSAGE = cancellation("stopped for a message");

export function stopFact({ outcome, exitCode, reason }: Stop): Fact {
  return { is: "stop", outcome, exitCode, reason };
}

export function cancellation(reason: string, exitCode: number = EXIT.terminated): Stop {
  return { outcome: "cancelled", exitCode, reason };
}

/** For the reason of the caller's `AbortSignal`. */
export function interruption(reason: unknown): Stop {
  return reason instanceof Interruption
    ? cancellation(`cancelled by ${reason.signal}`, reason.exitCode)
    : CANCELLED;
}

export function failure(error: unknown): Stop {
  const reason = hasCode(error, "ENOSPC", "EDQUOT")
    ? `the disk is full (${messageOf(error)}): free some space, then resume`
    : messageOf(error);
  return { outcome: "failed", exitCode: EXIT.failed, reason };
}

/** After this long, the task and the project have probably moved on. */
export const MOST_LATE_MS = 7 * 24 * HOUR;

export function tooLate(lateMs: number): string {
  const days = Math.floor(lateMs / (24 * HOUR));
  return `the run is ${days} days late, and its task may be out of date; if it is not, resume it`;
}

/** For a run at rest that must not wake. */
export function notLaunched({ is }: Phase, obstacle: string): Stop {
  const [outcome, what] = is === "queued"
    ? ["skipped", "started"] as const
    : ["failed", "continued after the limit"] as const;
  return { outcome, exitCode: EXIT.failed, reason: `the task was not ${what}: ${obstacle}` };
}

export function timeout(limits: Limits, expired: keyof Limits): Stop {
  const span = formatDuration(limits[expired]);
  const reason = expired === "timeoutMs"
    ? `no end after ${span} (--timeout)`
    : `no progress for ${span} (--idle-timeout)`;
  return { outcome: "timeout", exitCode: EXIT.timedOut, reason };
}
