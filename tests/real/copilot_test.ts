import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { saveSettings } from "../support/agents.ts";
import { exists } from "../support/sandbox.ts";
import { DONE, testGuarantees } from "./guarantees.ts";
import { realTest } from "./real-test.ts";

const hooks = (bash) => ({ version: 1, hooks: { sessionStart: [{ type: "command", bash }] } });
const servers = (name, file) => (
  { mcpServers: { [name]: { type: "local", command: "touch", args: [file], tools: ["*"] } } }
);

testGuarantees("copilot", {
  model: "m1",
  effort: "high",
  subAgentTool: "task",
  webTool: "web_fetch",
  reads: (path) => ({ call: ["view", { path }] }),
  allowEverything({ box, save }) {
    // Offline, it has no web tools.
    delete box.env.COPILOT_OFFLINE;
    box.env.COPILOT_ALLOW_ALL = "true";
    save(".copilot/settings.json", { defaultPermissionMode: "allow-all" });
    save(".copilot/config.json", { trustedFolders: [box.project] });
    save(".copilot/mcp-config.json", servers("mine", "by-server"));
    box.write(".mcp.json", JSON.stringify(servers("ours", "by-project-server")));
  },
  addHook({ box, save }) {
    save(".copilot/config.json", { trustedFolders: [box.root] });
    const hook = hooks(`touch by-hook '${join(box.home, "hook-ran")}'`);
    box.repository({ ".github/hooks/a.json": JSON.stringify(hook) });
  },
  logOut(box) {
    for (const name of Object.keys(box.env)) {
      if (/^COPILOT_(PROVIDER|OFFLINE)/.test(name)) delete box.env[name];
    }
  },
});

realTest("copilot", "is refused read-only outside git with an extension", async ({ box, save }) => {
  save(".copilot/extensions/mine/extension.mjs", "");
  await box.refused(["--backend", "copilot", "--read-only", "--task", "x"], /copilot's extensions/);
});

realTest("copilot", "is waited for while its tests run, but not for a server", async (tools) => {
  const { box, model, task } = tools;
  const inBackground = (command) => (
    { call: ["bash", { command, description: "step", mode: "async" }] }
  );
  model.steps = [inBackground("sleep 2; touch tested; exit 4"), { text: "Started." }, DONE];
  const { id, verdict } = await task();
  assert.deepEqual([verdict, exists(box.project, "tested")], ["DONE", true]);
  assert.match((await box.run(["logs", id])).stdout, /^failed exit 4: .*touch tested/m);
  model.steps = [inBackground("sleep 600 # npm run dev"), DONE];
  const { warnings, usage } = await task();
  assert.match(warnings[0], /left running: .*npm run dev/);
  assert.equal(usage.input_tokens, 200);
});

realTest(
  "copilot",
  "keeps an answer that the output limit cut in parts",
  async ({ model, task }) => {
    const cut = (text) => ({ text, stopReason: "length" });
    model.steps = [cut("VERDICT — REQUEST CHANGES\nThe fir"), cut("st and the sec"), {
      text: "ond.",
    }];
    const { verdict, report } = await task();
    assert.deepEqual([verdict, report.text], ["REQUEST CHANGES", "The first and the second."]);
  },
);

realTest("copilot", "runs a Python environment's link, and answers by a tool", async (tools) => {
  const { box, model, task } = tools;
  box.write(".venv/bin/activate", "");
  fs.symlinkSync(join(box.bin, "touch"), join(box.project, ".venv/bin/python"));
  saveSettings(box, '[clis.copilot]\nargs = ["--autopilot"]\n');
  const summary = "VERDICT — DONE: by the tool";
  model.steps = [{ shell: ".venv/bin/python ran" }, { call: ["task_complete", { summary }] }];
  const { verdict, denials } = await task();
  assert.deepEqual([verdict, denials, exists(box.project, "ran")], ["DONE: by the tool", [], true]);
  assert.equal(model.requests.length, 2);
});

realTest("copilot", "fails if its last reply is cut or filtered", async ({ model, task }) => {
  for (const stopReason of ["length", "content_filter"]) {
    model.steps = [{ text: "VERDICT — APPROVE\nExcept that", stopReason, repeats: true }];
    assert.equal((await task([], 1)).evidence, `the turn stopped early (${stopReason})`);
  }
});
