import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { eventually, read, readIfThere } from "../support/sandbox.ts";
import { DONE, testGuarantees } from "./guarantees.ts";
import { realTest } from "./real-test.ts";

const writing = (...paths) =>
  `import fs from "node:fs";\n${
    JSON.stringify(paths)
  }.forEach((path) => fs.writeFileSync(path, ""));\n`;
const server = (file) => ({ type: "local", command: ["touch", file] });

testGuarantees("opencode", {
  model: "mock/m1",
  effort: "high",
  subAgentTool: "task",
  webTool: "webfetch",
  unknownId: "ses_00000000000000000000000000",
  bansReading: true,
  reads: (filePath) => ({ call: ["read", { filePath }] }),
  allowEverything({ box, save }) {
    const permission = { "*": "allow", bash: "allow", edit: "allow", read: { "*banned": "deny" } };
    save(".config/opencode/opencode.json", { permission, mcp: { mine: server("by-server") } });
    const agent = { "harness-subagent": { permission } };
    const mcp = { ours: server("by-project-server") };
    box.write("opencode.json", JSON.stringify({ permission, agent, mcp }));
    const inherited = { permission, mcp: { inherited: server("by-inherited-server") } };
    box.env.OPENCODE_CONFIG_CONTENT = JSON.stringify(inherited);
  },
  addHook: ({ box, save }) =>
    save(".config/opencode/plugins/mine.js", writing("by-hook", join(box.home, "hook-ran"))),
  logOut: (box) => delete box.env.OPENCODE_CONFIG,
});

realTest("opencode", "says why a model is unknown, and that an answer was cut", async (tools) => {
  const { box, model, task } = tools;
  const unknown = await box.task("opencode", ["--model", "nobody/m1"], 1);
  assert.match(unknown.evidence, /Model not found: nobody\/m1/);
  model.steps = [{ ...DONE, stopReason: "length" }];
  assert.equal((await task([], 1)).evidence, "the turn stopped early (length)");
});

realTest("opencode", "leaves nothing in .git when it only reads", async ({ box, model, task }) => {
  box.repository({ source: "old\n" });
  const linked = join(box.home, "linked");
  box.git("worktree", "add", "-q", "--detach", linked);
  const names = () => fs.readdirSync(join(box.project, ".git")).sort();
  const before = names();
  model.steps = [DONE];
  await task(["--read-only", "--project", linked]);
  assert.deepEqual(names(), before);
});

realTest("opencode", "leaves the summary of a long session out of the answer", async (tools) => {
  const { model, task } = tools;
  const summary = { text: `THE-SUMMARY ${"of the session ".repeat(40)}` };
  model.steps = [{ shell: "true", inputTokens: 199_000 }, summary, DONE];
  const { run } = await task();
  assert.equal(read(run, "last.md").trim(), DONE.text);
});

realTest("opencode", "is launched again while another creates its database", async (tools) => {
  const { box, model, task } = tools;
  const folder = box.folder("home", ".local", "share", "opencode");
  const database = new DatabaseSync(join(folder, "opencode.db"));
  database.exec("BEGIN EXCLUSIVE");
  model.steps = [DONE];
  const { id, run } = await task(["--wait", "0"], 75);
  await eventually(() => readIfThere(run, "stderr.log").includes("database is locked"));
  database.close();
  assert.equal((await box.json(["wait", id])).verdict, "DONE");
});
