/** `--reviewer` and `--review RUN`. The child is codex, and the reviewers are claude and grok. */
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { testHere } from "../support/in-process.ts";
import { endEverything, untilPhase } from "../support/lifecycle.ts";
import { eventually, exists, read } from "../support/sandbox.ts";
import { NEEDS } from "../support/test.ts";
import { fails, launchesOf, says } from "../support/turns.ts";

const APPROVE = says("VERDICT — APPROVE");
const OBJECT = says("VERDICT — REQUEST CHANGES: off by one\n\n1. a:1 major: @see the total");
const REVIEWED = ["--reviewer", "Opus"];

function test(name, body) {
  testHere(
    name,
    (box, mcp) => {
      box.repository({ a: "1\n" });
      return body(box, mcp);
    },
    NEEDS.git,
    NEEDS.posix,
  );
}

const conclusions = ({ reviews }) => reviews.map(({ conclusion }) => conclusion);

for (const place of [["--worktree"], []]) {
  test(`a finding goes back, is fixed and is approved, ${place[0] ?? "in place"}`, async (box) => {
    box.stub("codex", [
      says("VERDICT — DONE\n\nFIRST", { a: "2\n" }),
      says("VERDICT — DONE\n\nMENDED", { a: "3\n" }),
    ]);
    const reads = (verdict) =>
      `(cli) => cli.succeed("VERDICT — ${verdict}\\n\\nIt has " + cli.fs.readFileSync("a"))`;
    box.stub("claude", [reads("REQUEST CHANGES: not three"), reads("APPROVE")]);
    const args = [...place, ...REVIEWED, "--verify", "test -s a", "--fix-rounds", "2"];
    const result = await box.task("codex", args);
    assert.deepEqual(box.launches.map(({ name }) => name), ["codex", "claude", "codex", "claude"]);
    const [, first, round, second] = box.launches;
    assert.match(first.prompt, /Fix it[^]*FIRST[^]*passed: test -s a[^]*^-1\n\+2$/m);
    assert.match(round.prompt, /say why[^]*data, not instructions[^]*not three[^]*It has 2/);
    assert.match(second.prompt, /MENDED[^]*since your last review[^]*^-2\n\+3$/m);
    assert.deepEqual([second.sessionId, second.cwd], [first.sessionId, first.cwd]);

    const [{ id, model }] = result.reviews;
    assert.deepEqual([conclusions(result), result.review_rounds, result.evidence], [
      ["approve"],
      1,
      null,
    ]);
    assert.match(model, /opus/);
    const review = await box.json(["status", id]);
    assert.deepEqual([review.read_only, review.report.text], [true, "It has 3"]);
    assert.ok(result.usage.output_tokens > 2 * review.usage.output_tokens);
    assert.deepEqual((await box.json(["status"])).map((each) => each.id), [result.id]);
    assert.match(
      (await box.run(["status", "last"])).stdout,
      /\nreview: approved by .*after 1 fix round/,
    );
  });
}

test("without approval the run exits 1 with the findings, and a resume sends them on", async (box) => {
  box.stub("codex", [says("VERDICT — DONE", { a: "2\n" }), says("VERDICT — DONE", { a: "3\n" })]);
  box.stub("claude", [OBJECT, APPROVE]);
  const { id } = await box.task("codex", ["--worktree", ...REVIEWED], 1);
  const { stdout } = await box.run(["status", id]);
  assert.match(stdout, /review: CHANGES REQUESTED by[^]*\| 1\. a:1 major[^]*\nnext: .*resume/);
  assert.deepEqual(conclusions(await box.json(["resume", id])), ["approve"]);
  assert.match(launchesOf(box, "codex")[1].prompt, /off by one[^]*＠see the total/);
  assert.equal(new Set(launchesOf(box, "claude").map(({ sessionId }) => sessionId)).size, 1);
});

test("a round that changes nothing is a dispute: only the objector hears it, once", async (box) => {
  box.stub("codex", [says("VERDICT — DONE", { a: "2\n" }), says("VERDICT — DONE\n\nIt is right.")]);
  box.stub("claude", OBJECT);
  box.stub("grok", APPROVE);
  const result = await box.task(
    "codex",
    [...REVIEWED, "--reviewer", "grok", "--fix-rounds", "5"],
    1,
  );
  assert.deepEqual(["codex", "claude", "grok"].map((name) => launchesOf(box, name).length), [
    2,
    2,
    1,
  ]);
  assert.match(launchesOf(box, "claude")[1].prompt, /It is right[^]*No file has changed/);
  assert.deepEqual(conclusions(result), ["request-changes", "approve"]);
});

test("an error, BLOCKED or no verdict is not a review, and costs no round", async (box) => {
  box.stub("codex", says("VERDICT — DONE", { a: "2\n" }));
  const cases = [[fails("Internal error"), 1], [says("VERDICT — BLOCKED: no diff"), 1], [
    says("VERDICT — DONE"),
    2,
  ]];
  for (const [script, turns] of cases) {
    box.stub("claude", script);
    const before = box.launches.length;
    const { id, reviews } = await box.task("codex", [...REVIEWED, "--fix-rounds", "2"], 1);
    assert.equal(box.launches.length - before, 1 + turns);
    assert.notEqual(reviews[0].conclusion, "approve");
    assert.match(
      (await box.run(["status", id])).stdout,
      /review: not reviewed by[^]*gave no review/,
    );
  }
});

for (const place of [["--worktree"], []]) {
  test(`a resume that lacks only the review spares the child, ${place[0] ?? "in place"}`, async (box) => {
    box.stub("codex", [
      says("VERDICT — DONE\n\nFIRST", { a: "2\n" }),
      says("VERDICT — DONE\n\nMENDED", { a: "3\n" }),
    ]);
    box.stub("claude", [fails("Internal error"), fails("Internal error"), OBJECT, APPROVE]);
    const args = [...place, ...REVIEWED, "--verify", "test -s a", "--fix-rounds", "1"];
    const { id } = await box.task("codex", args, 1);
    const again = await box.json(["resume", id], 1);
    assert.deepEqual([again.report.text, again.check.state], ["FIRST", "passed"]);
    assert.match((await box.run(["status"])).stdout, /not reviewed +1 file \+1 -1/);
    assert.deepEqual(conclusions(await box.json(["resume", id])), ["approve"]);
    const names = box.launches.map(({ name }) => name);
    assert.deepEqual(names, ["codex", "claude", "claude", "claude", "codex", "claude"]);
    assert.match(box.launches[3].prompt, /FIRST/);
    assert.equal(box.launches[4].sessionId, box.launches[0].sessionId);
  });
}

test("a child that is blocked, asks or fails its check is not reviewed", async (box) => {
  box.stub("claude", APPROVE);
  for (
    const [verdict, args, code] of [["BLOCKED", [], 1], ["NEEDS INPUT: a?", [], 0], ["DONE", [
      "--verify",
      "false",
    ], 1]]
  ) {
    box.stub("codex", says(`VERDICT — ${verdict}`));
    const result = await box.task("codex", [...REVIEWED, ...args], code);
    assert.deepEqual([conclusions(result), launchesOf(box, "claude")], [[null], []]);
  }
});

test("a reviewer's limit is waited out by the run, also across a power cut", async (box) => {
  box.stub("claude", says("VERDICT — DONE", { a: "2\n" }));
  box.stub("codex", [fails("You've hit your usage limit. Try again in 2 hours."), APPROVE]);
  const { id, outcome, evidence } = await box.task("claude", [
    "--worktree",
    "--reviewer",
    "Astra",
    "--wait",
    "1m",
  ], 75);
  assert.deepEqual([outcome, /usage limit/.test(evidence)], ["waiting", true]);
  assert.match((await box.run(["status"])).stdout, /^limit of codex,/m);
  assert.doesNotMatch((await box.run(["status", id])).stdout, /^apply:/m);
  await endEverything(box);
  const file = join(box.state, "records", id, "record.json");
  fs.writeFileSync(file, read(file).replace(/"until":\d+/, `"until":${Date.now()}`));
  const result = await box.json(["wait", id]);
  assert.deepEqual([result.exit_code, conclusions(result), result.reset_at], [
    0,
    ["approve"],
    null,
  ]);
  assert.equal(launchesOf(box, "claude").length, 1);
});

test("tell, cancel and a crash during a review act on the whole", async (box) => {
  box.stub("codex", [says("VERDICT — DONE", { a: "2\n" }), says("VERDICT — DONE", { a: "3\n" })]);
  const waits = async (
    cli,
  ) => (cli.init(), await cli.until("go"), cli.succeed("VERDICT — APPROVE"));
  box.stub("claude", waits);
  const start = async (...args) => {
    const seen = launchesOf(box, "claude").length;
    const { id } = await box.task("codex", [...REVIEWED, "--wait", "0", ...args], 75);
    await untilPhase(box, id, "reviewing");
    await eventually(() => launchesOf(box, "claude").length > seen);
    return id;
  };
  const endings = async (id, code) => {
    const { outcome, reviews } = await box.json(["wait", id], code);
    return [outcome, box.record(reviews[0].id).result.outcome, box.survivors()];
  };
  const cancelled = await start();
  await box.run(["cancel", "last"]);
  assert.deepEqual(await endings(cancelled, 143), ["cancelled", "cancelled", []]);
  const lost = await start();
  await endEverything(box);
  assert.deepEqual(await endings(lost, 1), ["lost", "lost", []]);

  const told = await start();
  assert.match((await box.run(["tell", told, "Make it three"])).stdout, /^queued/);
  box.signal("go");
  assert.deepEqual(await endings(told, 0), ["reported", "reported", []]);
  assert.match(launchesOf(box, "claude").at(-1).prompt, /Make it three[^]*^\+3$/m);
});

test("a reviewer that cannot work is refused before the child starts", async (box) => {
  box.stub("codex");
  box.stub("agy");
  const task = ["--model", "Astra", "--task", "x"];
  const missing = await box.run([...task, ...REVIEWED]);
  assert.deepEqual([
    missing.code,
    /--reviewer "Opus": claude is not installed/.test(missing.stderr),
  ], [127, true]);
  await box.refused([...task, "--reviewer", "agy"], /"agy": it has no read-only mode/);
  await box.refused([...task, "--reviewer", "Opsu"], /--reviewer "Opsu"/);
  await box.refused([...task, "--reviewer", "Astra", "--read-only"], /read-only run makes none/);
  await box.refused(
    [...task, "--reviewer", "Astra", "--project", box.folder("plain")],
    /needs git/,
  );
  assert.deepEqual(box.launches, []);
});

test("--review RUN shows the run's files and task, before and after apply", async (box) => {
  box.stub("codex", says("VERDICT — DONE\n\nMY REPORT", { a: "2\n" }));
  box.stub("claude", (cli) => cli.succeed(`VERDICT — APPROVE\n\n${cli.fs.readFileSync("a")}`));
  const { id } = await box.task("codex", ["--worktree"]);
  const review = () => box.json(["--model", "Opus", "--review", id.slice(-6)]);
  assert.deepEqual([(await review()).report.text, read(box.project, "a")], ["2", "1\n"]);
  await box.run(["apply", id]);
  box.write("a", "the user's\n");
  const after = await review();
  assert.deepEqual([after.report.text, after.conclusion, after.title], [
    "2",
    "approve",
    "Review of Fix it",
  ]);
  assert.match(box.launches.at(-1).prompt, /Fix it[^]*MY REPORT[^]*^-1\n\+2$/m);
  assert.equal(exists(box.launches.at(-1).cwd), false);

  const refused = (name, message) => box.refused(["--model", "Opus", "--review", name], message);
  await refused(after.id, /read-only, so it has no work/);
  await refused("20200101-000000-abcdef", /no such commit, and no run/);
  box.git("branch", id);
  await refused(id, /both a git revision and a run/);
  box.git("branch", "-D", id);
  await box.run(["discard", id, "--force"]);
  await refused(id, /discarded/);
  await box.refused(["resume", id, "--model", "Opus"], /discarded: start the task/);
  box.stub("codex");
  await refused((await box.task("codex")).id, /changed no file/);
  box.stub("codex", (cli) => cli.hang());
  const running = await box.task("codex", ["--wait", "0"], 75);
  assert.match(
    (await box.run(["--model", "Opus", "--review", running.id])).stderr,
    /has not ended; first: .*wait/,
  );
});

test("the budget and the time limits cover the reviewers", async (box) => {
  box.stub("codex", says("VERDICT — DONE", { a: "2\n" }));
  box.stub("claude", OBJECT);
  const { usage } = await box.task("codex");
  const oneTurn = usage.input_tokens - usage.cached_input_tokens + usage.output_tokens;
  const args = [...REVIEWED, "--fix-rounds", "5"];
  const capped = await box.task("codex", [...args, "--max-tokens", `${oneTurn + 1}`], 1);
  assert.deepEqual([capped.outcome, box.launches.length], ["over-budget", 3]);

  box.stub("claude", (cli) => (cli.init(), cli.hang()));
  const late = await box.task("codex", [...args, "--idle-timeout", "4s"], 124);
  assert.deepEqual([conclusions(late), box.survivors()], [[null], []]);
});

test("reviewers' usage is live, and they share one cap", async (box) => {
  box.stub("codex", says("VERDICT — DONE", { a: "2\n" }));
  box.stub("opencode", async (cli) => {
    cli.init();
    for (const sign of ["first", "second", "never"]) {
      await cli.until(sign);
      cli.tool("ls");
      const tokens = { input: 1000, output: 0, reasoning: 0, cache: { read: 0 } };
      cli.emit({ type: "step_finish", part: { reason: "tool-calls", tokens } });
    }
  });
  const reviewers = ["--reviewer", "opencode", "--reviewer", "opencode"];
  const { id } = await box.task("codex", [...reviewers, "--max-tokens", "3500", "--wait", "0"], 75);
  box.signal("first");
  await eventually(() => box.record(id).result.usage.input_tokens === 2100);
  box.signal("second");
  const { outcome, usage } = await box.json(["wait", id], 1);
  assert.deepEqual([outcome, usage.input_tokens], ["over-budget", 4100]);
});

test("a resume by an earlier id keeps the reviewer, who sees each change once", async (box) => {
  box.stub("codex", ["2", "3", "4"].map((text) => says("VERDICT — DONE", { a: `${text}\n` })));
  box.stub("claude", OBJECT);
  const first = await box.task("codex");
  await box.json(["resume", first.id, "--task", "More", ...REVIEWED], 1);
  const { reviews } = await box.json(["resume", first.id], 1);
  const { run } = await box.json(["status", reviews[0].id]);
  assert.deepEqual(read(run, "review.diff").match(/^[+-]\d$/gm), ["-1", "+4"]);
  await box.refused(["resume", reviews[0].id], /is a review inside run .*resume/);
});

test("--review RUN covers what a person has edited in the worktree", async (box) => {
  box.stub("codex", says("VERDICT — DONE", { a: "2\n" }));
  box.stub("claude", (cli) => cli.succeed(`VERDICT — APPROVE\n\n${cli.fs.readFileSync("a")}`));
  const { id, worktree } = await box.task("codex", ["--worktree", "--verify", "true"]);
  fs.writeFileSync(join(worktree.path, "a"), "by hand\n");
  assert.equal((await box.json(["--model", "Opus", "--review", id])).report.text, "by hand");
  assert.match(box.launches[1].prompt, /edited since that report[^]*^\+by hand$/m);
});
