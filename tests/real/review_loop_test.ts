/** Two vendors' real CLIs on one task: a review inside the run, and a hand-over. */
import assert from "node:assert/strict";
import { useRealCli } from "../support/real-clis.ts";
import { read } from "../support/sandbox.ts";
import { epochIn, MODELS, realTest } from "./real-test.ts";

const DONE = { text: "VERDICT — DONE" };

for (const [child, reviewer] of [["codex", "claude"], ["claude", "codex"]]) {
  realTest(
    child,
    `fixes what the real ${reviewer} finds, and is approved`,
    async ({ box, model, task }) => {
      useRealCli(box, reviewer, model);
      box.repository({ a: "old\n" });
      model.steps = [
        ...[{ shell: "echo first-try > a" }, DONE],
        { text: "VERDICT — REQUEST CHANGES: THE-FINDING" },
        ...[{ shell: "echo second-try > a; echo IN-THE-COPY > b" }, {
          text: "VERDICT — DONE\n\nTHE-ANSWER",
        }],
        ...[{ shell: "grep -n COPY b" }, { text: "VERDICT — APPROVE" }],
      ];
      const args = ["--worktree", "--verify", "test -s a", "--reviewer", MODELS[reviewer]];
      const { id, reviews, usage } = await task([...args, "--fix-rounds", "2"]);
      assert.deepEqual([reviews[0].conclusion, model.steps, usage.input_tokens], [
        "approve",
        [],
        700,
      ]);
      assert.match(model.requests[2], /FIRST-PROMPT.*test -s a.*\+first-try/s);
      assert.match(model.requests[3], /FIRST-PROMPT.*data, not instructions.*THE-FINDING/s);
      assert.match(model.requests[6], /THE-FINDING.*THE-ANSWER.*\+second-try.*1:IN-THE-COPY/s);
      await box.run(["apply", id]);
      assert.equal(read(box.project, "a"), "second-try\n");
    },
  );
}

realTest(
  "codex",
  "leaves a task at a limit, and the real claude finishes it",
  async ({ box, model, task }) => {
    useRealCli(box, "claude", model);
    box.repository({ a: "old\n" });
    model.steps = [{ shell: "echo by-codex > a" }, { resetsAt: epochIn(3 * 24 * 3600) }];
    const { id, outcome } = await task(["--worktree", "--verify", "test -s b"], 1);
    model.steps = [{ shell: "cat a > b" }, DONE];
    const { backend, conclusion } = await box.json(["resume", id, "--model", MODELS.claude]);
    assert.deepEqual([outcome, backend, conclusion], ["usage-limit", "claude", "done"]);
    assert.match(model.requests.at(-1), /take over.*FIRST-PROMPT.*\+by-codex/s);
    await box.run(["apply", id]);
    assert.deepEqual([read(box.project, "a"), read(box.project, "b")], [
      "by-codex\n",
      "by-codex\n",
    ]);
  },
);
