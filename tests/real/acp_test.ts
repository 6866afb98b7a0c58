/** The vendors' own CLIs as ACP agents. One resumes with `session/resume`, the other by loading. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { addAgent } from "../support/agents.ts";
import { eventually, exists, isAlive, read, readIfThere } from "../support/sandbox.ts";
import { realTest } from "./real-test.ts";

const AGENTS = {
  grok: { command: ["grok", "agent", "--no-leader", "stdio"], model: "grok-4.6" },
  copilot: { command: ["copilot", "--acp"], model: "m2" },
};

for (const [name, { command, model: asked }] of Object.entries(AGENTS)) {
  realTest(name, "an edit, a cancel and a resume through ACP", async ({ box, model }) => {
    addAgent(box, "agent", command);
    model.steps = [
      { write: [join(box.project, "new.txt"), "hello\n"] },
      { shell: "echo $$ > pid; exec sleep 100" },
    ];
    const args = ["--backend", "agent", "--model", asked, "--task", "FIRST-PROMPT", "--wait", "0"];
    await box.json(args, 75);
    const pid = await eventually(() => Number(readIfThere(box.project, "pid")));
    assert.match((await box.run(["cancel", "last"])).stdout, /^cancelled/);
    assert.deepEqual([read(box.project, "new.txt"), await isAlive(pid)], ["hello\n", false]);

    model.steps = [{ shell: "touch resumed" }, { text: "VERDICT — done" }];
    const result = await box.json(["resume", "last", "--task", "SECOND-PROMPT"]);
    assert.deepEqual([result.verdict, result.warnings], ["done", []]);
    assert.ok(exists(box.project, "resumed"));
    assert.match(model.requests.at(-1), /FIRST-PROMPT.*new\.txt.*SECOND-PROMPT/s);
    assert.equal(JSON.parse(model.requests.at(-1)).model, asked);
    const { input_tokens, cached_input_tokens, output_tokens } = result.usage;
    assert.deepEqual([input_tokens, cached_input_tokens, output_tokens], [200, 60, 40]);
  });
}

const REFUSING = { copilot: ["copilot", "--acp"], qwen: ["qwen", "--acp"] };
for (const [name, command] of Object.entries(REFUSING)) {
  realTest(name, "finishes a review through ACP after a refused command", async (tools) => {
    const { box, model } = tools;
    addAgent(box, "agent", command);
    box.repository({ source: "old\n" });
    box.write("source", "new\n");
    const line = "git diff > out.txt";
    const step = name === "qwen"
      ? { call: ["run_shell_command", { command: line }] }
      : { shell: line };
    model.steps = [step, { text: "VERDICT — APPROVE" }];
    const { verdict, denials } = await box.task("agent", ["--review", "HEAD"]);
    assert.deepEqual([verdict, denials.length], ["APPROVE", 1]);
    assert.match(model.requests.at(-1), /That request was refused/);
  });
}

const RETRYING = {
  qwen: ["qwen", "--acp"],
  gemini: ["gemini", "--acp", "--skip-trust", "--model", "gemini-3.8-flash"],
};
for (const [name, command] of Object.entries(RETRYING)) {
  realTest(name, "counts only its last attempt through ACP", async ({ box, model }) => {
    addAgent(box, "agent", command);
    const abandoned = { text: "VERDICT — APPROVE\nAll is we", stopReason: null };
    model.steps = [abandoned, { text: "VERDICT — REQUEST CHANGES\nA bug." }];
    const { verdict, report } = await box.task("agent");
    assert.deepEqual([verdict, report.text], ["REQUEST CHANGES", "A bug."]);
  });
}
