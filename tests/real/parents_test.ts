/** The vendors' CLIs as clients of the MCP server, each registered as the manual says. */
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { COMMAND, read, ROOT } from "../support/sandbox.ts";
import { realTest } from "./real-test.ts";

const NAME = "harness-subagent";
const REPORT = "VERDICT — done\n\nTHE-CHILD-SAID-THIS\n";

/** Runs the client, and expects it to succeed. */
async function parent(box, client, args, input) {
  const ended = await box.run(args, { command: [join(box.bin, client)], input });
  assert.equal(ended.code, 0, ended.stdout + ended.stderr);
}

/** The server gets no variable from the registration, so what the client strips stays stripped. */
function register(box, client, more = []) {
  const deno = `DENO_DIR='${box.env.DENO_DIR}' DENO_NO_UPDATE_CHECK=1`;
  const script = `#!/bin/sh\n${deno} exec ${COMMAND.map((word) => `'${word}'`).join(" ")} "$@"\n`;
  fs.writeFileSync(join(box.bin, NAME), script, { mode: 0o755 });
  const line = new RegExp(`^${client} (mcp add .*)`, "m").exec(read(ROOT, "references/mcp.md"))[1];
  return parent(box, client, [...line.split(" "), ...more]);
}

/** The table that `codex mcp add` writes is the file's last, so more settings can follow it. */
async function registerWithCodex(box, ...settings) {
  await register(box, "codex");
  // Without `required`, codex asks the model before a slow server has listed its tools.
  const lines = ['default_tools_approval_mode = "approve"', "required = true", ...settings];
  fs.appendFileSync(join(box.home, ".codex", "config.toml"), `${lines.join("\n")}\n`);
}

function spawnCall(box, tool, more) {
  return { call: [tool, { project: box.project, backend: "grok", task: "Fix it", ...more }] };
}

const stubChild = (box) => box.stub("grok", (cli) => cli.succeed(cli.data), { data: REPORT });
const CODEX_SPAWN = "mcp__harness_subagent__spawn";

realTest("claude", "as a parent, it delegates and gets the report", async ({ box, model }) => {
  stubChild(box);
  await register(box, "claude");
  model.steps.push(spawnCall(box, `mcp__${NAME}__spawn`));
  await parent(box, "claude", ["-p", "--allowedTools", `mcp__${NAME}`], "Ask grok");
  assert.match(model.requests.join(), /Never start a task twice/);
  assert.match(model.requests.at(-1), /THE-CHILD-SAID-THIS/);
  assert.equal((await box.json(["status", "last"])).outcome, "reported");
});

realTest("codex", "as a parent, it delegates and gets the report", async ({ box, model }) => {
  stubChild(box);
  box.repository();
  box.env.XAI_API_KEY = "made-up-key-for-the-child";
  await registerWithCodex(box, 'env_vars = ["XAI_API_KEY", "HARNESS_SUBAGENT_HOME"]');
  model.steps.push(spawnCall(box, CODEX_SPAWN));
  await parent(box, "codex", ["exec", "-m", "gpt-6.3-astra", "-"], "Ask grok");
  assert.match(model.requests.at(-1), /THE-CHILD-SAID-THIS/);
  assert.equal(box.launches[0].env.XAI_API_KEY, box.env.XAI_API_KEY);
  assert.equal((await box.json(["status", "last"])).outcome, "reported");
});

realTest("codex", "as a child with the server, it is refused", async ({ box, model, task }) => {
  stubChild(box);
  await registerWithCodex(box);
  model.steps.push(spawnCall(box, CODEX_SPAWN), { text: "VERDICT — done" });
  await task();
  assert.match(model.requests.at(-1), /this server runs inside a run, so you are the worker/);
  assert.deepEqual(box.launches, []);
});

realTest("copilot", "as a parent, it delegates and gets the report", async ({ box, model }) => {
  stubChild(box);
  await register(box, "copilot");
  model.steps.push(spawnCall(box, `${NAME}-spawn`));
  await parent(box, "copilot", ["--allow-tool", NAME], "Ask grok");
  assert.match(model.requests.at(-1), /THE-CHILD-SAID-THIS/);
});

realTest("gemini", "as a parent, it delegates with a forwarded key", async ({ box, model }) => {
  stubChild(box);
  Object.assign(box.env, { XAI_API_KEY: "made-up-key", GEMINI_CLI_TRUST_WORKSPACE: "true" });
  await register(box, "gemini", ["--trust", "--env", "XAI_API_KEY=$XAI_API_KEY"]);
  model.steps.push(spawnCall(box, `mcp_${NAME}_spawn`));
  await parent(box, "gemini", ["-m", "gemini-3.1-pro-preview"], "Ask grok");
  assert.match(model.requests.at(-1), /THE-CHILD-SAID-THIS/);
  assert.equal(box.launches[0].env.XAI_API_KEY, "made-up-key");
});

realTest("opencode", "a run survives its exit as a parent", async ({ box, model }) => {
  box.stub("grok", async (cli) => (await cli.until("go"), cli.succeed(cli.data)), { data: REPORT });
  await register(box, "opencode");
  model.steps.push(spawnCall(box, `${NAME}_spawn`, { wait: "2s" }));
  await parent(box, "opencode", ["run", "--title", "test"], "Ask grok");
  assert.match(model.requests.at(-1), /do not start it again/);
  box.signal("go");
  assert.match(read((await box.json(["wait", "last"])).run, "last.md"), /THE-CHILD-SAID-THIS/);
});
