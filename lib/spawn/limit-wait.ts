import { type Clock, wallClock } from "../system/clock.ts";
import { SECOND } from "../text/duration.ts";

/** Timers stand still while a laptop sleeps, so the wall clock is read again after each slice. */
export async function waitUntil(
  instant: number,
  signal: AbortSignal,
  clock: Clock = wallClock,
): Promise<void> {
  while (!signal.aborted && clock.now() < instant) {
    await clock.sleep(Math.min(instant - clock.now(), SECOND), signal);
  }
}
