/**
 * A stop never loses the task: each CLI is stopped in each way, at each moment, in a first turn and
 * in a later one. A seed picks one case for each CLI; `deno task test:stops` runs them all.
 */
import assert from "node:assert/strict";
import process from "node:process";
import { eventually, exists } from "../support/sandbox.ts";
import { DONE } from "./guarantees.ts";
import { ALL_MODELS, realTest } from "./real-test.ts";

const READ_NOTE = { shell: "cat note" };
/** Each gives the model's steps, whether the moment has come, and what the session then holds. */
const MOMENTS = {
  "before the first reply": {
    steps: [{ hangs: true }],
    hasCome: ({ model }) => model.steps.length === 0,
    holds: "",
  },
  "during a command": {
    steps: [READ_NOTE, { shell: "touch started; sleep 91" }, { hangs: true }],
    hasCome: ({ box }) => exists(box.project, "started"),
    holds: "EARLIER-WORK",
  },
  "while it waits after a command": {
    steps: [READ_NOTE, { hangs: true }],
    hasCome: ({ model }) => model.steps.length === 0,
    holds: "EARLIER-WORK",
  },
};

/** Each stops the run, calls `goOn`, and gives the result of the run that finishes the task. */
const STOPS = {
  async tell(box, id, goOn) {
    goOn();
    assert.match((await box.run(["tell", id, "THE-MESSAGE"])).stdout, /^delivered/);
    return await box.json(["wait", id]);
  },
  async cancel(box, id, goOn) {
    assert.match((await box.run(["cancel", id])).stdout, /^cancelled/);
    goOn();
    return await box.json(["resume", id, "--task", "THE-MESSAGE"]);
  },
  async timeout(box, id, goOn) {
    assert.equal((await box.json(["wait", id], 124)).outcome, "timeout");
    goOn();
    return await box.json(["resume", id, "--timeout", "2m"]);
  },
};

const CASES = Object.keys(STOPS).flatMap((stop) =>
  Object.keys(MOMENTS).flatMap((moment) =>
    ["first", "later"].map((turn) => ({ stop, moment, turn }))
  )
);
/** gemini takes a turn out of its session if it is asked to stop at this moment. */
const ALWAYS = {
  gemini: [{ stop: "cancel", moment: "while it waits after a command", turn: "first" }],
};

function casesFor(name, index) {
  if (process.env.HARNESS_SUBAGENT_TEST_STOPS === "all") return CASES;
  const seed = Number(process.env.HARNESS_SUBAGENT_TEST_SEED ?? 1);
  // 7 shares no factor with the number of cases, so that many seeds in a row cover them all.
  return [...ALWAYS[name] ?? [], CASES[7 * (seed + index) % CASES.length]];
}

for (const [index, name] of Object.keys(ALL_MODELS).entries()) {
  for (const { stop, moment, turn } of casesFor(name, index)) {
    realTest(name, `keeps the task after a ${stop} ${moment}, in a ${turn} turn`, async (tools) => {
      const { box, model, task } = tools;
      const { steps, hasCome, holds } = MOMENTS[moment];
      box.write("note", "EARLIER-WORK");
      model.steps = [{ text: "VERDICT — DONE: FIRST-ANSWER" }];
      const earlier = turn === "later" && await task();

      model.steps = [...steps];
      const start = earlier ? ["resume", earlier.id] : ["--model", ALL_MODELS[name]];
      const timeout = stop !== "timeout" ? "2m" : /gemini|opencode/.test(name) ? "20s" : "10s";
      const args = [...start, "--task", "THE-TASK", "--timeout", timeout, "--wait", "0"];
      const { id } = await box.json(args, 75);
      // On a busy machine the time limit can come first, and must not lose the task then either.
      await eventually(() => hasCome(tools) || box.record(id).phase.is === "ended");
      const work = hasCome(tools) ? holds : "";
      const { verdict } = await STOPS[stop](box, id, () => model.steps = [DONE]);

      assert.equal(verdict, "DONE");
      const sent = model.requests.at(-1);
      const expected = [
        ...earlier ? ["FIRST-PROMPT", "FIRST-ANSWER"] : [],
        ...["THE-TASK", work, stop === "timeout" ? "" : "THE-MESSAGE"],
      ];
      assert.deepEqual(expected.filter((words) => !sent.includes(words)), []);
    });
  }
}
