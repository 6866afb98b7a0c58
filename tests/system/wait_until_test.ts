import assert from "node:assert/strict";
import { waitUntil } from "../../lib/system/clock.ts";
import { HOUR } from "../../lib/text/duration.ts";
import { testsOf } from "../support/module-test.ts";

const test = testsOf();

/** `timers` is the time that was spent awake. */
function fakeClock(onSleep = () => {}) {
  const clock = {
    time: 0,
    timers: 0,
    now: () => clock.time,
    sleep(milliseconds) {
      clock.time += milliseconds;
      clock.timers += milliseconds;
      return Promise.resolve(onSleep(clock));
    },
  };
  return clock;
}

test("a 20-hour wait ends on time, though the laptop slept through most of it", async () => {
  const clock = fakeClock((clock) => clock.timers === HOUR && (clock.time += 18 * HOUR));
  await waitUntil(20 * HOUR, new AbortController().signal, clock);
  assert.deepEqual([clock.time, clock.timers], [20 * HOUR, 2 * HOUR]);
});

test("a wait ends when it is interrupted", async () => {
  const interrupt = new AbortController();
  const clock = fakeClock(({ time }) => time === HOUR && interrupt.abort());
  await waitUntil(20 * HOUR, interrupt.signal, clock);
  assert.equal(clock.time, HOUR);
});
