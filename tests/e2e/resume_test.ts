import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { CLIS, read } from "../support/sandbox.ts";
import { test } from "../support/test.ts";

/** A new directory with a brief and the run's session files, as a spawn.sh caller makes one. */
function prepare(box, { run, session_id }, changes = {}) {
  const next = box.folder(`next-${crypto.randomUUID()}`);
  fs.copyFileSync(join(run, "session-id"), join(next, "session-id"));
  const session = { ...JSON.parse(read(run, "session.json")), ...changes };
  fs.writeFileSync(join(next, "session.json"), JSON.stringify(session));
  fs.writeFileSync(join(next, "brief.md"), "Go on");
  return { next, args: ["--run", next, "--resume-id", session_id] };
}

for (const name of CLIS) {
  test(`${name}: both ways of resuming reach the same session`, async (box) => {
    box.stub(name);
    const first = await box.task(name);
    const second = await box.json(["--backend", name, ...prepare(box, first).args]);
    const third = await box.json(["resume", first.id], 0, { cwd: box.root });
    assert.deepEqual(
      box.launches.map(({ sessionId }) => sessionId),
      Array(3).fill(first.session_id),
    );
    assert.deepEqual([second.resumed_from, third.resumed_from], [first.id, first.id]);
    assert.deepEqual([third.title, box.launches[2].cwd], ["Fix it", box.project]);
    assert.equal(JSON.parse(read(third.run, "session.json")).origin_run, first.run);
    // Also where the CLI reports the whole session's totals.
    assert.deepEqual([second.usage.input_tokens, third.usage.input_tokens], [100, 100]);
  });
}

test("a resume is checked against its session before any launch", async (box) => {
  box.stub("claude");
  const first = await box.json(["--model", "opus 5.5", "--effort", "high", "--task", "x"]);
  const { next, args } = prepare(box, first);
  await box.refused([...args, "--backend", "codex"], /session's CLI is "claude"/);
  await box.refused([...args, "--model", "opus 5.6"], /session's model is "claude-opus-5-5"/);
  await box.refused([...args, "--effort", "low"], /session's effort is "high"/);
  await box.refused([...args, "--project", box.home], /session's project/);
  await box.refused(["--run", next, "--resume-id", "other"], /session-id holds/);
  await box.refused(["--run", next, "--resume-id=--last"], /not a session id/);
  await box.refused(["--resume-id", first.session_id, "--task", "x"], /needs --run/);
  await box.refused(["--run", next, "--model", "opus"], /pass --resume-id/);

  const second = await box.json([...args, "--model", "Opus"]);
  assert.deepEqual([second.model, second.effort], ["claude-opus-5-5", "high"]);

  const damaged = prepare(box, first);
  fs.writeFileSync(join(damaged.next, "session.json"), '{"backend": "cla');
  await box.refused(damaged.args, /session\.json is damaged/);
  fs.rmSync(join(damaged.next, "session.json"));
  await box.refused(damaged.args, /session\.json is missing/);
});

test("files that spawn.sh wrote resume here, also as PowerShell saves them", async (box) => {
  box.stub("codex");
  const run = box.folder("run");
  const id = crypto.randomUUID();
  const session = {
    backend: "codex",
    native_key: "thread_id",
    id,
    thread_id: id,
    cwd: box.project,
    origin_run: "/earlier",
    attempt_run: "/earlier",
    preassigned: false,
    model: "gpt-6-astra",
    effort: "",
    persistence_available: true,
    unavailable_reason: "",
  };
  fs.writeFileSync(join(run, "session-id"), `\ufeff${id}\r\n`, "utf16le");
  fs.writeFileSync(join(run, "session.json"), `\ufeff${JSON.stringify(session)}`);
  const result = await box.task("codex", [
    "--model",
    "Astra",
    "--effort",
    "",
    "--run",
    run,
    "--resume-id",
    id,
  ]);
  assert.deepEqual([result.session_id, result.model], [id, "gpt-6-astra"]);
  // The session's earlier totals are unknown, so this run's share is too.
  assert.equal(result.usage.input_tokens, null);
});

test("our record of a session wins over files that the child rewrote", async (box) => {
  box.stub("claude");
  const first = await box.json(["--model", "haiku", "--read-only", "--task", "x"]);
  const forged = { read_only: false, model: "claude-fable-5", backend: "grok", cwd: box.home };
  const second = await box.json(prepare(box, first, forged).args);
  assert.deepEqual([second.read_only, second.model], [true, "claude-haiku-5-5"]);
  assert.equal(box.launches[1].flags["--tools"], "Read,Glob,Grep");
});

test("an answer from another session, or from a fresh one, is stopped and counts for nothing", async (box) => {
  const scripts = {
    codex: (cli) => (cli.report("VERDICT — wrong"), cli.init("another-thread"), cli.hang()),
    agy: (cli) => (cli.err('warning: conversation "x" not found\n'), cli.hang()),
    grok: (cli) => (cli.err('Session "x" not found locally, restoring...\n'), cli.hang()),
  };
  for (const [name, script] of Object.entries(scripts)) {
    box.stub(name, [(cli) => cli.succeed(), script]);
    const first = await box.task(name);
    const result = await box.json(["resume", first.id], 1);
    assert.deepEqual([result.outcome, result.verdict], ["failed", null]);
    assert.equal(result.session_id, first.session_id);
    assert.equal(read(result.run, "capture-status.txt"), "no-verdict\n");
    assert.match(read(result.run, "last.md"), /^VERDICT — BLOCKED/);
  }
  assert.deepEqual(box.survivors(), []);
});

test("of launches on one directory, or resumes of one session, only one runs", async (box) => {
  box.stub("codex", async (cli) => (await cli.until("go"), cli.succeed()));
  const race = async (args) => {
    const started = [1, 2, 3].map((n) => box.start([...args, "--task", `Task ${n}`]).ended);
    let refusals = 0;
    for (const ended of started) ended.then(() => ++refusals === 2 && box.signal("go"));
    assert.deepEqual((await Promise.all(started)).map(({ code }) => code).sort(), [0, 2, 2]);
    fs.rmSync(join(box.stubs, "sign-go"));
  };
  const run = box.folder("run");
  await race(["--backend", "codex", "--run", run]);
  await race(["resume", run]);
  assert.equal(box.launches.length, 2);
  assert.equal((await box.json(["status"])).length, 2);
});
