/** The operations in this very process, with a clock of the test's own. */
import assert from "node:assert/strict";
import fs from "node:fs";
import process from "node:process";
import { briefFromText } from "../../lib/capture/brief.ts";
import { cancelRuns } from "../../lib/operations/cancel.ts";
import { resume } from "../../lib/operations/resume.ts";
import { spawn } from "../../lib/operations/spawn.ts";
import { listRuns } from "../../lib/operations/status.ts";
import { wait } from "../../lib/operations/wait.ts";
import { wallClock } from "../../lib/system/clock.ts";
import { HOUR } from "../../lib/text/duration.ts";
import { fakeClock } from "../support/histories.ts";
import { eventually, Sandbox } from "../support/sandbox.ts";
import { test } from "../support/test.ts";

const TASK = briefFromText("Fix it");
const hostOf = (box, clock = wallClock) => (
  { env: box.env, cwd: box.project, home: box.state, clock }
);

test("a 20-hour wait passes in no time on another clock", async (box) => {
  box.stub("codex", [
    (cli) => (cli.init(), cli.fail("You've hit your usage limit. Try again in 20 hours.")),
    (cli) => cli.succeed(),
  ]);
  const [result] = await spawn(hostOf(box, fakeClock()), TASK, { backend: "codex" });
  const tookMs = Date.parse(result.ended_at) - Date.parse(result.started_at);
  assert.deepEqual([result.verdict, tookMs], ["done", 20 * HOUR + 75_000]);
});

test("a fix round that a limit turned away is asked for again after the wait", async (box) => {
  box.stub("codex", [
    (cli) => cli.succeed(),
    (cli) => (cli.init(), cli.fail("You've hit your usage limit. Try again in 1 hour.")),
    (cli) => cli.succeed(),
  ]);
  const options = { backend: "codex", verify: "echo not ok 1&& exit 1", "fix-rounds": 1 };
  await spawn(hostOf(box, fakeClock()), TASK, options);
  assert.match(box.launches[2].prompt, /usage limit[^]*The check failed[^]*```text\nnot ok 1\n/);
});

test("operations run side by side, each in its own surroundings, and leave none behind", async (box) => {
  const other = new Sandbox();
  const traces = () => [
    process.listenerCount("SIGTERM") + process.listenerCount("SIGINT"),
    Deno.permissions.querySync({ name: "net" }).state,
  ];
  const before = traces();
  try {
    box.stub("codex", (cli) => cli.succeed("VERDICT — one"));
    other.stub("codex", (cli) => (cli.init(), cli.signal("working"), cli.hang()));
    const abort = new AbortController();
    const hanging = spawn(hostOf(other), TASK, { backend: "codex" }, { signal: abort.signal });
    const host = hostOf(box);
    const [[first], [second]] = await Promise.all([
      spawn(host, TASK, { backend: "codex", run: "named" }),
      spawn(host, TASK, { backend: "codex", wait: 0 }),
    ]);
    const [resumed] = await resume(host, "named", undefined, {});
    const [waited] = await wait(host, [second.id], {});
    assert.deepEqual([first, waited, resumed].map(({ verdict }) => verdict), ["one", "one", "one"]);
    assert.ok(fs.existsSync(`${box.project}/named/last.md`));

    await other.until("working");
    const [{ id }] = (await listRuns(hostOf(other), {})).results;
    assert.equal((await cancelRuns(hostOf(other), [id]))[0].result.outcome, "cancelled");
    assert.equal((await hanging)[0].outcome, "cancelled");
    assert.equal((await listRuns(host, {})).results.length, 3);
    await eventually(() => other.survivors().length === 0);
    assert.deepEqual(traces(), before);
  } finally {
    await other.dispose();
  }
});
