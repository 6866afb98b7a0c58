/** `resume RUN --model MODEL`, and a person who takes over. */
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { testHere as test } from "../support/in-process.ts";
import { read } from "../support/sandbox.ts";
import { NEEDS } from "../support/test.ts";
import { fails, launchesOf, says } from "../support/turns.ts";

const CAP = "You've hit your usage limit.";

test(
  "another model takes the task over, and apply brings the work of both",
  async (box) => {
    box.repository({ a: "1\n" });
    box.stub("codex", [says("VERDICT — PARTIAL", { a: "2\n" }), fails(CAP, { b: "codex\n" })]);
    box.stub("claude", says("VERDICT — DONE", { c: "claude\n" }));
    const first = await box.task("codex", [
      "--worktree",
      "--effort",
      "high",
      "--verify",
      "test -f c",
      "--timeout",
      "9m",
    ], 1);
    const second = await box.json(["resume", first.id, "--task", "Also add b"], 1);
    const result = await box.json(["resume", first.id, "--model", "Opus"]);

    const [{ prompt, cwd, flags }] = launchesOf(box, "claude");
    assert.match(
      prompt,
      /take over[^]*Fix it[^]*Also add b[^]*changed: a, b[^]*\+codex[^]*Halfway there/,
    );
    assert.deepEqual([cwd, flags["--resume"]], [box.launches[0].cwd, undefined]);
    assert.deepEqual(
      [result.backend, result.effort, result.title, result.resumed_from, result.verify.exit_code],
      ["claude", null, "Fix it", second.id, 0],
    );
    assert.equal(box.record(result.id).plan.timeoutMs, 9 * 60_000);
    assert.equal((await box.json(["status", second.id])).resumed_as, result.id);

    // Any run of the task now leads to the model that has it.
    assert.equal((await box.json(["resume", first.id])).backend, "claude");
    await box.run(["apply", result.id]);
    assert.deepEqual(["a", "b", "c"].map((name) => read(box.project, name)), [
      "2\n",
      "codex\n",
      "claude\n",
    ]);
    await box.run(["undo", result.id]);
    assert.equal(box.git("status", "--porcelain"), "");
  },
  NEEDS.git,
  NEEDS.posix,
);

test(
  "it gets the failed check and the open findings, and keeps the reviewers",
  async (box) => {
    box.repository({ a: "1\n" });
    box.stub("codex", [
      says("VERDICT — DONE", { a: "2\n" }),
      says("VERDICT — DONE", { a: "" }),
      fails(CAP),
    ]);
    box.stub("grok", [says("VERDICT — REQUEST CHANGES: not three"), says("VERDICT — APPROVE")]);
    box.stub("claude", says("VERDICT — DONE", { a: "3\n" }));
    const args = [
      "--reviewer",
      "grok",
      "--verify",
      "test -s a || { echo Error: empty; exit 3; }",
      "--fix-rounds",
      "1",
    ];
    const { id } = await box.task("codex", args, 1);
    await box.json(["resume", id], 1);
    const { reviews } = await box.json(["resume", id, "--model", "Opus", "--task", "Be quick"]);
    assert.match(
      launchesOf(box, "claude")[0].prompt,
      /not three[^]*Be quick[^]*exit code 3[^]*Error: empty/,
    );
    assert.equal(reviews[0].conclusion, "approve");
  },
  NEEDS.git,
  NEEDS.posix,
);

test("it works outside git, and where the first CLI never made a session", async (box, mcp) => {
  box.stub("codex", (cli) => (cli.err("Not logged in\n"), cli.exit(1)));
  box.stub("claude");
  const { id, session_id } = await box.task("codex", [], 1);
  assert.equal(session_id, null);
  assert.match(await mcp.call("resume", { run: id, model: "Opus" }), /^reported · claude/);
  assert.match(launchesOf(box, "claude")[0].prompt, /Fix it[^]*not recorded/);
});

test("a run that was stopped before it had a session starts again on resume", async (box) => {
  box.stub("codex", (cli) => (cli.signal("up"), cli.hang()));
  const { id } = await box.task("codex", ["--wait", "0"], 75);
  await box.until("up");
  await box.run(["cancel", id]);
  assert.match((await box.json(["status", id])).resume_command, /resume/);
  box.stub("codex");
  assert.equal((await box.json(["resume", id, "--task", "And test it"])).outcome, "reported");
  assert.match(box.launches[1].prompt, /Fix it[^]*And test it/);
});

test(
  "status prints the command with which a person takes over, and apply brings their edits",
  async (box) => {
    box.repository({ a: "1\n" });
    box.stub("codex", says("VERDICT — PARTIAL", { a: "2\n" }));
    const { id, session_id, open_command } = await box.task("codex", ["--worktree"]);
    assert.ok((await box.run(["status", id])).stdout.includes(open_command));
    assert.match(open_command, /^cd /);
    spawnSync("/bin/sh", ["-c", `codex() { echo "$*" > byHand; }; ${open_command}`], {
      env: box.env,
    });
    await box.run(["apply", id]);
    assert.equal(read(box.project, "byHand"), `resume ${session_id}\n`);
    assert.equal((await box.json(["status", id])).open_command, null);
  },
  NEEDS.git,
  NEEDS.posix,
);

test(
  "a chain goes on after a setup that failed, and past work that the user has applied",
  async (box) => {
    box.repository({ a: "1\n" });
    box.stub("codex", says("VERDICT — PARTIAL", { a: "2\n" }));
    const setup = `test -e "${box.root}/online" && touch installed`;
    const first = await box.task("codex", ["--worktree", "--setup", setup], 1);
    const second = await box.json(["--model", "Astra", "--task", "Go on", "--after", first.id], 1);
    assert.equal(second.outcome, "skipped");
    box.folder("online");
    assert.equal((await box.json(["resume", first.id])).setup.exit_code, 0);
    assert.equal((await box.json(["resume", second.id], 1)).outcome, "skipped");
    await box.run(["apply", first.id]);
    assert.equal((await box.json(["resume", second.id])).outcome, "reported");
    assert.deepEqual(box.launches.map(({ prompt }) => /Fix it|Go on/.exec(prompt)[0]), [
      "Fix it",
      "Go on",
    ]);
  },
  NEEDS.git,
  NEEDS.posix,
);

test("the task's words and images reach the new model in order, also after clean", async (box) => {
  box.stub("codex");
  box.stub("claude");
  box.write("mock.png", "png");
  const first = await box.task("codex", ["--image", "mock.png"]);
  const resumes = [];
  for (const task of ["Use tabs", "Use spaces", "Use tabs"]) {
    resumes.push(await box.json(["resume", "last", "--task", task]));
  }
  await box.json(["resume", "last", "--model", "codex"]);
  assert.match(box.launches.at(-1).flags["-i"], /mock\.png$/);
  for (const { id } of [first, ...resumes]) {
    fs.rmSync(join(box.state, "records", id), { recursive: true });
  }
  await box.json(["resume", "last", "--model", "Opus"]);
  const words = box.launches.at(-1).prompt.match(/Fix it|Use \w+/g);
  assert.deepEqual(words, ["Fix it", "Use tabs", "Use spaces", "Use tabs"]);
});

test(
  "work that the user has undone is shown to neither the new model nor its reviewer",
  async (box) => {
    box.repository({ a: "1\n" });
    box.stub("codex", says("VERDICT — DONE", { a: "undone\n" }));
    box.stub("claude", says("VERDICT — DONE", { b: "new\n" }));
    box.stub("grok", says("VERDICT — APPROVE"));
    const { id } = await box.task("codex");
    await box.run(["undo", id]);
    await box.json(["resume", id, "--model", "Opus", "--reviewer", "grok"]);
    const [, taker, reviewer] = box.launches.map(({ prompt }) => prompt);
    assert.match(taker, /has undone its last changes/);
    assert.deepEqual((taker + reviewer).match(/^\+\w+$/gm), ["+new"]);
  },
  NEEDS.git,
);
