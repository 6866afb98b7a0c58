import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { briefFromText } from "../../lib/capture/brief.ts";
import { cancelRuns } from "../../lib/operations/cancel.ts";
import { spawn } from "../../lib/operations/spawn.ts";
import { tell } from "../../lib/operations/tell.ts";
import { wait } from "../../lib/operations/wait.ts";
import { resolveAfter } from "../../lib/store/lookup.ts";
import { listProcesses } from "../../lib/system/process-table.ts";
import { HOUR } from "../../lib/text/duration.ts";
import { hostOf, recordFile, waitingRun } from "../support/custody.ts";
import { endEverything, untilPhase } from "../support/lifecycle.ts";
import { idIn, serverTest } from "../support/mcp-client.ts";
import { eventually, read, readIfThere } from "../support/sandbox.ts";
import { inParallel, NEEDS, test } from "../support/test.ts";

/** Task "hold" goes on until the sign "go", and task "fail" fails. */
const worker = async (cli) => {
  const [, name] = /task:(\w+)/.exec(cli.prompt) ?? [];
  cli.init();
  if (name?.startsWith("hold")) await cli.until("go");
  if (name?.endsWith("fail")) cli.fail("broke");
  if (name !== "look") {
    cli.write(
      `${name}.txt`,
      cli.fs.readdirSync(".").filter((each) => /txt$/.test(each)).join(),
    );
  }
  cli.succeed();
};
const startedTasks = (box) => box.launches.map(({ prompt }) => /task:(\w+)/.exec(prompt)?.[1]);
const outcomesOf = (results) => results.map(({ outcome }) => outcome);

async function queue(box, name, options = { parallel: 1 }, env = {}) {
  const host = hostOf(box, { env: { ...box.env, ...env } });
  const brief = briefFromText(`task:${name}`);
  return (await spawn(host, brief, { backend: "codex", wait: 0, ...options }))[0].id;
}

serverTest(
  "--parallel starts the oldest run when a place is free, in any project",
  async (box, mcp) => {
    box.stub("codex", worker);
    box.stub("claude", worker);
    const first = await queue(box, "hold", { project: box.folder("other") });
    const call = { backend: "codex", task: "task:second", parallel: 1, wait: "0" };
    const text = await mcp.spawn(call);
    assert.match(text, /^queued/);
    const env = { DATABASE_URL: "postgres://localhost/third", "odd.name": "kept" };
    const third = await queue(box, "third", { parallel: 1 }, env);
    const dropped = await queue(box, "dropped");
    assert.equal((await tell(hostOf(box), third, "Be brief")).isDelivered, false);
    assert.equal((await cancelRuns(hostOf(box), [dropped]))[0].result.outcome, "cancelled");
    await eventually(() => box.launches.length === 1);
    await box.json(["--backend", "claude", "--task", "task:other", "--parallel", "1"]);

    // No command is running now: each run's end starts the next.
    box.signal("go");
    await untilPhase(box, third, "ended");
    assert.deepEqual(startedTasks(box), ["hold", "other", "second", "third"]);
    const { prompt, env: { DATABASE_URL } } = box.launches[3];
    assert.deepEqual([/Be brief/.test(prompt), DATABASE_URL], [true, env.DATABASE_URL]);
    const [one, two, three] = [first, idIn(text), third].map((id) => box.record(id));
    assert.ok(
      one.history.at(-1).at <= two.history[0].at && two.history.at(-1).at <= three.history[0].at,
    );
    assert.deepEqual([three.result.outcome, three.result.warnings], ["reported", []]);
  },
);

test("a run in the foreground waits for its turn too, outside its timeout", async (box) => {
  box.stub("codex", worker);
  await queue(box, "hold");
  const args = ["--backend", "codex", "--task", "task:next", "--parallel", "1", "--json"];
  const { id, ended } = box.start(args);
  assert.equal((await box.json(["wait", await id(), "--wait", "1s"], 75)).outcome, "queued");
  box.signal("go");
  assert.equal((await ended).code, 0);
  const { history } = box.record(await id());
  const [admitted, turn] = ["admitted", "turn"].map((kind) =>
    history.find(({ is }) => is === kind)
  );
  const counted = history.reduce((sum, { workedMs = 0 }) => sum + workedMs, 0);
  assert.ok(counted <= turn.at - admitted.at, `${counted} ms count toward the timeout`);
});

test(
  "a run that waits for a limit keeps its place, and a queued run has only a shell",
  async (box) => {
    const limited = await waitingRun(box);
    const ids = [await queue(box, "one"), await queue(box, "two")];
    assert.deepEqual(
      outcomesOf(
        await wait(hostOf(box), ids, { wait: HOUR }, { signal: AbortSignal.timeout(60_000) }),
      ),
      ["queued", "queued"],
    );
    const { pid } = box.record(limited).supervisor;
    const others = async () =>
      (await listProcesses(`HARNESS_SUBAGENT_HOME=${box.state}`))
        .filter((row) => row.marked && row.pid !== pid).map(({ name }) => name);
    await eventually(async () => (await others()).every((name) => /^(sh|sleep|tail)$/.test(name)));
    await cancelRuns(hostOf(box), [limited, ...ids]);
    await eventually(async () => (await others()).length === 0);
    assert.equal(box.launches.length, 1);
  },
  NEEDS.posix,
);

test(
  "the queue goes on after its running supervisor is killed, and after a power cut",
  async (box) => {
    box.stub("codex", worker);
    const ids = [];
    for (const name of ["hold1", "hold2", "three", "old"]) ids.push(await queue(box, name));
    await eventually(() => box.launches.length === 1);
    process.kill(box.record(ids[0]).supervisor.pid, "SIGKILL");
    await eventually(() => box.launches.length === 2);
    await endEverything(box);
    assert.equal((await box.json(["status", ids[2]])).unwatched, true);

    const longAgo = Date.now() - 8 * 24 * HOUR;
    const old = box.record(ids[3]);
    old.supervisor.seenAt = longAgo;
    fs.writeFileSync(recordFile(box, ids[3]), JSON.stringify(old));
    fs.utimesSync(recordFile(box, ids[3], "term-0"), new Date(longAgo), new Date(longAgo));
    const results = await box.json(["wait", ...ids], 1, { env: { FOREIGN: "1" } });
    assert.deepEqual(outcomesOf(results), ["lost", "lost", "reported", "skipped"]);
    assert.match(results[3].evidence, /8 days late/);
    assert.deepEqual(startedTasks(box), ["hold1", "hold2", "three"]);
    assert.equal(box.launches[2].env.FOREIGN, undefined);
  },
  NEEDS.posix,
);

test("a queued run in place does not start on another branch", async (box) => {
  box.repository({ a: "1" });
  box.stub("codex", worker);
  await queue(box, "hold", { worktree: true });
  const id = await queue(box, "next");
  box.git("switch", "-qc", "hotfix");
  box.signal("go");
  const [{ outcome, evidence }] = await wait(hostOf(box), [id], {});
  assert.deepEqual([outcome, startedTasks(box)], ["skipped", ["hold"]]);
  assert.match(evidence, /to the branch hotfix/);
}, NEEDS.git);

test(
  "--after starts on the work of runs that ended well, and is skipped after others",
  async (box) => {
    box.repository({ a: "1" });
    box.stub("codex", worker);
    const good = await queue(box, "hold", { worktree: true });
    const bad = await queue(box, "holdfail", { worktree: true });
    const link = await queue(box, "look", { after: [good], "read-only": true });
    const onGood = await queue(box, "built", { after: [link] });
    const onBoth = await queue(box, "never", { after: [good, bad] });
    const onSkipped = await queue(box, "neither", { after: [onBoth] });
    box.signal("go");
    const results = await wait(hostOf(box), [onGood, onBoth, onSkipped], {});
    assert.deepEqual(outcomesOf(results), ["reported", "skipped", "skipped"]);
    assert.deepEqual(results[0].changed_files, ["built.txt"]);
    assert.equal(read(results[0].worktree.path, "built.txt"), "hold.txt");
    assert.match(results[1].evidence, RegExp(`run ${bad}, which did not end well \\(failed\\)`));
    assert.deepEqual(startedTasks(box).sort(), ["built", "hold", "holdfail", "look"]);
  },
  NEEDS.git,
);

test("--after follows a task to its latest run", async (box) => {
  box.repository({ a: "1" });
  box.stub("codex", [
    (cli) => (cli.init(), cli.say("Hm"), cli.fail("broke")),
    (cli) => cli.succeed(),
  ]);
  const { id } = await box.task("codex", ["--worktree"], 1);
  const resumed = await box.json(["resume", id]);
  assert.deepEqual(resolveAfter(hostOf(box), [id, resumed.id], box.project), [resumed.id]);
}, NEEDS.git);

test("--after heeds what happens to the earlier tasks while it is queued", async (box) => {
  box.repository({ a: "1" });
  box.stub("codex", worker);
  const ended = async (name, options) => {
    const id = await queue(box, name, options);
    await wait(hostOf(box), [id], {});
    return id;
  };
  const rework = (id, name) =>
    box.json(["resume", id, "--task", `task:${name}`, "--wait", "0"], 75);
  const good = await ended("good", { worktree: true });
  const bad = await ended("bad", { worktree: true });
  const middle = await ended("middle", { after: [bad] });
  const undone = await ended("undone", {});
  box.stub("claude", async (cli) => (await cli.until("open"), cli.succeed()));
  const gate = await queue(box, "gate", { backend: "claude", worktree: true });
  const ids = [];
  for (const id of [good, bad, middle, undone]) {
    ids.push(await queue(box, "next", { after: [id, gate] }));
  }
  await box.run(["undo", undone]);
  box.stub("codex", async (cli) => {
    const [, name] = /task:(\w+)/.exec(cli.prompt);
    cli.init();
    if (name !== "next") await cli.until("go");
    cli.write(`${name}.txt`, cli.fs.readdirSync(".").join());
    name === "broken" ? cli.fail("broke") : cli.succeed();
  });
  await rework(good, "better");
  const { id: broken } = await rework(bad, "broken");
  box.signal("open");
  assert.match((await wait(hostOf(box), [ids[3]], {}))[0].evidence, /whose work was undone/);
  assert.deepEqual(ids.slice(0, 3).map((id) => box.record(id).phase.is), Array(3).fill("queued"));

  box.signal("go");
  const results = await wait(hostOf(box), ids, {});
  assert.deepEqual(outcomesOf(results), ["reported", "skipped", "skipped", "skipped"]);
  assert.match(read(results[0].worktree.path, "next.txt"), /better/);
  for (const at of [1, 2]) assert.match(results[at].evidence, RegExp(`${broken}, which did not`));
  await box.run(["discard", broken, "--force"]);
  assert.match((await box.run(["status", ids[1]])).stdout, /discarded: start it as a new run/);
}, NEEDS.git);

test(
  "a run whose CLI failed as it started can be resumed, and so can those after it",
  async (box) => {
    box.repository({ a: "1" });
    box.stub("codex", (cli) => cli.exit(1));
    const first = await queue(box, "first", {});
    const second = await queue(box, "second", { after: [first] });
    assert.deepEqual(outcomesOf(await wait(hostOf(box), [first, second], {})), [
      "failed",
      "skipped",
    ]);
    assert.match((await box.run(["tell", second, "Be brief"])).stderr, /say it with: .* resume/);
    box.stub("codex", worker);
    for (const id of [first, second]) await box.json(["resume", id]);
    assert.deepEqual(startedTasks(box), ["first", "first", "second"]);
  },
  NEEDS.git,
);

test("a skipped run is no longer held by work that the user has applied", async (box) => {
  box.repository({ a: "1" });
  box.stub("codex", (cli) => (cli.write("a", "2"), cli.succeed("VERDICT — PARTIAL")));
  const { id } = await box.task("codex", ["--worktree"]);
  const skipped = await box.task("codex", ["--after", id], 1);
  await box.run(["apply", id]);
  assert.match((await box.run(["status", skipped.id])).stdout, /queue it again: .* resume/);
}, NEEDS.git);

test("bad input for the queue is refused before anything is written", async (box) => {
  box.repository({ a: "1" });
  box.stub("codex");
  const elsewhere = await box.task("codex", ["--project", box.folder("other")]);
  await assert.rejects(queue(box, "x", { after: ["nonsense"] }), /no run "nonsense"/);
  await assert.rejects(queue(box, "x", { after: [elsewhere.id] }), /a run of this project/);
  await box.refused(["--backend", "codex", "--task", "x", "--parallel", "0"], /--parallel/);
  for (let count = 0; count < 1000; count++) {
    const id = `20200101-000000-${String(count).padStart(6, "0")}`;
    fs.writeFileSync(join(box.state, "unfinished", `${id}..queue`), "");
  }
  await assert.rejects(queue(box, "x"), /1000 runs are queued/);
  assert.deepEqual(fs.readdirSync(join(box.state, "records")), [elsewhere.id]);
}, NEEDS.git);

function setNotify(box, ...words) {
  const file = join(box.folder("home", ".config", "harness-subagent"), "config.toml");
  fs.writeFileSync(file, `notify = ${JSON.stringify(words)}`);
}

test("notify gets the result when a run starts to wait and when it ends", async (box) => {
  const log = join(box.root, "notified; $HOME");
  const script = `const text = await new Response(Deno.stdin.readable).text();
    Deno.writeTextFileSync(Deno.args[0], text, { append: true });`;
  fs.writeFileSync(join(box.root, "notify.js"), script);
  setNotify(box, Deno.execPath(), "run", "-A", "--no-config", join(box.root, "notify.js"), log);
  const notified = () => readIfThere(log).split("\n").slice(0, -1).map((line) => JSON.parse(line));
  const id = await waitingRun(box);
  await eventually(() => notified().length === 1);
  const [{ result }] = await cancelRuns(hostOf(box), [id]);
  await eventually(() => notified().length === 2);
  assert.deepEqual([notified()[0].outcome, notified()[1]], ["waiting", result]);
});

const BAD_NOTIFIERS = [
  [["nowhere"], "nowhere is not on PATH"],
  [["sh", "-c", "echo no display >&2; exit 3"], "exited with 3: no display"],
  [["sh", "-c", "sleep 100"], "stopped after 10s"],
];

test(
  "a notify that is missing, fails or hangs changes nothing",
  () =>
    inParallel(BAD_NOTIFIERS, async (box, [words, fault]) => {
      box.stub("codex");
      setNotify(box, ...words);
      const { id } = await box.task("codex");
      assert.match(read(recordFile(box, id, "notify.log")), RegExp(fault));
    }),
  NEEDS.posix,
);
