import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { listProcesses } from "../../lib/system/process-table.ts";
import { eventually, exists, read } from "../support/sandbox.ts";
import { NEEDS, test } from "../support/test.ts";

const workUntilGo = async (cli) => {
  cli.init();
  cli.tool("npm test");
  await cli.daemon();
  cli.signal("working");
  await cli.until("go");
  cli.succeed();
};

test("a background run is waited for in slices", async (box) => {
  box.stub("codex", workUntilGo);
  const { id } = await box.task("codex", ["--wait", "0"], 75);
  await eventually(() => box.record(id).result.last_action);
  const slice = await box.run(["wait", id, "--wait", "1s"]);
  assert.equal(slice.code, 75);
  assert.match(
    slice.stdout,
    /last action: shell npm test \(idle \w+\)[^]*do not start it again: .* wait \S+ --wait 1s/,
  );
  assert.match(
    (await box.run(["status"])).stdout,
    /running +codex +\w+ +Fix it\n\w+: shell npm test/,
  );

  const following = box.start(["logs", id, "--follow"]);
  await eventually(() => following.output.stdout);
  // Windows can find a daemon only while its parent lives, or from an earlier look.
  await eventually(() =>
    box.record(id).tree.known.some(({ pid }) => pid === box.logged("daemons")[0]?.pid)
  );
  box.signal("go");
  assert.equal((await box.json(["wait", id])).verdict, "done");
  assert.equal(
    (await following.ended).stdout,
    "tool   shell npm test\nsay    Done.\nend    done\n",
  );
  assert.deepEqual(box.survivors(), []);
});

test(
  "a background run survives the kill of its caller's group and is not its descendant",
  async (box) => {
    box.stub("codex", workUntilGo);
    const { child, id, ended } = box.start(["--backend", "codex", "--task", "x", "--wait", "5m"]);
    await box.until("working");
    const { pid } = box.record(await id()).supervisor;
    await eventually(async () => {
      const rows = await listProcesses("no mark");
      const parentOf = (pid) => rows.find((row) => row.pid === pid)?.parent;
      return ![parentOf(pid), parentOf(parentOf(pid))].includes(child.pid);
    });
    process.kill(-child.pid, "SIGKILL");
    await ended;
    box.signal("go");
    assert.equal((await box.json(["wait", await id()])).outcome, "reported");
  },
  NEEDS.posix,
);

test("cancel stops a background run; wait on several gives the first bad code", async (box) => {
  box.stub("codex", workUntilGo);
  box.stub("claude");
  const good = await box.task("claude");
  const { id } = await box.task("codex", ["--wait", "0"], 75);
  await box.until("working");
  await box.json(["wait", good.id, id, "--wait", "0"], 75);
  await box.refused(["resume", id], /in use by run/);
  assert.equal((await box.run(["cancel", id])).code, 0);
  const results = await box.json(["wait", good.run, id], 143);
  assert.deepEqual(results.map(({ outcome }) => outcome), ["reported", "cancelled"]);
  assert.deepEqual(box.survivors(), []);
  assert.match((await box.run(["cancel", good.id])).stdout, /already ended: reported/);
});

test("a killed supervisor leaves a lost run, no process, and a session that resumes", async (box) => {
  box.stub("codex", [workUntilGo, (cli) => cli.succeed()]);
  const { id } = await box.task("codex", ["--wait", "0"], 75);
  await box.until("working");
  await eventually(() => box.record(id).result.session_id);
  process.kill(box.record(id).supervisor.pid, "SIGKILL");
  assert.equal((await box.json(["wait", id], 1)).outcome, "lost");
  await eventually(() => box.survivors().length === 0);
  await box.json(["resume", id]);
});

test("with its watchdog dead too, a run reads lost and cancel ends what is left", async (box) => {
  box.stub("codex", workUntilGo);
  const { id, run } = await box.task("codex", ["--wait", "0"], 75);
  await box.until("working");
  const { supervisor } = box.record(id);
  const helpers = (await listProcesses("no mark"))
    .filter(({ pid, parent }) => parent === supervisor.pid && pid !== box.launches[0].pid);
  for (const { pid } of [...helpers, supervisor]) killIfThere(pid);
  // After a restart, the supervisor's pid and a remembered one belong to strangers.
  const record = box.record(id);
  record.supervisor.pid = process.pid;
  record.tree.known.push({ pid: process.pid, start: "1" });
  fs.writeFileSync(join(box.state, "records", id, "record.json"), JSON.stringify(record));

  assert.equal((await box.json(["status", id])).outcome, "lost");
  assert.equal(box.survivors().length, 2);
  assert.equal((await box.run(["cancel", id])).code, 0);
  assert.deepEqual([box.survivors(), read(run, "capture-status.txt")], [[], "no-verdict\n"]);
}, NEEDS.posix);

/** A short-lived helper may be gone already. */
function killIfThere(pid) {
  try {
    process.kill(pid, "SIGKILL");
  } catch (error) {
    if (error.code !== "ESRCH") throw error;
  }
}

test("status lists this project's ten newest of a thousand, past a damaged record", async (box) => {
  box.stub("codex");
  const own = await box.task("codex", ["--run", box.folder("run")]);
  const record = box.record(own.id);
  for (let count = 0; count < 1000; count++) {
    const id = `20200101-000000-${String(count).padStart(6, "0")}`;
    const project = count % 2 ? box.project : box.home;
    const started_at = new Date(count * 1000).toISOString();
    const copy = {
      ...record,
      plan: { ...record.plan, id, project, startedAt: count * 1000 },
      result: { ...record.result, id, started_at },
    };
    fs.writeFileSync(
      join(box.folder("state", "records", id), "record.json"),
      count === 997 ? "{" : JSON.stringify(copy),
    );
  }
  const listed = await box.json(["status"]);
  assert.deepEqual(listed.slice(0, 3).map(({ id }) => id), [
    own.id,
    "20200101-000000-000999",
    "20200101-000000-000995",
  ]);
  assert.deepEqual([listed.length, (await box.json(["status", "--all"])).length], [10, 1000]);
  assert.match((await box.run(["status"])).stderr, /damaged records: 20200101-000000-000997/);
});

test("logs shows the last 40 lines, shortened, unless --all", async (box) => {
  box.stub("agy", (cli) => {
    for (let step = 1; step <= 50; step++) cli.tool(`step ${step} \x1b[2J${"x".repeat(300)}`);
    cli.say("VERDICT ");
    cli.say("— ok");
    cli.finish("VERDICT — ok");
  });
  const { id } = await box.task("agy");
  const lines = (await box.run(["logs", id])).stdout.trimEnd().split("\n");
  assert.equal(lines.length, 40);
  assert.match(lines[0], /^tool {3}run_command step 13 x+…$/);
  assert.deepEqual(lines.slice(-2), ["say    VERDICT — ok", "end    done"]);
  assert.match(
    (await box.run(["logs", id, "--all"])).stdout,
    /^tool {3}run_command step 1 x{300}\n/,
  );
});

test("clean deletes only old, finished runs of our own", async (box) => {
  box.stub("claude");
  box.stub("codex", workUntilGo);
  const own = await box.task("claude");
  const named = await box.task("claude", ["--run", join(box.state, "runs", "named")]);
  const live = await box.task("codex", ["--wait", "0"], 75);
  fs.writeFileSync(join(own.run, "result.json"), JSON.stringify({ ...own, run: box.project }));
  assert.equal((await box.run(["clean"])).stdout, "removed 0 runs\n");
  assert.equal((await box.run(["clean", "--older-than", "0"])).stdout, "removed 1 run\n");
  assert.deepEqual([own.run, named.run, live.run, box.project].map((path) => exists(path)), [
    false,
    true,
    true,
    true,
  ]);
  assert.deepEqual((await box.json(["status"])).map(({ id }) => id), [live.id, named.id]);
});
