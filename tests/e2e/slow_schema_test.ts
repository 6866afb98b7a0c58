import assert from "node:assert/strict";
import { test } from "../support/test.ts";

test("a pattern that backtracks for ever on the answer fails the run, and says why", async (box) => {
  const schema = { type: "string", pattern: "^([A-Za-z0-9]+ ?)*$" };
  const data = JSON.stringify("The quick brown fox jumps over the lazy dog again and again today.");
  box.stub("codex", (cli) => cli.succeed(cli.data), { data });
  const result = await box.task("codex", ["--schema", JSON.stringify(schema)], 1);
  assert.deepEqual([result.outcome, result.data], ["no-verdict", null]);
  // Bun's engine gives up by itself, and calls that a mismatch.
  assert.match(result.evidence, /takes too long on it|must match pattern/);
});
