export interface Clock {
  now(): number;
  /** Resolves after that long, or at once when the signal aborts. */
  sleep(milliseconds: number, signal?: AbortSignal): Promise<void>;
}

export function sleep(milliseconds: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const wake = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, signal?.aborted ? 0 : milliseconds);
    signal?.addEventListener("abort", wake);
  });
}

export const wallClock: Clock = { now: Date.now, sleep };

/** Timers stand still while a laptop sleeps, so the clock is read again every second. */
export async function waitUntil(instant: number, signal: AbortSignal, clock: Clock): Promise<void> {
  while (!signal.aborted && clock.now() < instant) {
    await clock.sleep(Math.min(instant - clock.now(), 1000), signal);
  }
}

const SLICE_MS = 100;

/**
 * The promise's value, or `null` if it takes longer than that. Time is counted in slices, so that
 * a stall of our own, or a laptop's sleep, does not use it up while the answer sits unread.
 */
export async function atMost<T>(milliseconds: number, promise: Promise<T>): Promise<T | null> {
  let timer: ReturnType<typeof setInterval> | undefined;
  const expired = new Promise<null>((resolve) => {
    timer = setInterval(() => (milliseconds -= SLICE_MS) <= 0 && resolve(null), SLICE_MS);
  });
  try {
    return await Promise.race([promise, expired]);
  } finally {
    clearInterval(timer);
  }
}

/**
 * Gives the time that is left of `milliseconds`. It is over as soon as either clock says so: the
 * wall clock can be set back, and the steady one stands still while a laptop sleeps.
 */
export function countdown(milliseconds: number, clock: Clock = wallClock): () => number {
  const [wallStart, steadyStart] = [clock.now(), performance.now()];
  return () => {
    const passed = Math.max(clock.now() - wallStart, performance.now() - steadyStart);
    return Math.max(milliseconds - passed, 0);
  };
}
