import assert from "node:assert/strict";
import { Calls } from "../../lib/mcp/calls.ts";

function rig() {
  const calls = new Calls({ waitMs: 10, answerMs: 30, progressMs: 1000 });
  const jobs = [];
  const work = ({ caller }) => new Promise((finish) => jobs.push({ caller, finish }));
  const ask = (given = { task: "a" }, signal = new AbortController().signal) =>
    calls.answer({ name: "spawn", given, signal, onProgress() {} }, work);
  return { calls, jobs, work, ask };
}

Deno.test("a repeated call joins the slow work, and a call after its answer is new", async () => {
  const { jobs, ask } = rig();
  assert.match((await ask({ task: "a", wait: "1s" })).text, /call spawn again/);
  assert.match((await ask({ wait: "1s", task: "a" })).text, /call spawn again/);
  const joined = ask({ task: "a", wait: "1s" });
  jobs[0].finish({ text: "done" });
  assert.deepEqual([await joined, jobs.length], [{ text: "done" }, 1]);
  await ask({ task: "a", wait: "1s" });
  assert.equal(jobs.length, 2);
});

Deno.test("an answer that came between two calls is kept, and says its age", async () => {
  const { calls, jobs, ask } = rig();
  await ask();
  await ask({ task: "b" });
  for (const { finish } of jobs) finish({ text: "broke", isError: true });
  await calls.finish();
  assert.deepEqual(await ask(), { text: "your earlier call ended 0s ago:\nbroke", isError: true });
  assert.equal(jobs.length, 2);
});

Deno.test("an apply after an undo is not answered with the apply from before", async () => {
  const { calls, jobs, work } = rig();
  const { signal } = new AbortController();
  for (const name of ["apply", "undo", "apply"]) {
    await calls.answer({ name, given: { run: "last" }, signal, onProgress() {} }, work);
    jobs.at(-1).finish({ text: "done" });
  }
  assert.equal(jobs.length, 3);
});

Deno.test("equal calls that are made side by side are each done", async () => {
  const { jobs, ask } = rig();
  await Promise.all([ask(), ask()]);
  await Promise.all([ask(), ask()]);
  assert.equal(jobs.length, 2);
});

Deno.test("a slow launch that has its id names wait", async () => {
  const { jobs, ask } = rig();
  const answer = ask();
  await Promise.resolve();
  jobs[0].caller.onStart({ id: "ID" });
  assert.match((await answer).text, /do not start it again: wait \{"runs":\["ID"\]\}$/);
});

Deno.test("a cancel reaches the work, and running out of time does not", async () => {
  const { jobs, ask } = rig();
  await ask();
  assert.equal(jobs[0].caller.signal.aborted, false);
  await ask(undefined, AbortSignal.abort());
  assert.equal(jobs[0].caller.signal.aborted, true);
});
