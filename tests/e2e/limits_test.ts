import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { eventually, exists, read } from "../support/sandbox.ts";
import { inParallel, test } from "../support/test.ts";

const hitLimit = (cli) => (cli.init(), cli.fail(cli.data.text, cli.data.code));
const SOON = "You've hit your usage limit. Try again in 1 second.";

const WAITED_OUT = {
  async "every option carries over, and the answer lands in the first directory"(box) {
    box.write("shot.png", "png");
    box.stub("codex", [
      (cli) => (cli.report("VERDICT — draft"), cli.init(), cli.fail(cli.data)),
      (cli) => cli.succeed("VERDICT — final"),
    ], { data: SOON });
    const options = [
      "--model",
      "Astra",
      "--effort",
      "high",
      "--image",
      "shot.png",
      "--timeout",
      "12s",
    ];
    const { ended, id } = box.start([...options, "--idle-timeout", "12s", "--task", "x", "--json"]);
    const runId = await id();
    await eventually(() => box.record(runId).result.outcome === "waiting");
    const { run } = box.record(runId).result;
    const waiting = JSON.parse(read(run, "result.json"));
    assert.equal(Date.parse(waiting.resume_at) - Date.parse(waiting.reset_at), 15_000);
    assert.deepEqual([waiting.outcome, exists(run, "capture-status.txt")], ["waiting", false]);

    const { code, stdout, stderr } = await ended;
    const [first, second] = box.launches;
    assert.deepEqual([code, JSON.parse(stdout).verdict], [0, "final"]);
    assert.ok(Date.now() >= Date.parse(waiting.resume_at));
    assert.equal(stderr.match(/waiting to resume at \d{4}-/g).length, 1);
    assert.deepEqual(
      second.args.filter((arg) => !["resume", first.sessionId].includes(arg)),
      first.args,
    );
    assert.deepEqual([second.sessionId, second.cwd], [first.sessionId, first.cwd]);
    assert.deepEqual(
      ["last.md", "report.md", "report-draft.md", "capture-status.txt"].map((name) =>
        read(run, name)
      ),
      ["VERDICT — final", "VERDICT — final", "VERDICT — draft", "ok-report\n"],
    );
    assert.match(read(run, "events.jsonl"), /usage limit/);
    assert.match(read(read(run, "wait-run.txt").trim(), "events.jsonl"), /turn\.completed/);
    assert.match((await box.run(["logs", run])).stdout, /failed: You've hit[^]*end +done/);
  },

  async "a run whose record was deleted meanwhile launches nothing"(box) {
    box.stub("codex", [hitLimit, (cli) => cli.succeed()], { data: { text: SOON } });
    const { ended, id } = box.start(["--backend", "codex", "--task", "x"]);
    const runId = await id();
    await eventually(() => box.record(runId).result.outcome === "waiting");
    fs.rmSync(join(box.state, "records"), { recursive: true, maxRetries: 5 });
    const { code, stdout } = await ended;
    assert.deepEqual([code, box.launches.length], [1, 1]);
    assert.match(stdout, /its record has been deleted/);
  },

  async "a second limit stops the run and keeps the draft"(box) {
    box.stub("muse", [
      (cli) => (cli.report("VERDICT — draft"), cli.init(), cli.fail(cli.data.text)),
      hitLimit,
    ], {
      data: {
        text: `API error 429: quota exhausted. Your usage window resets at ${
          new Date().toISOString()
        }.`,
      },
    });
    const result = await box.task("muse", [], 1);
    assert.deepEqual([result.outcome, box.launches.length], ["usage-limit", 2]);
    assert.equal(read(result.run, "capture-status.txt"), "usage-limit\n");
    assert.match(read(result.run, "last.md"), /^VERDICT — draft[^]*may be a draft[^]*Resume with/);
  },

  async "a draft never turns a silent second attempt into a success"(box) {
    box.stub("grok", [
      (cli) => (cli.report("VERDICT — draft"), cli.init(), cli.fail(cli.data)),
      (cli) => (cli.init(), cli.finish("Nothing to add.")),
    ], { data: SOON });
    const result = await box.task("grok", [], 1);
    assert.deepEqual([result.outcome, result.verdict], ["no-verdict", null]);
    assert.equal(read(result.run, "report-draft.md"), "VERDICT — draft");
    assert.match(result.warnings[0], /report-draft\.md/);
  },

  async "agy is stopped when it hangs on a quota, and its echo of it is no second limit"(box) {
    box.stub("agy", [
      (cli) => (cli.init(), cli.err(`error: ${cli.data}\n`), cli.hang()),
      (cli) => {
        cli.init();
        cli.emit({
          event: "result",
          result: { status: "ERROR", response: "VERDICT — ok", error: cli.data },
        });
      },
    ], { data: "Individual quota reached. Please upgrade your subscription. Resets in 0m1s." });
    assert.equal((await box.task("agy")).verdict, "ok");
  },

  async "cursor's limit is seen on stderr despite exit 0, and a background run waits too"(box) {
    box.stub("cursor", [hitLimit, (cli) => cli.succeed()], { data: { text: SOON, code: 0 } });
    assert.equal((await box.task("cursor", ["--wait", "2m"])).outcome, "reported");
  },

  async "usage is summed over both attempts"(box) {
    box.stub("claude", [(cli) => {
      cli.init();
      cli.emit({
        type: "rate_limit_event",
        rate_limit_info: { status: "rejected", resetsAt: Date.now() / 1000 },
      });
      cli.emit({
        type: "result",
        is_error: true,
        result: "You've hit your limit · resets Jan 1, 2099, 5am (UTC)",
        usage: { input_tokens: 5, output_tokens: 1 },
        total_cost_usd: 0.5,
      });
    }, (cli) => cli.succeed()]);
    const { usage } = await box.task("claude");
    assert.deepEqual([usage.input_tokens, usage.output_tokens, usage.cost_usd], [105, 21, 0.75]);
  },
};

test("a limit with a known reset is waited out once", () =>
  inParallel(Object.keys(WAITED_OUT), (box, name) => WAITED_OUT[name](box)));

test("each reason to stop stops, with the CLI's words and the way on", async (box) => {
  const cases = [
    ["grok", "You’ve hit the rate limit for your plan. Try again later.", "usage-limit", false],
    ["agy", "Individual quota reached. Resets in 143h57m55s.", "usage-limit", true],
    [
      "cursor",
      "You've hit your usage limit. Set a Spend Limit. It ends on 8/24/2099.",
      "usage-limit",
      false,
    ],
    ["claude", "spend limit reached (daily; resets in 1 minute)", "billing", false],
    ["codex", SOON, "usage-limit", true, "--limit-retry"],
  ];
  for (const [name, text, outcome, hasReset, ...args] of cases) {
    box.stub(name, [hitLimit, (cli) => cli.succeed()], { data: { text } });
    const result = await box.task(name, args, 1);
    assert.deepEqual([result.outcome, result.evidence], [outcome, text]);
    assert.equal(result.reset_at !== null, hasReset);
    assert.equal(read(result.run, "capture-status.txt"), "usage-limit\n");
    const answer = read(result.run, "last.md");
    assert.match(answer, /^VERDICT — BLOCKED: usage\/rate limit/);
    for (const fact of [text, result.resume_command, result.reset_at ?? ""]) {
      assert.ok(answer.includes(fact));
    }
    assert.equal((await box.json(["resume", result.id])).outcome, "reported");
  }
});

test("with no session to resume, a limit is not waited for, and resume starts afresh", async (box) => {
  box.stub("codex", (cli) => cli.fail(cli.data), { data: SOON });
  const result = await box.task("codex", [], 1);
  assert.deepEqual([result.outcome, box.launches.length], ["usage-limit", 1]);
  box.stub("codex");
  await box.json(["resume", result.id]);
  const [first, second] = box.launches;
  assert.notEqual(second.sessionId, first.sessionId);
  assert.match(second.prompt, /Fix it/);
});

test("agy's quota error counts beside a success event with half an answer", async (box) => {
  box.stub("agy", (cli) => {
    cli.err("error: Individual quota reached. Resets in 99h.\n");
    cli.succeed("VERDICT — draft");
  });
  assert.equal((await box.task("agy", [], 1)).outcome, "usage-limit");
});

test("a limit that agy writes only to its log is found", async (box) => {
  box.stub(
    "agy",
    (cli) =>
      cli.write(cli.flags["--log-file"], "E1 RESOURCE_EXHAUSTED (code 429): Resets in 99h.\n"),
  );
  assert.equal((await box.task("agy", [], 1)).outcome, "usage-limit");
});

test("a login failure and an overloaded server do not wait", async (box) => {
  box.stub("muse", (cli) => (cli.err("missing meta credentials: run `muse login`\n"), cli.exit(1)));
  const { stdout } = await box.run(["--model", "muse", "--task", "x"]);
  assert.match(stdout, /^auth [^]*next: ask the user to log in \(muse login\)/);
  box.stub("claude", hitLimit, {
    data: { text: "API Error: 529 Overloaded. Try again in 5 seconds" },
  });
  assert.equal((await box.task("claude", [], 1)).outcome, "failed");
});

test("limit text in the answer, the prompt, a tool's output or a retry is no limit", async (box) => {
  box.stub("cursor", (cli) => {
    cli.init();
    cli.emit({ type: "user", message: { content: [{ type: "text", text: cli.data }] } });
    cli.tool(cli.data);
    cli.say(cli.data);
    cli.err("429 Too Many Requests, retrying in 1s\nYou've used 92% of your usage limit\n");
    cli.out(`{"type":"tool_call","output":"${cli.data}`);
    cli.exit(1);
  }, { data: SOON });
  assert.equal((await box.task("cursor", [], 1)).outcome, "failed");
});

test("a wait beyond --wait returns at once, and can be cancelled and resumed", async (box) => {
  const data = { text: "You've hit your usage limit. Try again in 5 hours." };
  box.stub("codex", [hitLimit, (cli) => cli.succeed()], { data });
  const { code, stdout } = await box.run(["--backend", "codex", "--task", "x", "--wait", "1h"]);
  assert.equal(code, 75);
  assert.match(stdout, /^waiting [^]*stop polling and tell the user .* at \d{4}-/);
  const [{ id }] = await box.json(["status"]);
  await box.run(["cancel", id]);
  const result = await box.json(["wait", id], 143);
  assert.deepEqual([result.outcome, result.reset_at === null], ["cancelled", false]);
  assert.equal((await box.json(["resume", id])).outcome, "reported");
});

test("limit shows how a text is read, in the machine's zone", async (box) => {
  const args = ["limit", "--now", "2026-12-31T22:00:00Z"];
  const input = "You've hit your limit · resets 11:30pm (UTC)";
  assert.equal((await box.run(args, { input })).stdout, "wait 5475\n");
  assert.deepEqual(await box.json(args, 0, { input }), {
    kind: "limit",
    reset_at: "2026-12-31T23:30:00Z",
    wait_seconds: 5475,
  });
  assert.equal((await box.run(args, { input: "Credit balance is too low" })).stdout, "stop\n");
  if (Deno.build.os === "windows") return;
  const local = { input: "usage limit reached, try again at 8:00 AM", env: { TZ: "Asia/Tokyo" } };
  assert.equal((await box.json(args, 0, local)).reset_at, "2026-12-31T23:00:00Z");
});
