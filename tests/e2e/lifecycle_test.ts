/** Runs that are cut short, taken up again, or outlive what they were started with. */
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { endEverything, untilPhase } from "../support/lifecycle.ts";
import { eventually, exists, read, sleep } from "../support/sandbox.ts";
import { inParallel, NEEDS, test } from "../support/test.ts";

const limitIn = (span) => `You've hit your usage limit. Try again in ${span}.`;
const editThenLimit = (cli) => (cli.init(), cli.write("a", "2"), cli.fail(cli.data));

async function waitingRun(box, span, args = [], options = {}) {
  box.stub("codex", [editThenLimit, (cli) => cli.succeed()], { data: limitIn(span) });
  const { id } = await box.task("codex", ["--wait", "0", ...args], 75, options);
  await untilPhase(box, id, "waiting");
  return id;
}

test(
  "a wait outlives a power cut and a shutdown, and several callers resume it once",
  () =>
    inParallel([["SIGKILL"], ["SIGTERM"], ["SIGKILL", "--worktree"]], async (box, how) => {
      const [signal, ...args] = how;
      box.repository({ a: "1" });
      const id = await waitingRun(box, "1 second", args, { env: { CODEX_API_KEY: "first" } });
      await endEverything(box, signal);
      const seen = await box.json(["status", id]);
      assert.deepEqual([seen.outcome, seen.unwatched, seen.changed_files], ["waiting", true, [
        "a",
      ]]);
      assert.match((await box.run(["status", id])).stdout, /nothing is watching it.* wait /);

      await box.run(["clean", "--older-than", "0"]);
      await box.json(["wait", id], 75, { env: { HARNESS_SUBAGENT_RUN: box.root } });
      await box.refused(["resume", id], /in use by run/);
      assert.equal((await box.json(["status", id])).unwatched, true);

      const env = { CODEX_API_KEY: "second" };
      const results = await Promise.all([1, 2, 3].map(() => box.json(["wait", id], 0, { env })));
      assert.deepEqual(results, Array(3).fill(results[0]));
      assert.deepEqual([results[0].id, results[0].changed_files], [id, ["a"]]);
      assert.deepEqual(box.launches.map(({ env }) => env.CODEX_API_KEY), ["first", "second"]);
    }),
  NEEDS.git,
  NEEDS.posix,
);

test(
  "wait without ids takes up this project's runs, and with --all every project's",
  async (box) => {
    assert.equal((await box.run(["wait"])).stdout, "no unfinished runs in this project\n");
    const here = await waitingRun(box, "5 hours");
    const elsewhere = await waitingRun(box, "5 hours", ["--project", box.folder("other")]);
    await endEverything(box);
    const unwatched = async () =>
      (await box.json(["status", "--all"])).filter((run) => run.unwatched).map(({ id }) => id);
    assert.deepEqual((await box.json(["wait", "--wait", "0"], 75)).map(({ id }) => id), [here]);
    assert.deepEqual(await unwatched(), [elsewhere]);
    await box.json(["wait", "--all", "--wait", "0"], 75, { cwd: box.root });
    assert.deepEqual([await unwatched(), box.launches.length], [[], 2]);
  },
  NEEDS.posix,
);

test("a wait whose supervisor alone is killed goes on waiting, until cancel", async (box) => {
  const id = await waitingRun(box, "5 hours");
  process.kill(box.record(id).supervisor.pid, "SIGKILL");
  await eventually(async () => (await box.json(["status", id])).unwatched);
  assert.match((await box.run(["cancel", id])).stdout, /^cancelled[^]*limit resets/);
  assert.deepEqual([(await box.json(["wait", id], 143)).outcome, box.launches.length], [
    "cancelled",
    1,
  ]);
});

test("a check that a shutdown ends has not failed", async (box) => {
  box.stub("codex");
  const check = "trap 'exit 143' TERM; echo $$ > pid; touch started; sleep 100 & wait";
  const { id } = await box.task("codex", ["--wait", "0", "--verify", check], 75);
  await eventually(() => exists(box.project, "started"));
  const { supervisor } = box.record(id);
  process.kill(Number(read(box.project, "pid")), "SIGTERM");
  await sleep(100);
  process.kill(supervisor.pid, "SIGTERM");
  assert.equal((await box.json(["wait", id], 143)).verify.exit_code, null);
}, NEEDS.posix);

test("status never shows an earlier verdict for a run that was cut in a fix round", async (box) => {
  box.stub("codex", [(cli) => cli.succeed(), (cli) => (cli.init(), cli.signal("in"), cli.hang())]);
  const { id } = await box.task(
    "codex",
    ["--wait", "0", "--verify", "exit 1", "--fix-rounds", "1"],
    75,
  );
  await box.until("in");
  await endEverything(box);
  const { outcome, verdict } = await box.json(["status", id]);
  assert.deepEqual([outcome, verdict], ["lost", null]);
}, NEEDS.posix);

test("a run cut in its check is lost, keeps what was known, and launches nothing", async (box) => {
  box.stub("codex");
  const check = "echo ran >> checks; sleep 60";
  const { id } = await box.task("codex", ["--verify", check, "--wait", "0"], 75);
  await eventually(() => exists(box.project, "checks"));
  await endEverything(box);
  const results = [await box.json(["status", id]), await box.json(["wait", id], 1)];
  for (const { outcome, verdict, cli_exit_code, verify } of results) {
    assert.deepEqual([outcome, verdict, cli_exit_code, verify.exit_code], [
      "lost",
      "done",
      0,
      null,
    ]);
  }
  assert.deepEqual([box.launches.length, read(box.project, "checks")], [1, "ran\n"]);
  assert.equal(read(results[1].run, "last.md"), "VERDICT — done\n\nDetails.\n");
}, NEEDS.posix);

const draftThenLimit = (cli) => {
  cli.report("VERDICT — all tests pass");
  cli.init();
  cli.fail(cli.data);
};

const AFTER_A_DRAFT = {
  async "a corrected draft does not bring the old report back"(box) {
    box.stub("codex", [draftThenLimit, (cli) => {
      cli.init();
      cli.write(/\S+report-draft\.md/.exec(cli.prompt)[0], "VERDICT — FAILED");
      cli.finish("VERDICT — FAILED");
    }], { data: limitIn("1 second") });
    const { verdict, run } = await box.task("codex");
    assert.deepEqual([verdict, read(run, "last.md")], ["FAILED", "VERDICT — FAILED"]);
  },

  async "after a second failure the draft is marked as one"(box) {
    box.stub("codex", [draftThenLimit, (cli) => (cli.init(), cli.fail("broke"))], {
      data: limitIn("1 second"),
    });
    const { verdict, run } = await box.task("codex", [], 1);
    assert.deepEqual([verdict, read(run, "capture-status.txt")], [null, "no-verdict\n"]);
    assert.match(
      read(run, "last.md"),
      /^VERDICT — BLOCKED[^]*draft:\n\n> VERDICT — all tests pass/,
    );
  },

  async "a draft is no report after a cancel either"(box) {
    box.stub("codex", draftThenLimit, { data: limitIn("5 hours") });
    const { id, run } = await box.task("codex", ["--wait", "1m"], 75);
    await box.run(["cancel", id]);
    assert.equal(read(run, "capture-status.txt"), "no-verdict\n");
  },
};

test("a draft from before a limit never passes for the report", () =>
  inParallel(Object.keys(AFTER_A_DRAFT), (box, name) => AFTER_A_DRAFT[name](box)));

test("a lost run never writes into a directory that was deleted or used again", async (box) => {
  box.stub("codex", (cli) => (cli.init(), cli.signal("working"), cli.hang()));
  box.stub("claude");
  const [reused, deleted] = [join(box.root, "reused"), join(box.root, "deleted")];
  const lost = [];
  for (const run of [reused, deleted]) {
    lost.push(await box.task("codex", ["--run", run, "--wait", "0"], 75));
  }
  await eventually(() => box.launches.length === 2);
  await endEverything(box);
  for (const run of [reused, deleted]) fs.rmSync(run, { recursive: true });
  const fresh = await box.task("claude", ["--run", reused]);
  const files = () => fs.readdirSync(reused).map((name) => [name, read(reused, name)]);
  const before = files();

  await box.run(["clean"]);
  assert.deepEqual([files(), exists(deleted)], [before, false]);
  assert.equal((await box.json(["status", reused])).id, fresh.id);
  for (const { id } of lost) {
    assert.match(read((await box.json(["wait", id], 1)).run, "last.md"), /the run was lost/);
  }
}, NEEDS.posix);

test("a run that was resumed points to the run that went on", async (box) => {
  box.stub("codex", [(cli) => (cli.init(), cli.hang()), (cli) => cli.succeed()]);
  const { id } = await box.task("codex", ["--wait", "0"], 75);
  await eventually(() => box.record(id).sessionId);
  await box.run(["cancel", id]);
  const second = await box.json(["resume", id]);
  const first = await box.json(["wait", id], 143);
  assert.deepEqual([first.resumed_as, first.resume_command], [second.id, null]);
  assert.match(
    (await box.run(["wait", id])).stdout,
    RegExp(`next: it was resumed as ${second.id}`),
  );
});

test("a run whose record cannot be written has one ending all the same", async (box) => {
  box.stub("codex", async (cli) => (cli.init(), await cli.until("go"), cli.succeed()));
  const { id, ended } = box.start(["--backend", "codex", "--task", "x", "--json"]);
  const folder = join(box.state, "records", await id());
  await eventually(async () => box.record(await id()).sessionId);
  fs.renameSync(folder, `${folder}-away`);
  box.signal("go");
  const { code, stdout } = await ended;
  fs.renameSync(`${folder}-away`, folder);
  const [first, later] = [JSON.parse(stdout), await box.json(["wait", await id()], code)];
  assert.deepEqual([first.outcome, first.verdict], ["lost", "done"]);
  assert.deepEqual([later.outcome, later.verdict], ["lost", "done"]);
}, NEEDS.posix);
