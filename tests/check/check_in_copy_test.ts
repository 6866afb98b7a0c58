import assert from "node:assert/strict";
import { join } from "node:path";
import { checkInCopy } from "../../lib/run/check/in-copy.ts";
import { fakeClock } from "../support/histories.ts";
import { COMMAND, eventually, exists, isAlive, read } from "../support/sandbox.ts";
import { NEEDS, test } from "../support/test.ts";
import { inWorktree, workTest } from "../support/work.ts";

function check(box, command, more = {}) {
  const host = { env: box.env, cwd: box.project, home: box.state, clock: fakeClock() };
  const copy = { from: box.project, to: box.folder("scratch", "tree") };
  return checkInCopy({ host, command, project: box.project, copy, ...more });
}

test("the check of an apply masks keys, launches no run and leaves no process", async (box) => {
  box.stub("codex");
  box.env.CODEX_API_KEY = "sk-made-up-0123456789";
  const launch = `${COMMAND.map((word) => `'${word}'`).join(" ")} --backend codex --task x`;
  const line = `sleep 100 & echo $! > ${box.root}/pid; echo $CODEX_API_KEY; ${launch}`;
  const { exitCode, failure } = await check(box, line);
  assert.deepEqual([exitCode, box.launches.length], [2, 0]);
  assert.match(failure, /^\[redacted\]\n.*you are the worker/);
  assert.equal(await isAlive(Number(read(box.root, "pid"))), false);
}, NEEDS.posix);

test("the check of an apply takes its turn, and can be interrupted", async (box) => {
  const stop = new AbortController();
  const first = check(box, `touch ${join(box.root, "held")}; sleep 100`, { signal: stop.signal });
  const interrupted = assert.rejects(first, /enough/);
  await eventually(() => exists(box.root, "held"));
  const holders = [];
  const onWait = (holder) => (holders.push(holder), stop.abort(new Error("enough")));
  assert.equal((await check(box, "true", { onWait })).exitCode, 0);
  await interrupted;
  assert.deepEqual(holders, ["an apply"]);
}, NEEDS.posix);

workTest("the check of an apply that is killed ends too", async (box) => {
  box.repository({ a: "1\n" });
  const { id } = await inWorktree(box, "echo 2 > a");
  const line = `sleep 100 & echo $! > ${box.root}/new; mv ${box.root}/new ${box.root}/pid; wait`;
  const { child } = box.start(["apply", id, "--verify", line]);
  await eventually(() => exists(box.root, "pid"));
  child.kill("SIGKILL");
  await eventually(async () => !await isAlive(Number(read(box.root, "pid"))));
  assert.equal(read(box.project, "a"), "1\n");
});
