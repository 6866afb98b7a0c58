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

/** The promise's value, or `null` if it takes longer than that. */
export async function atMost<T>(milliseconds: number, promise: Promise<T>): Promise<T | null> {
  const settled = new AbortController();
  try {
    return await Promise.race([promise, sleep(milliseconds, settled.signal).then(() => null)]);
  } finally {
    settled.abort();
  }
}
