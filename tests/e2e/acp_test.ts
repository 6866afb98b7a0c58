/** An ACP agent as a backend, when it behaves. */
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { promptsOf, requestsOf, saveSettings, stubAgent } from "../support/agents.ts";
import { eventually, exists, read } from "../support/sandbox.ts";
import { NEEDS, test } from "../support/test.ts";

const workUntilCancelled = (agent) => {
  agent.update("tool_call", { toolCallId: "1", kind: "execute", rawInput: { command: "make" } });
  agent.signal("working");
  return agent.cancelled;
};
const succeed = (agent) => agent.say("VERDICT — done");

test("an agent does a task with its model and effort, and its work, usage and log are kept", async (box) => {
  stubAgent(box, async (agent) => {
    console.log("a banner");
    agent.say("Looking.");
    agent.update("tool_call", { toolCallId: "1", kind: "execute", title: "bash", rawInput: {} });
    agent.update("tool_call_update", { toolCallId: "1", rawInput: { command: "make" } });
    agent.update("tool_call_update", { toolCallId: "1", status: "failed" });
    agent.update("a_kind_of_the_future", {});
    agent.write(
      "chosen",
      `${await agent.ask("touch x")} ${await agent.ask("rm", ["allow_always"])}`,
    );
    agent.write(/write your report to (.+?\.md) \(/.exec(agent.prompt)[1], "VERDICT — fixed\nIt.");
    agent.say("VERDICT — of a sub-agent", "another session");
    for (const piece of ["Do", "ne."]) agent.say(piece);
    agent.update("usage_update", { used: 1, size: 2, cost: { amount: 0.5, currency: "USD" } });
    const usage = { inputTokens: 70, cachedReadTokens: 30, outputTokens: 20, totalTokens: 120 };
    return { stopReason: "end_turn", usage };
  });
  const result = await box.json(["--model", "Bot:v/big", "--effort", "high", "--task", "x"]);
  assert.deepEqual(
    [result.backend, result.verdict, result.cli_exit_code, result.denials, result.warnings],
    ["bot", "fixed", 0, ["execute rm"], []],
  );
  assert.deepEqual(result.usage, {
    input_tokens: 100,
    cached_input_tokens: 30,
    output_tokens: 20,
    cost_usd: 0.5,
    cost_estimated: false,
    cost_is_upper_bound: false,
  });
  assert.deepEqual(fs.readdirSync(box.project), ["chosen"]);
  assert.equal(read(box.project, "chosen"), "allow_once cancelled");
  const values = requestsOf(box, "session/set_config_option").map(({ value }) => value);
  assert.deepEqual(values, ["v/big", "high"]);
  const [{ cwd, run }] = box.logged("requests");
  assert.deepEqual([cwd, run, box.survivors()], [box.project, result.run, []]);
  assert.match(
    (await box.run(["logs", "last"])).stdout,
    /not ACP: a banner\nsay +Looking\.\ntool +execute make\nfailed +execute make\ntool +execute touch x\ndenied +execute rm\nsay +Done\./,
  );
});

test("a resume continues the session, whatever its id, and ignores what is replayed", async (box) => {
  const replayLate = (agent) => {
    agent.say("VERDICT — old");
    agent.sleep(50).then(() => agent.say("VERDICT — older"));
    return null;
  };
  const data = { sessionId: "../main: ü", can: { loadSession: true } };
  const scripts = [succeed, (agent) => agent.say("No verdict.")];
  stubAgent(box, scripts, { data, handlers: { "session/load": replayLate } });
  await box.task("bot");
  const result = await box.json(["resume", "last"], 1);
  assert.deepEqual([result.outcome, result.warnings], ["no-verdict", []]);
  assert.equal(requestsOf(box, "session/load")[0].sessionId, data.sessionId);

  stubAgent(box, succeed, { data });
  const directory = box.folder("again");
  for (const name of ["session-id", "session.json"]) {
    fs.copyFileSync(join(result.run, name), join(directory, name));
  }
  const again = await box.task("bot", ["--resume-id", result.session_id, "--run", directory]);
  assert.match(again.warnings.join(), /may have lost the session's earlier turns/);
  assert.equal(requestsOf(box, "session/new").length, 1);
});

test("a failed check goes back to the agent's session", async (box) => {
  stubAgent(box, [succeed, (agent) => (agent.write("fixed", ""), agent.say("VERDICT — fixed"))]);
  const check = "test -f fixed || { echo Error: not-$((1 + 1))-yet; exit 1; }";
  const result = await box.task("bot", ["--verify", check, "--fix-rounds", "2"]);
  assert.deepEqual([result.verdict, result.verify.rounds], ["fixed", 1]);
  assert.match(promptsOf(box)[1], /not-2-yet/);
  assert.equal(requestsOf(box, "session/resume")[0].sessionId, result.session_id);
}, NEEDS.posix);

test("tell cancels the turn and goes on in the session", async (box) => {
  stubAgent(box, [workUntilCancelled, succeed]);
  await box.task("bot", ["--wait", "0"], 75);
  await box.until("working");
  assert.equal((await box.run(["tell", "last", "Use tabs"])).code, 0);
  assert.equal((await box.json(["wait", "last"])).verdict, "done");
  assert.match(promptsOf(box)[1], /Use tabs/);
  assert.deepEqual([requestsOf(box, "session/cancel").length, box.survivors()], [1, []]);
});

test("a run stays readable and cancellable once its agent has left the settings", async (box) => {
  stubAgent(box, workUntilCancelled);
  const { id, run } = await box.task("bot", ["--wait", "0"], 75);
  await box.until("working");
  saveSettings(box, "");
  assert.match((await box.run(["cancel", id])).stdout, /^cancelled/);
  assert.deepEqual([requestsOf(box, "session/cancel").length, box.survivors()], [1, []]);
  assert.match((await box.run(["logs", id])).stdout, /execute make/);
  assert.match((await box.run(["status"])).stdout, /cancelled/);
  await box.refused(["resume", id], /bot is no longer in the settings: put \[agents\.bot\] back/);

  stubAgent(box);
  assert.equal((await box.json(["resume", id])).verdict, "done");
  fs.rmSync(join(box.state, "records", id), { recursive: true });
  assert.match((await box.run(["logs", run])).stdout, /execute make/);
});

test("a limit with a reset time is waited out", async (box) => {
  stubAgent(box, () => {
    const details = "You've hit your usage limit. Try again in 2 hours.";
    throw { code: -32603, message: "Internal error", data: { details } };
  });
  await box.task("bot", ["--wait", "0"], 75);
  await eventually(async () => (await box.json(["status", "last"])).outcome === "waiting");
});

test("read-only refuses each request, and what is written anyway is thrown away", async (box) => {
  stubAgent(box, async (agent) => {
    agent.write("unasked", "");
    agent.say(`VERDICT — ${await agent.ask("touch x")}`);
  });
  await box.refused(["--backend", "bot", "--task", "x", "--read-only"], /worktree.*git init/);
  box.repository({ a: "1" });
  const result = await box.task("bot", ["--read-only"]);
  assert.deepEqual([result.verdict, result.denials], ["reject_once", ["execute touch x"]]);
  assert.ok(!exists(box.project, "unasked"));
}, NEEDS.git);

test("an agent reviews a diff, and gets one turn to repair its value", async (box) => {
  box.repository({ a: "1\n" });
  box.write("a", "NEW-LINE\n");
  const schema = join(box.root, "schema.json");
  fs.writeFileSync(schema, '{"type":"object","required":["ok"]}');
  stubAgent(box, [(agent) => agent.say("{}"), (agent) => agent.say('{"ok":true}')]);
  const { data } = await box.task("bot", ["--review", "HEAD", "--schema", schema]);
  assert.deepEqual([data, promptsOf(box).length], [{ ok: true }, 2]);
  assert.match(promptsOf(box)[0], /\+NEW-LINE/);
}, NEEDS.git);

test("a key that the agent streams in pieces is masked", async (box) => {
  const key = box.env.BOT_API_KEY = "sk-made-up-0123456789abcdefghijklmnop";
  stubAgent(box, (agent) => {
    console.error(agent.data.key);
    for (const piece of `VERDICT — ${agent.data.key}`.match(/.{1,7}/g)) agent.say(piece);
  }, { data: { key } });
  const result = await box.task("bot");
  const logs = (await box.run(["logs", "last"])).stdout;
  assert.doesNotMatch(JSON.stringify(result) + logs + read(result.run, "last.md"), /abcdefgh/);
});

test("an agent has a row in health, and a dry run shows its own command", async (box) => {
  stubAgent(box);
  const row = (await box.json(["health", "--live"])).at(-1);
  assert.deepEqual([row.name, row.version, row.live, row.fix], ["bot", "4.5.6", "reported", null]);
  assert.equal((await box.json(["quota", "bot"]))[0].state, "unknown");
  const { stdout } = await box.run(["--backend", "bot", "--task", "x", "--dry-run"]);
  assert.match(stdout, /stub-agent\.ts/);
  assert.deepEqual([promptsOf(box).length, box.survivors()], [1, []]);
});

test(
  "an agent that stops at a refusal goes on, and an unknown request is in the log",
  async (box) => {
    box.repository({ a: "1" });
    stubAgent(box, [async (agent) => {
      await agent.request("cursor/create_plan");
      await agent.ask("git diff");
    }, (agent) => agent.say("VERDICT — APPROVE")]);
    const { id, verdict } = await box.task("bot", ["--read-only"]);
    assert.equal(verdict, "APPROVE");
    assert.match(promptsOf(box)[1], /^That request was refused/);
    assert.match(
      (await box.run(["logs", id])).stdout,
      /refused the agent's request cursor\/create_plan/,
    );
  },
  NEEDS.git,
);
