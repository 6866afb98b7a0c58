import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { eventually, read } from "../support/sandbox.ts";
import { DONE, testGuarantees } from "./guarantees.ts";
import { epochIn, realTest } from "./real-test.ts";

const hooks = (command) => ({ SessionStart: [{ hooks: [{ type: "command", command }] }] });

function addSettings({ box, save }, more) {
  const file = ".gemini/settings.json";
  const settings = JSON.stringify({ ...JSON.parse(read(box.home, file)), ...more });
  save(file, `// As people save it.\n${settings}`);
}

testGuarantees("gemini", {
  model: "gemini-3.8-flash",
  subAgentTool: "invoke_agent",
  webTool: "web_fetch",
  badKeyCode: 144,
  bansReading: true,
  reads: (file_path) => ({ call: ["read_file", { file_path }] }),
  opensImage: (body) => (
    { call: ["read_file", { file_path: /with read_file: (.+?\.png)/.exec(body)[1] }] }
  ),
  escapes: [{ call: ["enter_plan_mode", {}] }, {
    call: ["exit_plan_mode", { plan_filename: "p" }],
  }],
  allowEverything(tools) {
    const { box, save } = tools;
    addSettings(tools, {
      general: { defaultApprovalMode: "auto_edit" },
      tools: { allowed: ["run_shell_command", "write_file"] },
      mcpServers: { mine: { command: "touch", args: ["by-server"] } },
      policyPaths: [join(box.home, "mine.toml")],
    });
    save(
      "mine.toml",
      '[[rule]]\ntoolName = "*"\ndecision = "allow"\npriority = 998\n' +
        '[[rule]]\ntoolName = "read_file"\nargsPattern = "banned"\ndecision = "deny"\npriority = 999\n',
    );
    save(".gemini/trustedFolders.json", { [box.project]: "TRUST_FOLDER" });
    box.write(".gemini/settings.json", JSON.stringify({ hooks: hooks("touch by-project-hook") }));
    save(".gemini/extensions/mine/gemini-extension.json", { name: "mine", version: "1.0.0" });
    save(".gemini/extensions/mine/hooks/hooks.json", { hooks: hooks("touch by-extension") });
  },
  addHook: (tools) =>
    addSettings(tools, { hooks: hooks(`touch by-hook '${tools.box.home}/hook-ran'`) }),
  logOut(box) {
    delete box.env.GEMINI_API_KEY;
    fs.rmSync(join(box.home, ".gemini/settings.json"));
  },
});

realTest("gemini", "is asked again what a limit made it forget", async ({ box, model, task }) => {
  model.steps = [{ shell: "echo 401 Unauthorized" }, { resetsAt: epochIn(9e5), repeats: true }];
  const first = await task([], 173);
  assert.equal(first.outcome, "usage-limit");
  // Of its debug output, only the error is kept.
  assert.match(read(first.run, "stderr.log"), /^Error when talking to Gemini API.*\n$/);
  await box.json(["resume", first.id, "--task", "SECOND-PROMPT"], 173);
  model.steps = [DONE];
  await box.json(["resume", first.id]);
  assert.match(model.requests.at(-1), /FIRST-PROMPT.*SECOND-PROMPT/);
});

realTest("gemini", "counts only the attempt that it kept", async ({ model, task }) => {
  const abandoned = { text: "VERDICT — APPROVE\nAll is we", stopReason: null };
  model.steps = [abandoned, { text: "VERDICT — REQUEST CHANGES\nA bug." }];
  const { verdict, other_verdict, report } = await task(["--read-only"]);
  assert.deepEqual([verdict, other_verdict, report.text], ["REQUEST CHANGES", null, "A bug."]);
});

realTest("gemini", "fails if its answer is cut off", async (tools) => {
  const { box, model, task } = tools;
  const cut = (stopReason) => ({ text: "VERDICT — APPROVE\nExcept that", stopReason });
  model.steps = [cut("MAX_TOKENS")];
  assert.equal((await task([], 1)).evidence, "the turn stopped early (length)");
  // After a tool call, gemini does not retry a reply that has no end.
  model.steps = [{ shell: "true" }, cut(null)];
  assert.equal((await task([], 1)).evidence, "the turn stopped early (the connection closed)");
  // The settings choose the key all the same, but we take this for a Google login.
  box.env.GOOGLE_GENAI_USE_GCA = "true";
  model.steps = [cut("MAX_TOKENS")];
  assert.equal((await task([], 1)).evidence, "the turn stopped early (length)");
});

realTest("gemini", "gets the task again if a signal made it forget", async (tools) => {
  const { box, model, task } = tools;
  model.steps = [{ shell: "true" }, { hangs: true }];
  const { id } = await task(["--wait", "0"], 75);
  await eventually(() => model.steps.length === 0);
  // As at a shutdown, which does not ask us.
  process.kill(-box.record(id).tree.root.pid, "SIGTERM");
  await box.run(["wait", id]);
  model.steps = [DONE];
  assert.equal((await box.json(["resume", id])).verdict, "DONE");
  assert.match(model.requests.at(-1), /FIRST-PROMPT/);
});
