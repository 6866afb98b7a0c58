/**
 * `deno task soak [--runs N] [--seed N]`: many runs, 20 at a time, killed at random moments. Then a
 * fifth as many are taken up by strangers, and as many again go through the queue.
 */
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { parseArgs } from "node:util";
import * as fc from "fast-check";
import { orUndefined } from "../../lib/errors.ts";
import { listProcesses } from "../../lib/system/process-table.ts";
import { CLIS, eventually, readIfThere, Sandbox, sleep } from "../support/sandbox.ts";
import { soakQueue, soakTakeUp } from "./soak-custody.ts";

const AT_A_TIME = 20;
const { values } = parseArgs({
  options: { runs: { type: "string", default: "200" }, seed: { type: "string", default: "1" } },
});
const cases = await fc.sample(
  fc.noBias(fc.record({
    cli: fc.constantFrom(...CLIS),
    background: fc.boolean(),
    blow: fc.constantFrom("none", "SIGINT", "SIGTERM", "SIGKILL", "cancel", "supervisor", "child"),
    afterMs: fc.integer({ min: 0, max: 6000 }),
  })),
  { seed: Number(values.seed), numRuns: Number(values.runs) },
);

const box = new Sandbox();
for (const name of CLIS) {
  box.stub(name, async (cli) => {
    const [, number] = /task (\d+)/.exec(cli.prompt);
    cli.init();
    await cli.daemon({ stubborn: number % 10 === 0 });
    cli.report(`VERDICT — task ${number}`);
    await cli.sleep(number * 137 % 2000);
    cli.finish();
  });
}

/** Signals a process only while it is still one that works in this sandbox. */
async function kill(pid, signal) {
  const ours = await listProcesses(`HARNESS_SUBAGENT_HOME=${box.state}`);
  if (ours.some((row) => row.pid === pid && row.marked)) {
    orUndefined(() => process.kill(pid, signal));
  }
}

async function soakOne({ cli, background, blow, afterMs }, number) {
  const run = box.folder("runs", String(number));
  const task = ["--backend", cli, "--task", `task ${number}`, "--run", run];
  const { child, ended, output } = box.start([...task, ...(background ? ["--wait", "5m"] : [])]);
  await Promise.race([ended, sleep(afterMs)]);
  const id = /run (\S+) started/.exec(output.stderr)?.[1];
  const launch = box.launches.find(({ env }) => env.HARNESS_SUBAGENT_RUN === run);
  if (blow.startsWith("SIG")) await kill(child.pid, blow);
  else if (blow === "cancel") await box.run(["cancel", run]);
  else if (blow === "supervisor" && id) await kill(box.record(id).supervisor.pid, "SIGKILL");
  else if (blow === "child") await kill(launch?.pid, "SIGKILL");
  const { code } = await ended;
  if (blow === "none") assert.equal(code, 0, output.stdout + output.stderr);
}

const queue = cases.entries();
await Promise.all(Array.from({ length: AT_A_TIME }, async () => {
  for (const [number, each] of queue) await soakOne(each, number);
}));

// Nobody waits for these runs or cancels them: they have to end by themselves.
const results = await eventually(async () => {
  const all = await box.json(["status", "--all"]);
  return all.every(({ outcome }) => outcome !== "running") && all;
});
await eventually(async () =>
  (await listProcesses(`HARNESS_SUBAGENT_HOME=${box.state}`)).every((row) => !row.marked)
);
assert.deepEqual(box.survivors(), [], "orphans");
assert.deepEqual(fs.readdirSync(box.project), [], "files left in the project");
for (const number of cases.keys()) {
  for (const name of ["report.md", "last.md"]) {
    const named = /task (\d+)/.exec(readIfThere(join(box.root, "runs", String(number), name)))?.[1];
    assert.equal(Number(named ?? number), number, "a report in the wrong directory");
  }
}
for (const { outcome, verdict, title } of results) {
  if (outcome === "reported") assert.equal(verdict, title);
}

const counts = Object.entries(Object.groupBy(results, ({ outcome }) => outcome))
  .map(([outcome, runs]) => `${runs.length} ${outcome}`).sort();
console.log(
  `${cases.length} launches: ${counts.join(", ")}, ${
    cases.length - results.length
  } killed before they began`,
);
console.log("no orphan, no run left running, no report in the wrong directory");
await box.dispose();

for (const soak of [soakTakeUp, soakQueue]) {
  console.log(await soak(Math.ceil(Number(values.runs) / 5), Number(values.seed)));
}
