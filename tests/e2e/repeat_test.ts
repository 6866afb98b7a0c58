/** A task is never started twice, and no ending goes unseen. */
import assert from "node:assert/strict";
import { briefFromText } from "../../lib/capture/brief.ts";
import { cancelRuns } from "../../lib/operations/cancel.ts";
import { resume } from "../../lib/operations/resume.ts";
import { spawn } from "../../lib/operations/spawn.ts";
import { listRuns, status } from "../../lib/operations/status.ts";
import { wait } from "../../lib/operations/wait.ts";
import { hostOf } from "../support/custody.ts";
import { endEverything, untilPhase } from "../support/lifecycle.ts";
import { idIn, serverTest } from "../support/mcp-client.ts";
import { eventually } from "../support/sandbox.ts";
import { NEEDS, test } from "../support/test.ts";

const TASK = briefFromText("Fix it");
const IN_BACKGROUND = { backend: "codex", wait: 0 };
const idsOf = (results) => results.map(({ id }) => id);
const workUntilGo = async (cli) => (cli.init(), await cli.until("go"), cli.succeed());

serverTest("equal requests at once, through both doors, start one run", async (box, mcp) => {
  box.stub("codex", workUntilGo);
  const call = ["--backend", "codex", "--task", "Fix it"];
  const replies = await Promise.all([
    mcp.spawn({ backend: "codex", wait: "0" }),
    ...[["--wait", "0"], ["--wait", "1s", "--json"]].map(async (args) => {
      const { stdout, stderr } = await box.run([...call, ...args]);
      return stdout + stderr;
    }),
  ]);
  assert.equal(new Set(replies.map(idIn)).size, 1);
  assert.equal(replies.filter((text) => /nothing new was started/.test(text)).length, 2, replies);

  if (!NEEDS.posix) {
    const interrupted = box.start(call);
    await eventually(() => interrupted.output.stderr);
    interrupted.child.kill("SIGINT");
    const { code, stderr } = await interrupted.ended;
    assert.deepEqual([code, /still running.* cancel \d/.test(stderr)], [130, true], stderr);
  }
  const inForeground = box.start([...call, "--json"]);
  await eventually(() => inForeground.output.stderr);
  box.signal("go");
  assert.equal(JSON.parse((await inForeground.ended).stdout).id, idIn(replies[0]));
  assert.equal(box.launches.length, 1);
  assert.notEqual((await box.task("codex")).id, idIn(replies[0]));
});

serverTest(
  "a review of new code is a new review, also while the old one goes on",
  async (box, mcp) => {
    box.repository({ a: "1" });
    box.write("a", "2");
    box.stub(
      "codex",
      async (cli) => (cli.init(), await cli.until("go"), cli.succeed("VERDICT — APPROVE")),
    );
    const review = { project: box.project, backend: "codex", review: "HEAD" };
    const cancelled = mcp.start("spawn", review);
    await eventually(() => box.launches.length === 1);
    cancelled.cancel();
    const old = idIn(await mcp.call("spawn", { ...review, wait: "0" }));
    box.git("commit", "-qam", "Two");
    box.write("a", "3");
    const fresh = idIn(await mcp.call("spawn", { ...review, wait: "0" }));
    box.signal("go");
    assert.deepEqual(idsOf(await box.json(["wait"])), [old, fresh]);
    assert.equal(box.launches.length, 2);
  },
  NEEDS.git,
);

test("a repeated model starts several runs, and --run is never matched", async (box) => {
  box.repository({ a: "1" });
  box.stub("codex", workUntilGo);
  const host = hostOf(box);
  const twice = { model: ["Astra", "Astra"], wait: 0 };
  const pair = idsOf(await spawn(host, TASK, twice));
  await cancelRuns(host, [pair[0]]);
  assert.deepEqual([new Set(pair).size, idsOf(await spawn(host, TASK, twice))], [2, pair]);
  const named = [];
  for (const name of ["one", "two"]) {
    named.push(...await spawn(host, TASK, { ...IN_BACKGROUND, run: box.folder(name) }));
  }
  const all = [...pair, ...idsOf(named)];
  await assert.rejects(cancelRuns(host, [...all, "nonsense"]), /no run "nonsense"/);
  const cancelled = await cancelRuns(host, [...all, all[3]]);
  assert.deepEqual(cancelled.map(({ hadEnded }) => hadEnded), [true, false, false, false]);
  assert.deepEqual(box.survivors(), []);
}, NEEDS.git);

test(
  "a question about another commit, or work for another branch, is a new request",
  async (box) => {
    box.repository({ a: "1" });
    box.stub("codex", workUntilGo);
    const kinds = [{ "read-only": true }, { worktree: true }, {}];
    const launchEach = async () => {
      const launches = kinds.map((kind) => spawn(hostOf(box), TASK, { ...IN_BACKGROUND, ...kind }));
      return idsOf((await Promise.all(launches)).flat());
    };
    const first = await launchEach();
    const matches = async () => (await launchEach()).map((id) => first.includes(id));
    box.git("commit", "-q", "--allow-empty", "-m", "Two");
    assert.deepEqual(await matches(), [false, true, true]);
    box.git("switch", "-qc", "other");
    assert.deepEqual(await matches(), [false, false, true]);
  },
  NEEDS.git,
);

test("a repeated resume returns its run, and another is refused", async (box) => {
  box.stub("codex", [(cli) => cli.succeed(), workUntilGo]);
  const host = hostOf(box);
  const [{ id }] = await spawn(host, TASK, { backend: "codex" });
  const again = (task) => resume(host, id, briefFromText(task), { wait: 0 });
  assert.deepEqual(idsOf(await again("Go on")), idsOf(await again("Go on")));
  await assert.rejects(again("Stop"), /in use by run/);
});

test("a run that has died does not stand in for a new one", async (box) => {
  box.stub("codex", workUntilGo);
  const [dead] = await spawn(hostOf(box), TASK, IN_BACKGROUND);
  await untilPhase(box, dead.id, "turn");
  await endEverything(box);
  const [fresh] = await spawn(hostOf(box), TASK, IN_BACKGROUND);
  assert.deepEqual([fresh.id === dead.id, box.record(dead.id).result.outcome], [false, "lost"]);
}, NEEDS.posix);

test("a bare wait reports each background ending that no command has shown, once", async (box) => {
  box.stub("codex", async (cli) => (cli.init(), await cli.until("go"), cli.fail("broke")));
  const host = hostOf(box);
  const ids = [];
  for (const task of ["one", "two", "three"]) {
    ids.push(...idsOf(await spawn(host, briefFromText(task), IN_BACKGROUND)));
  }
  box.signal("go");
  await spawn(host, TASK, { backend: "codex" });
  await wait(host, [], { all: true });
  await Promise.all(ids.map((id) => untilPhase(box, id, "ended")));
  assert.deepEqual(await wait(host, [], { all: true }), []);
  await listRuns(host, { all: true });
  assert.deepEqual(await wait(hostOf(box, { cwd: box.home }), [], {}), []);

  await box.run(["status", ids[0]]);
  assert.deepEqual(idsOf(await box.json(["wait"], 1)), ids.slice(1));
  assert.deepEqual(await wait(host, [], {}), []);
  assert.equal((await status(host, ids[1])).outcome, "failed");
});

test("the variable of a run that has ended refuses nothing; any other value does", async (box) => {
  box.stub("claude");
  box.stub("codex", workUntilGo);
  const under = (directory) =>
    hostOf(box, { env: { ...box.env, HARNESS_SUBAGENT_RUN: directory } });
  const [own] = await spawn(hostOf(box), TASK, { backend: "claude" });
  const [named] = await spawn(under(own.run), TASK, { backend: "claude", run: box.folder("run") });
  const [live] = await spawn(under(named.run), TASK, IN_BACKGROUND);
  for (const value of [live.run, box.root, "1"]) {
    await assert.rejects(spawn(under(value), TASK, { backend: "claude" }), /you are the worker/);
  }
  const env = { HARNESS_SUBAGENT_RUN: live.run };
  await Promise.all(
    [...["discard", "apply", "undo", "cancel"].map((name) => [name, own.id]), ["clean"]]
      .map(async (args) => {
        const { code, stderr } = await box.run(args, { env });
        assert.deepEqual([code, /you are the worker/.test(stderr)], [2, true], args[0]);
      }),
  );
});

test("a wait lasts no longer when the clock is set back an hour", async (box) => {
  box.stub("codex", workUntilGo);
  const [{ id }] = await spawn(hostOf(box), TASK, IN_BACKGROUND);
  const { clock } = hostOf(box);
  let offset = 0;
  const setBack = { ...clock, now: () => clock.now() - offset };
  const caller = { onProgress: () => offset = 3_600_000, signal: AbortSignal.timeout(60_000) };
  const [{ outcome }] = await wait(hostOf(box, { clock: setBack }), [id], { wait: 1000 }, caller);
  assert.equal(outcome, "running");
});

test("a repeated call with --after last does not come after itself", async (box) => {
  box.repository({ a: "1" });
  box.stub("codex", workUntilGo);
  const start = async (text, options) =>
    (await spawn(hostOf(box), briefFromText(text), { ...IN_BACKGROUND, ...options }))[0].id;
  await start("First", { worktree: true });
  const second = await start("Second", { after: ["last"] });
  assert.equal(await start("Second", { after: ["last"] }), second);
  const third = await start("Third", { after: ["last"] });
  assert.deepEqual(box.record(third).plan.after, [second]);
}, NEEDS.git);
