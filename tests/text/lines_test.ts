import assert from "node:assert/strict";
import * as fc from "fast-check";
import { LineSplitter, OVERLONG } from "../../lib/text/lines.ts";
import { SEEDED, testsOf } from "../support/module-test.ts";

const test = testsOf();

function split(text, cuts, limit) {
  const bytes = new TextEncoder().encode(text);
  const edges = [
    0,
    ...cuts.map((cut) => cut % (bytes.length + 1)).sort((a, b) => a - b),
    bytes.length,
  ];
  const splitter = new LineSplitter(limit);
  const lines = edges.slice(1).flatMap((end, index) =>
    splitter.push(bytes.subarray(edges[index], end))
  );
  return [...lines, ...splitter.finish()];
}

const line = fc.string({
  unit: fc.constantFrom("a", " ", "é", "日", "🙂", "{", "\u2028"),
  maxLength: 12,
});

test("lines come back whole, wherever the chunks are cut and however lines end", async () => {
  const ending = fc.constantFrom("\n", "\r\n");
  await fc.assert(
    fc.property(fc.array(line), ending, line, fc.array(fc.nat()), (lines, end, last, cuts) => {
      const text = lines.map((each) => each + end).join("") + last;
      assert.deepEqual(split(text, cuts, 100), last ? [...lines, last] : lines);
    }),
    SEEDED,
  );
});

test("a line over the limit costs only itself", async () => {
  await fc.assert(
    fc.property(fc.array(line), fc.array(fc.nat()), (lines, cuts) => {
      const expected = lines.map((each) =>
        new TextEncoder().encode(each).length > 6 ? OVERLONG : each
      );
      assert.deepEqual(split(lines.map((each) => `${each}\n`).join(""), cuts, 6), expected);
    }),
    SEEDED,
  );
});
