/** What the result and the logs say of a child's answer, and what we ask of each CLI beforehand. */
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { read } from "../support/sandbox.ts";
import { NEEDS, test } from "../support/test.ts";

test("two conclusions that disagree are both in the result and the summary", async (box) => {
  box.stub("codex", (cli) => {
    cli.init();
    cli.report("Ran them.\n\n## Verdict\n\nall tests pass\n");
    cli.finish("VERDICT — FAILED");
  });
  const { id, run, verdict, other_verdict } = await box.task("codex");
  assert.deepEqual([verdict, other_verdict], ["all tests pass", "FAILED"]);
  assert.match(read(run, "last.md"), /^VERDICT — all tests pass\n\nRan them.[^]*VERDICT — FAILED/);
  assert.match((await box.run(["wait", id])).stdout, /all tests pass[^]*also concluded: FAILED/);
});

test("logs shows a failure that is only on stderr, and cursor's failed command", async (box) => {
  box.stub("cursor", (cli) => {
    const call = { args: { command: "npm test" }, result: { failure: { exitCode: 3 } } };
    cli.emit({ type: "tool_call", subtype: "completed", tool_call: { shellToolCall: call } });
    cli.fail("Cannot use this model");
  });
  const { stdout } = await box.run(["logs", (await box.task("cursor", [], 1)).id]);
  assert.equal(stdout, "failed exit 3: shell npm test\nstderr Cannot use this model\n");
});

test("a CLI that someone else's signal ends has failed, and was not cancelled", async (box) => {
  box.stub("codex", async (cli) => (cli.init(), Deno.kill(Deno.pid, "SIGTERM"), await cli.hang()));
  const { outcome, cli_exit_code } = await box.task("codex", [], 1);
  assert.deepEqual([outcome, cli_exit_code], ["failed", 143]);
}, NEEDS.posix);

test("a missing CLI leaves its answer in --run, which can be used again", async (box) => {
  const run = join(box.root, "run");
  const { code } = await box.run(["--model", "Astra", "--task", "x", "--run", run]);
  assert.deepEqual([code, read(run, "capture-status.txt")], [127, "no-verdict\n"]);
  assert.match(read(run, "last.md"), /^VERDICT — BLOCKED: codex is not installed/);
  assert.equal((await box.run(["--model", "Astra", "--task", "x", "--run", run])).code, 127);
  box.stub("codex", (cli) => {
    cli.init();
    cli.finish(
      `VERDICT — ${[...Deno.readDirSync(cli.data)].some(({ name }) => name === "last.md")}`,
    );
  }, { data: run });
  assert.equal((await box.task("codex", ["--run", run])).verdict, "false");
});

test("the empty folders of claude's sandbox are removed, and the user's own stay", async (box) => {
  box.stub("claude", (cli) => {
    cli.init();
    Deno.mkdirSync(".claude/.cc-writes", { recursive: true });
    cli.finish("VERDICT — ok");
  });
  await box.task("claude", ["--read-only"]);
  assert.deepEqual(fs.readdirSync(box.project), []);
  fs.mkdirSync(join(box.project, ".claude"));
  await box.task("claude");
  assert.deepEqual(fs.readdirSync(box.project, { recursive: true }), [".claude"]);
});

test("claude has no read-only shell where an administrator's policy displaces ours", async (box) => {
  const ours = { allowManagedPermissionRulesOnly: true };
  const policies = [
    [ours, "Bash,Read,Glob,Grep"],
    [{ permissions: { deny: ["WebFetch"] } }, "Read,Glob,Grep"],
    [{ ...ours, permissions: { allow: ["Bash"] } }, "Read,Glob,Grep"],
  ];
  for (const [settings, tools] of policies) {
    const response = { effective: settings, sources: [{ source: "policySettings", settings }] };
    const out = JSON.stringify({ response: { response } });
    box.stub("claude", undefined, { replies: { "-p --input-format stream-json": { out } } });
    await box.task("claude", ["--read-only"]);
    assert.equal(box.launches.at(-1).flags["--tools"], tools);
  }
});

test(
  "servers that cannot be listed mean a throwaway copy or, outside git, a refusal",
  async (box) => {
    box.stub("codex", undefined, { replies: { "mcp list --json": { code: 1 } } });
    const { code, stderr } = await box.run(["--backend", "codex", "--task", "x", "--read-only"]);
    assert.deepEqual([code, box.launches], [2, []]);
    assert.match(stderr, /cannot turn off codex's MCP.*git init/);
    box.repository({ a: "1" });
    assert.deepEqual((await box.task("codex", ["--read-only"])).warnings, []);
    assert.notEqual(box.launches.at(-1).cwd, box.project);
  },
  NEEDS.git,
);

test("grok and muse are told of the project's instructions, which they do not load", async (box) => {
  box.write("AGENTS.md", "Use tabs.");
  for (const [name, isTold] of [["grok", true], ["muse", true], ["codex", false]]) {
    box.stub(name);
    await box.task(name);
    assert.equal(box.launches.at(-1).prompt.includes("AGENTS.md"), isTold, name);
  }
});

test("cursor takes the effort extra-high", async (box) => {
  box.stub("cursor", undefined, { replies: { models: { out: "gpt-5.5-extra-high - GPT\n" } } });
  await box.task("cursor", ["--model", "gpt-5.5", "--effort", "extra-high"]);
  assert.equal(box.launches[0].flags["--model"], "gpt-5.5-extra-high");
});

test("health names the version that an old codex lacks", async (box) => {
  for (const [version, code] of [["0.99.0", 1], ["0.146.2", 1], ["0.147.0", 0]]) {
    const replies = { "--version": { out: `codex-cli ${version}\n` }, "login status": {} };
    box.stub("codex", undefined, { replies });
    const [{ fix }] = await box.json(["health", "codex"], code);
    assert.equal(fix, code ? "update codex: version 0.147.0 or later is needed" : null);
  }
});

test("codex is logged in with any provider that needs no OpenAI login", async (box) => {
  box.stub("codex", undefined, { replies: { "login status": { code: 1 } } });
  const settings = [
    ['model_provider = "ollama"', 0],
    ['\ufeffmodel_provider = "lmstudio" # local\r\n', 0],
    ["model_provider = 'amazon-bedrock'", 0],
    ['model_provider = "x"\nmodel_providers = { x = { env_key = "PATH" } }', 0],
    ['model_provider = "x"\nmodel_providers.x.env_key = "UNSET"', 1],
    ['model_provider = "openai"', 1],
  ];
  for (const [text, code] of settings) {
    fs.writeFileSync(join(box.folder("home", ".codex"), "config.toml"), text);
    const [{ login }] = await box.json(["health", "codex"], code);
    assert.equal(login, code ? "not-logged-in" : "logged-in", text);
  }
});
