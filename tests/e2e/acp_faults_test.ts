/** ACP agents that misbehave, and settings that are wrong. */
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { addAgent, promptsOf, requestsOf, saveSettings, stubAgent } from "../support/agents.ts";
import { eventually, read } from "../support/sandbox.ts";
import { inParallel, NEEDS, test } from "../support/test.ts";

const TASK = ["--backend", "bot", "--task", "x"];

test("a turn that fails is a failure, however the agent dresses it", async (box) => {
  const cases = [
    ["auth", /Authentication required/, () => {
      throw { code: -32000, message: "Authentication required" };
    }],
    ["usage-limit", /Slow down/, () => {
      throw { code: 429, message: "Slow down" };
    }],
    ["failed", /Internal error: disk full/, () => {
      throw { code: -32603, message: "Internal error", data: "disk full" };
    }],
    ["auth", /^Error: .*401/, (agent) => {
      agent.say("Info: Retrying");
      agent.say("Error: Authentication failed (HTTP 401).");
    }],
    ["failed", /^Error: no model/, (agent) => {
      agent.write(/write your report to (.+?\.md) \(/.exec(agent.prompt)[1], "VERDICT — done");
      agent.say("So far so good.");
      agent.say("Error: no model");
    }],
    [
      "failed",
      /max_tokens/,
      (agent) => (agent.say("VERDICT — done"), { stopReason: "max_tokens" }),
    ],
    ["failed", /exited with code 0/, (agent) => (agent.say("VERDICT — done"), agent.exit(0))],
  ];
  for (const [outcome, evidence, script] of cases) {
    stubAgent(box, script);
    const result = await box.task("bot", [], 1);
    assert.equal(result.outcome, outcome, result.evidence);
    assert.match(result.evidence, evidence);
  }
  stubAgent(box, (agent) => agent.say("Error: x is null, said the log.\nVERDICT — fixed"));
  assert.equal((await box.task("bot")).verdict, "fixed");
});

test("a model or an effort that cannot be set fails before the prompt", async (box) => {
  const evidence = async (...args) => (await box.task("bot", args, 1)).evidence;
  stubAgent(box);
  assert.match(await evidence("--model", "huge"), /model "huge" \(it offers small, v\/big\)/);
  assert.match(await evidence("--effort", "max"), /effort "max" \(it offers low, high\)/);
  stubAgent(box, undefined, { handlers: { "session/new": () => ({ sessionId: "s" }) } });
  assert.match(await evidence("--model", "huge"), /model "huge": Method not found/);
  assert.match(await evidence("--effort", "max"), /no choice of effort/);
  assert.deepEqual(promptsOf(box), []);
});

test("a session that cannot be resumed is never started afresh", async (box) => {
  stubAgent(box);
  const { id } = await box.task("bot");
  const forget = () => {
    throw { code: -32002, message: "Resource not found" };
  };
  stubAgent(box, undefined, { handlers: { "session/resume": forget } });
  assert.match((await box.json(["resume", id], 1)).evidence, /cannot resume.*not found/);
  stubAgent(box, undefined, { data: { can: {} } });
  assert.match((await box.json(["resume", id], 1)).evidence, /no longer offers to resume/);
  assert.equal(promptsOf(box).length, 1);

  const once = await box.task("bot", ["--verify", "exit 1", "--fix-rounds", "2"], 1);
  assert.match(once.warnings.join(), /cannot resume a session/);
  await box.refused(["resume", once.id], /the agent opened none that it can resume/);
  assert.equal(promptsOf(box).length, 2);
});

test("an agent that exits, babbles or never answers fails clearly, and leaves no process", () =>
  inParallel([
    {
      initialize: (agent) => (console.error("unknown flag --acp"), agent.exit(3)),
      evidence: /exited with code 3\nunknown flag --acp\ncheck that its command/,
    },
    {
      initialize: (agent) => {
        console.log('Welcome!\n{"type":"init"}');
        console.error("Accept the terms?");
        return agent.hang();
      },
      evidence: /no reply\nAccept the terms\?\nit printed: Welcome!/,
    },
    { initialize: () => ({ protocolVersion: 9 }), evidence: /speaks ACP 9, and 1 is needed/ },
    { initialize: (agent) => agent.hang(), args: ["--idle-timeout", "3s"], code: 124 },
    { script: (agent) => (agent.ignoreTerm(), agent.hang()), args: ["--timeout", "8s"], code: 124 },
  ], async (box, { initialize, script, args = [], code = 1, evidence = /./ }) => {
    const handlers = initialize ? { initialize } : {};
    stubAgent(box, script, { handlers, data: { outlivesInput: true } });
    assert.match((await box.task("bot", args, code)).evidence, evidence);
    assert.deepEqual(box.survivors(), []);
  }));

test("a supervisor that is killed outright takes its agent with it", async (box) => {
  stubAgent(box, (agent) => (agent.signal("working"), agent.hang()));
  const { child, id } = box.start(TASK);
  await box.until("working");
  child.kill("SIGKILL");
  const run = await id();
  saveSettings(box, "");
  await eventually(() => box.survivors().length === 0);
  const { outcome, session_id } = await box.json(["wait", run], 143);
  assert.deepEqual([outcome, session_id], [
    "cancelled",
    requestsOf(box, "session/prompt")[0].sessionId,
  ]);
}, NEEDS.posix);

test("an agent whose command is missing, or speaks no ACP, is named with the fix", async (box) => {
  addAgent(box, "bot", ["no-such-agent", "--acp"]);
  const { code, stderr } = await box.run(TASK);
  assert.equal(code, 127);
  assert.match(stderr, /no-such-agent is not installed/);
  stubAgent(box, undefined, { handlers: { initialize: (agent) => agent.exit(3) } });
  const [row] = await box.json(["health", "bot"], 1);
  assert.match(`${row.state} ${row.fix}`, /^broken check \[agents\.bot\].* exited 3/);
});

test("a fault in an agent's settings is refused with its line", async (box) => {
  const cases = [
    ['[agents.Claude-Code]\ncommand = ["x"]', /line 1: .* names the built-in CLI claude/],
    ['[agents.a-b]\ncommand = ["x"]\n[agents.A_B]\ncommand = ["x"]', /line 3: .* the agent a-b/],
    ['[agents."../x"]\ncommand = ["x"]', /line 1: .* cannot name an agent/],
    ["[agents.bot]", /line 1: an agent needs its command/],
    ['[agents.bot]\ncommand = "qwen --acp"', /line 2: .* list of words/],
    ['[agents.bot]\ncommand = ["qwen --acp"]', /line 2: .* list of words/],
    ['[agents.bot]\ncommand = ["./agent"]', /line 2: .* relative path/],
    ['[agents.bot]\ncomand = ["x"]', /line 2: unknown key "comand": did you mean command/],
  ];
  for (const [settings, message] of cases) {
    saveSettings(box, settings);
    await box.refused(TASK, message);
  }
  stubAgent(box);
  await box.refused(["--backend", "bott", "--task", "x"], /did you mean bot/);
  await box.refused([...TASK, "--web"], /not bot/);
});

test("an answer is whole, however the agent sends it", () =>
  inParallel([
    (agent) => agent.say("Info: three files changed.\nVERDICT — not done"),
    (agent) =>
      ["Info: ", "three files changed.\n", "VERDICT — not done"].forEach((p) => agent.say(p)),
    // The end comes after the reply to the prompt.
    (agent) => {
      agent.say("Info: three files changed.\nVERDICT — not");
      agent.sleep(50).then(() => agent.say(" done"));
    },
    // A terminal's title, with no line break after it.
    (agent) => {
      Deno.stdout.writeSync(new TextEncoder().encode("\x1b]0;bot: at work (shop)\x07\x1b[?25l"));
      agent.say("Info: three files changed.\nVERDICT — not done");
    },
  ], async (box, script) => {
    stubAgent(box, script);
    const { verdict, run } = await box.task("bot");
    assert.equal(verdict, "not done");
    assert.match(read(run, "last.md"), /Info: three files changed/);
  }));

test("what session/resume replays late is no answer to the new prompt", async (box) => {
  const replayLate = (agent) => (agent.sleep(100).then(() => agent.say("VERDICT — old")), {});
  const scripts = [(agent) => agent.say("VERDICT — old"), (agent) => agent.sleep(500)];
  const data = { sessionId: "one" };
  stubAgent(box, scripts, { data, handlers: { "session/resume": replayLate } });
  await box.task("bot");
  assert.equal((await box.json(["resume", "last"], 1)).outcome, "no-verdict");
});

test("an error after a sentence that only mentions the verdict fails the turn", async (box) => {
  stubAgent(box, (agent) => {
    agent.write(/write your report to (.+?\.md) \(/.exec(agent.prompt)[1], "VERDICT — done");
    agent.say("I have drafted the report with its VERDICT line, and will now run the tests.");
    agent.say("Error: Authentication failed (HTTP 401).");
  });
  assert.equal((await box.task("bot", [], 1)).outcome, "auth");
});

test("a message for an agent with only one turn is not said to go with a resume", async (box) => {
  stubAgent(
    box,
    async (agent) => (await agent.say("On it."), agent.signal("working"), agent.hang()),
    { data: { can: {} } },
  );
  const { id } = await box.task("bot", ["--wait", "0"], 75);
  await box.until("working");
  const told = box.run(["tell", id, "THE-MESSAGE"]);
  await eventually(() => fs.readdirSync(join(box.state, "records", id, "inbox")).length > 0);
  await box.run(["cancel", id]);
  assert.match((await told).stderr, /not delivered.*no session, so start a new task/);
  assert.match((await box.run(["wait", id])).stdout, /^not delivered: THE-MESSAGE$/m);
});

test("health finds an agent's reply behind other output", async (box) => {
  const initialize = () => {
    console.log("loading\n".repeat(50_000));
    Deno.stdout.writeSync(new TextEncoder().encode("\x1b]0;bot\x07"));
    return { protocolVersion: 1, agentInfo: { version: "7.8.9" } };
  };
  stubAgent(box, undefined, { handlers: { initialize } });
  assert.equal((await box.json(["health", "bot"]))[0].version, "7.8.9");
});
