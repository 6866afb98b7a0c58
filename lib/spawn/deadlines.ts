/** Decides when a process has had its time. */
import { sleep } from "../system/clock.ts";
import { SECOND } from "../text/duration.ts";

const TICK_MS = 100;
/** A longer gap between two ticks is a laptop's sleep, in which the child could not work either. */
const LONGEST_TICK_MS = 5 * SECOND;
const LINGER_MS = 10 * SECOND;

/** 0 turns a limit off. */
export interface Limits {
  timeoutMs: number;
  idleTimeoutMs: number;
}

export interface Look {
  /** Changes with every sign of work. */
  progress: number;
  /** The process has done its job, and only its exit is missing. */
  lingering?: boolean;
  /** How long it may linger, if longer than usual. */
  patienceMs?: number;
  /** Nothing that it goes on to do would count. */
  unwanted?: boolean;
}

export interface TimeSpent {
  workedMs: number;
  /** The limit that ran out, if one did. */
  expired?: keyof Limits;
}

/** Resolves when the process should be stopped, or when `over` aborts. */
export async function watchDeadlines(
  { timeoutMs, idleTimeoutMs }: Limits,
  look: () => Look,
  over: AbortSignal,
): Promise<TimeSpent> {
  let [workedMs, idleMs, lingerMs, lastProgress] = [0, 0, 0, 0];
  for (let lastTick = performance.now();;) {
    await sleep(TICK_MS, over);
    const elapsed = Math.min(performance.now() - lastTick, LONGEST_TICK_MS);
    lastTick = performance.now();
    const { progress, lingering, patienceMs = LINGER_MS, unwanted } = look();
    const advanced = progress !== lastProgress;
    lastProgress = progress;
    workedMs += elapsed;
    idleMs = advanced ? 0 : idleMs + elapsed;
    lingerMs = advanced || !lingering ? 0 : lingerMs + elapsed;

    const isLate = timeoutMs > 0 && workedMs >= timeoutMs;
    const isIdle = idleTimeoutMs > 0 && idleMs >= idleTimeoutMs;
    // A deadline that passes after the final event does not undo the answer.
    const isDone = lingering && (lingerMs >= patienceMs || isLate || isIdle);
    if (over.aborted || unwanted || isDone) return { workedMs };
    if (isLate || isIdle) return { workedMs, expired: isLate ? "timeoutMs" : "idleTimeoutMs" };
  }
}
