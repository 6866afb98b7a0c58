/** Live usage comes from private formats, so each CLI's is pinned here. */
import assert from "node:assert/strict";
import { eventually } from "../support/sandbox.ts";
import { DONE } from "./guarantees.ts";
import { ALL_MODELS, realTest } from "./real-test.ts";

/** Each request counts 90 tokens: 100 in, of which 30 are cached, and 20 out. */
const counted = ({ usage }) => usage.input_tokens - usage.cached_input_tokens + usage.output_tokens;

for (const name of Object.keys(ALL_MODELS)) {
  realTest(name, "shows its usage in mid-turn, stops at a cap and resumes", async (tools) => {
    const { box, model, task } = tools;
    const step = (number) => ({ shell: `echo STEP-$((0 + ${number}))` });
    const held = Promise.withResolvers();
    // The request after the cap never ends, so only a stop in mid-turn can end the run.
    model.steps = [step(1), { ...step(2), after: held.promise }, step(3), { hangs: true }];
    const { id } = await task(["--max-tokens", "250", "--wait", "0"], 75);
    await eventually(() => counted(box.record(id).result) === 90);
    held.resolve();
    const stopped = await box.json(["wait", id], 1);
    assert.deepEqual(
      [stopped.outcome, counted(stopped), stopped.caps_kept, stopped.warnings],
      ["over-budget", 270, ["tokens"], []],
    );

    model.steps = [step(4), DONE];
    const resumed = await box.json(["resume", id]);
    assert.deepEqual([resumed.verdict, counted(resumed)], ["DONE", 180]);
    assert.match(model.requests.at(-1), /FIRST-PROMPT.*STEP-2.*Continue the task.*STEP-4/s);
  });
}

realTest("claude", "keeps a cap on the cost with its own prices", async ({ box, model }) => {
  model.steps = [{ shell: "true", repeats: true }];
  const stopped = await box.task("claude", ["--max-usd", "0.002"], 1);
  assert.deepEqual([stopped.outcome, stopped.caps_kept], ["over-budget", ["usd"]]);
  const { cost_usd: cost, cost_estimated } = stopped.usage;
  const needed = Math.ceil(0.002 / (cost / model.requests.length));
  assert.deepEqual([model.requests.length, cost_estimated], [needed, false]);
  // The session has used more than the cap, but a resume has a new one.
  model.steps = [{ shell: "true" }, DONE];
  assert.equal((await box.json(["resume", stopped.id])).verdict, "DONE");
});

realTest(
  "opencode",
  "keeps a cap on the cost with its catalogue's price",
  async ({ model, task }) => {
    model.steps = [{ shell: "true" }, { shell: "true" }, { hangs: true }];
    const { outcome, caps_kept, usage } = await task(["--max-usd", "0.0002"], 1);
    assert.deepEqual([outcome, caps_kept, usage.cost_usd], ["over-budget", ["usd"], 0.00022]);
  },
);

realTest("codex", "counts its sub-agents toward a cap", async ({ model, task }) => {
  const collaborate = (...call) => ({ call, namespace: "collaboration" });
  const own = [
    collaborate("spawn_agent", { task_name: "part", message: "Work", fork_turns: "none" }),
    collaborate("wait_agent", { timeout_ms: 100_000 }),
  ];
  model.steps = [(_, headers) => {
    const step = headers.has("x-openai-subagent") ? { shell: "true", delayMs: 300 } : own.shift();
    return { ...step, repeats: true };
  }];
  const stopped = await task(["--effort", "ultra", "--max-tokens", "350"], 1);
  assert.equal(stopped.outcome, "over-budget");
});
