import assert from "node:assert/strict";
import { atMost, sleep } from "../../lib/system/clock.ts";
import { testsOf } from "../support/module-test.ts";

const test = testsOf("spawn");

test("a stall of our own does not use up a time limit", async () => {
  const answer = sleep(10).then(() => sleep(10)).then(() => "read");
  const waiting = atMost(500, answer);
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 700);
  assert.equal(await waiting, "read");
  assert.equal(await atMost(100, new Promise(() => {})), null);
});
