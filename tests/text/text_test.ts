import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { oneLine, outerLines, printable } from "../../lib/text/display.ts";
import { formatDuration, parseDuration } from "../../lib/text/duration.ts";
import { Excerpt } from "../../lib/text/excerpt.ts";
import { testsOf } from "../support/module-test.ts";

const test = testsOf();

test("durations are read with their unit, and written so that they read back", () => {
  const read = ["0", "90s", "8M", "1h 30m", "1.5h", "30d"].map(parseDuration);
  assert.deepEqual(read, [0, 90e3, 480e3, 5400e3, 5400e3, 2592e6]);
  for (const bad of ["", "90", "-1s", "5ms", "1h30", "soon"]) {
    assert.equal(parseDuration(bad), undefined);
  }
  assert.deepEqual([0, 200e3, 3605e3, 90_000e3].map(formatDuration), ["0s", "3m20s", "1h", "1d1h"]);
});

test("shown text holds no control characters, and keeps both ends of a long message", () => {
  assert.equal(printable("\x1b[1ma\x1b]0;t\x07\tb\r\n\u202ec\x9b"), "a\tb\nc");
  assert.equal(oneLine("a\n b🙂c", 5), "a b…");
  const lines = Array.from({ length: 300 }, (_, index) => `line ${index}`).join("\n");
  assert.equal(outerLines(lines, 1), "line 0\n…\nline 299");
});

test("an excerpt keeps the start and the end, within bounds", () => {
  const excerpt = new Excerpt(100);
  for (let count = 0; count < 10_000; count++) excerpt.append(Buffer.from(`${count},`));
  const whole = Array.from({ length: 10_000 }, (_, count) => `${count},`).join("");
  assert.equal(String(excerpt), `${whole.slice(0, 100)}\n[…]\n${whole.slice(-100)}`);
});
