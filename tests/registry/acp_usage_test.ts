import assert from "node:assert/strict";
import { acpAdapter } from "../../lib/registry/adapters/acp.ts";
import { testsOf } from "../support/module-test.ts";

const test = testsOf();
const counts = (inputTokens, outputTokens, totalTokens) => (
  { inputTokens, outputTokens, totalTokens, cachedReadTokens: 30, thoughtTokens: 5 }
);
const ending = (fields) => ({
  type: "bridge.result",
  result: { stopReason: "end_turn", ...fields },
});

function tokensOf(...lines) {
  const reader = acpAdapter("agent", ["agent"]).reader();
  return lines.flatMap((line) => reader.event(line)).find(({ kind }) => kind === "usage")?.tokens;
}

test("the same use gives the same tokens, however an agent counts and wherever it says so", () => {
  const expected = { input: 100, cached: 30, output: 20 };
  assert.deepEqual(tokensOf(ending({ usage: counts(100, 20, 120) })), expected, "copilot");
  assert.deepEqual(tokensOf(ending({ usage: counts(70, 15, 120) })), expected, "opencode");
  assert.deepEqual(tokensOf(ending({ _meta: { usage: counts(100, 20, 120) } })), expected, "grok");
  const request = { type: "agent_message_chunk", _meta: { usage: counts(100, 20, 120) } };
  assert.deepEqual(
    tokensOf(request, request, ending()),
    { input: 200, cached: 60, output: 40 },
    "qwen",
  );
});

test("an agent that says nothing of its use has none on record", () => {
  assert.equal(tokensOf(ending({ usage: "much" })), undefined);
});
