/** The policy alone, over many more stories than the real loop has time for. */
import assert from "node:assert/strict";
import * as fc from "fast-check";
import { overBudget } from "../../lib/run/budget.ts";
import { toResult } from "../../lib/run/to-result.ts";
import { CLOSED, PREPARED, SAVED, stateAfter, turn, withFacts } from "../support/histories.ts";
import { SEEDED, testsOf } from "../support/module-test.ts";
import { Actor, checkEnding, stories } from "../support/stories.ts";

const test = testsOf("run");
const BETWEEN = { saving: SAVED, waiting: { is: "waited" }, closing: CLOSED };

test("every run ends within its budgets, and exit 0 needs its last files checked and approved", async () => {
  const seen = new Set();
  await fc.assert(
    fc.property(stories, (story) => {
      const actor = new Actor(story);
      let state = stateAfter([PREPARED], story.plan);
      while (state.phase.is !== "ended") {
        assert.ok(state.history.length < 200, "the run does not end");
        state = withFacts(state, actor.factsFor(state, 0) ?? [BETWEEN[state.phase.is]]);
      }
      for (const word of checkEnding(state, toResult(state), actor)) seen.add(word);
    }),
    { ...SEEDED, numRuns: 1000 },
  );
  for (const why of ["limit", "check", "review", "schema", "verdict", "message"]) {
    assert.ok(seen.has(`${why} 0`) && seen.has(`${why} 1`), why);
  }
  assert.ok(seen.has("reported 0 2"));
});

test("a part without a price does not lift --max-usd", () => {
  const tokens = { input: 10, cached: 0, output: 1 };
  const spent = turn("done", { usage: { scope: "run", tokens, costUsd: 2 } });
  const state = stateAfter([PREPARED, spent], { budget: { usd: 1, tokens: null } });
  const usage = { input_tokens: 10, cached_input_tokens: 0, output_tokens: 1, cost_usd: null };
  assert.match(overBudget({ ...state, liveReviews: [{ reviewer: 0, usage }] }).reason, /^\$2 was/);
});
