/** How the real CLIs end a turn, and what they make of the user's settings. */
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { exists, read } from "../support/sandbox.ts";
import { epochIn, MODELS, realTest } from "./real-test.ts";

const inBackground = (command, description) => (
  { call: ["Bash", { command, description, run_in_background: true }] }
);

realTest("claude", "is waited for while its tests run, and both results count", async (tools) => {
  tools.model.steps = [
    inBackground("sleep 13", "Run the tests"),
    { text: "VERDICT — fixed; the tests are still running" },
    { text: "VERDICT — FAILED" },
  ];
  const { verdict, usage, warnings, cli_exit_code } = await tools.task();
  assert.deepEqual([verdict, warnings, cli_exit_code], ["FAILED", [], 0]);
  assert.deepEqual([usage.input_tokens, usage.output_tokens, usage.cost_usd], [300, 60, 0.002058]);
});

realTest("claude", "is not held by a dev server, and answers a slow resume", async (tools) => {
  const { box, model, task } = tools;
  model.steps = [inBackground("sleep 300", "Start the dev server"), { text: "VERDICT — DONE" }];
  const { id, warnings } = await task();
  assert.match(warnings[0], /left running: Start the dev server/);
  model.steps = [{ text: "VERDICT — slow", delayMs: 12_000 }];
  assert.equal((await box.json(["resume", id])).verdict, "slow");
});

realTest("claude", "is not held by a server of any name that it has used", async (tools) => {
  tools.model.steps = [
    inBackground("sleep 300", "Launch the shop"),
    { text: "VERDICT — DONE\nSee http://localhost:3000." },
  ];
  assert.match((await tools.task()).warnings[0], /left running: Launch the shop/);
});

realTest("claude", "has both parts of an answer that the output limit cut", async (tools) => {
  tools.model.steps = [{ text: "VERDICT — reject\nA ra", stopReason: "max_tokens" }, {
    text: "ce.",
  }];
  assert.equal(read((await tools.task()).run, "last.md"), "VERDICT — reject\nA race.");
});

realTest("claude", "waits out a five-hour limit that comes with a spent cap", async (tools) => {
  const headers = {
    "anthropic-ratelimit-unified-overage-status": "rejected",
    "anthropic-ratelimit-unified-overage-disabled-reason": "org_level_disabled_until",
  };
  tools.model.steps = [{ resetsAt: epochIn(3600), headers }];
  const { id } = await tools.task(["--wait", "0"], 75);
  const result = await tools.box.json(["wait", id, "--wait", "8s"], 75);
  assert.equal(result.outcome, "waiting");
  assert.match(result.evidence, /monthly spend limit/);
});

realTest("claude", "goes on with acceptEdits where auto mode is off", async (tools) => {
  const { box, model, task, save } = tools;
  save(".claude/settings.json", { permissions: { disableAutoMode: "disable" } });
  const write = { write: [join(box.project, "edited"), "x"], repeats: true };
  const step = () => exists(box.project, "edited") ? { text: "VERDICT — DONE" } : write;
  model.steps = [step];
  const { warnings, verdict } = await task();
  assert.deepEqual([verdict, warnings.length], ["DONE", 1]);
  assert.match(warnings[0], /auto mode is off.*acceptEdits/);
  assert.match(model.requests.at(-1), /FIRST-PROMPT/);
});

realTest(
  "claude",
  "takes --effort over the user's default, and else the default",
  async (tools) => {
    const { box, model, task, save } = tools;
    const effortOf = async (args) => {
      model.steps = [{ text: "VERDICT — ok" }];
      await task(args);
      return JSON.parse(model.requests.at(-1)).output_config.effort;
    };
    box.env.CLAUDE_CODE_EFFORT_LEVEL = "low";
    assert.deepEqual([await effortOf([]), await effortOf(["--effort", "high"])], ["low", "high"]);
    save(".claude/settings.json", { env: { CLAUDE_CODE_EFFORT_LEVEL: "max" } });
    assert.equal(await effortOf(["--effort", "high"]), "high");
  },
);

realTest(
  "claude",
  "uses the user's pin for a family name, but not for a version",
  async (tools) => {
    const { box, model, task, save } = tools;
    const sent = () => JSON.parse(model.requests.at(-1)).model;
    model.steps = [{ text: "VERDICT — ok", repeats: true }];
    box.env.ANTHROPIC_DEFAULT_OPUS_MODEL = "us.anthropic.claude-opus-5-v1:0";
    const pinned = await task();
    assert.deepEqual([sent(), pinned.model, pinned.warnings], [
      box.env.ANTHROPIC_DEFAULT_OPUS_MODEL,
      box.env.ANTHROPIC_DEFAULT_OPUS_MODEL,
      [],
    ]);
    const run = box.folder("next");
    for (const name of ["session-id", "session.json"]) {
      fs.copyFileSync(join(pinned.run, name), join(run, name));
    }
    await task(["--run", run, "--resume-id", pinned.session_id]);
    assert.equal(sent(), pinned.model);
    save(".claude/settings.json", { env: { ANTHROPIC_DEFAULT_OPUS_MODEL: "claude-opus-5" } });
    await task();
    assert.equal(sent(), "claude-opus-5");
    box.repository({ "sub/a": "1" });
    for (
      const [file, id, project] of [["settings", "claude-opus-4-8", "."], [
        "settings.local",
        "claude-opus-4-7",
        "sub",
      ]]
    ) {
      box.write(
        `.claude/${file}.json`,
        JSON.stringify({ env: { ANTHROPIC_DEFAULT_OPUS_MODEL: id } }),
      );
      await task(["--project", project]);
      assert.equal(sent(), id);
    }
    await box.json(["--model", "Opus 5.5", "--task", "x"]);
    assert.equal(sent(), "claude-opus-5-5");
  },
);

realTest(
  "claude",
  "is logged in under a Claude Desktop parent",
  async ({ box, model, task, save }) => {
    const claudeAiOauth = {
      accessToken: box.env.CLAUDE_CODE_OAUTH_TOKEN,
      expiresAt: epochIn(86_400) * 1000,
      scopes: ["user:inference"],
    };
    save(".claude/.credentials.json", { claudeAiOauth });
    delete box.env.CLAUDE_CODE_OAUTH_TOKEN;
    Object.assign(box.env, {
      CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST: "1",
      CLAUDE_CODE_SDK_HAS_HOST_AUTH_REFRESH: "1",
      CLAUDE_CODE_HOST_AUTH_ENV_VAR: "ANTHROPIC_AUTH_TOKEN",
    });
    model.steps = [{ text: "VERDICT — ok" }];
    assert.equal((await task()).verdict, "ok");
  },
);

realTest("claude", "names the model that answered in place of ours", async (tools) => {
  tools.save(".claude/settings.json", { availableModels: ["sonnet"] });
  tools.model.steps = [{ text: "VERDICT — ok" }];
  const { answered_by, warnings } = await tools.task();
  assert.deepEqual([answered_by, warnings], ["claude-sonnet-5-6", [
    "claude-sonnet-5-6 answered, not claude-opus-5-6",
  ]]);
});

realTest("codex", "keeps a review above a closing remark, and names a rerouting", async (tools) => {
  const headers = { "openai-model": "gpt-6-luna" };
  tools.model.steps = [{ text: "VERDICT — reject\nA race.", more: ["Nothing to add."], headers }];
  const { run, answered_by, warnings } = await tools.task();
  assert.equal(read(run, "last.md"), "VERDICT — reject\nA race.\n\nNothing to add.");
  assert.deepEqual([answered_by, warnings], ["gpt-6-luna", [
    "gpt-6-luna answered, not gpt-6.3-astra",
  ]]);
});

realTest("grok", "gives its own sentence after a dropped stream", async ({ model, task }) => {
  model.steps = [{ text: "Half", dropped: true, repeats: true }];
  assert.match((await task([], 1)).evidence, /^API error .*No ResponseCompleted.* API$/);
});

realTest("grok", "is not held by a dev server, and has no workflows", async ({ model, task }) => {
  const server = { command: "sleep 300", description: "server", background: true };
  model.steps = [{ call: ["run_terminal_command", server] }, { text: "VERDICT — DONE" }];
  assert.equal((await task()).cli_exit_code, 0);
  assert.doesNotMatch(model.requests[0], /"name":"workflow"/);
});

for (const name of Object.keys(MODELS)) {
  realTest(name, "has a failed command marked in logs", async ({ box, model, task }) => {
    model.steps = [{ shell: "ls ." }, { shell: "ls missing" }, { text: "VERDICT — all is well" }];
    const { stdout } = await box.run(["logs", (await task()).id]);
    assert.match(stdout.match(/^failed.*/gm).join("\n"), /^failed +exit 2: .*ls missing'?$/);
  });
}
