/** The soak's runs that change hands. Each function returns a line on what it saw. */
import assert from "node:assert/strict";
import process from "node:process";
import * as fc from "fast-check";
import { orUndefined } from "../../lib/errors.ts";
import { listProcesses } from "../../lib/system/process-table.ts";
import { MINUTE } from "../../lib/text/duration.ts";
import { inNamespace, NEEDS_NAMESPACES } from "../support/custody.ts";
import { endEverything, untilPhase } from "../support/lifecycle.ts";
import { eventually, Sandbox, sleep } from "../support/sandbox.ts";

const sample = (arbitrary, numRuns, seed) => fc.sample(fc.noBias(arbitrary), { seed, numRuns });
const taskOf = ({ prompt }) => /task (\d+)/.exec(prompt)?.[1];

function tally(results) {
  return Object.entries(Object.groupBy(results, ({ outcome }) => outcome))
    .map(([outcome, runs]) => `${runs.length} ${outcome}`).sort().join(", ");
}

async function processesOf(box) {
  return (await listProcesses(`HARNESS_SUBAGENT_HOME=${box.state}`)).filter(({ marked }) => marked);
}

/** Runs that wait for a limit lose their supervisor, and three strangers race to take each up. */
export async function soakTakeUp(count, seed) {
  assert.ok(!NEEDS_NAMESPACES, `the soak ${NEEDS_NAMESPACES}`);
  const stranger = fc.record({
    isContained: fc.boolean(),
    // One that leaves its namespace takes the supervisor that it has started with it.
    wait: fc.constantFrom("0", "5m"),
    afterMs: fc.integer({ min: 0, max: 3000 }),
  });
  const cases = await sample(
    fc.record({
      blow: fc.constantFrom("none", "SIGTERM", "SIGKILL"),
      strangers: fc.array(stranger, { minLength: 3, maxLength: 3 }),
    }),
    count,
    seed,
  );
  const box = new Sandbox();
  box.stub("codex", [
    (cli) => (cli.init(), cli.fail("You've hit your usage limit. Try again in 1 second.")),
    (cli) => cli.succeed(),
  ]);
  const results = [];
  const queue = cases.entries();
  await Promise.all(Array.from({ length: 10 }, async () => {
    for (const [number, { blow, strangers }] of queue) {
      const env = { CODEX_HOME: `/own/${number}`, DATABASE_URL: `db://own/${number}` };
      const task = ["--backend", "codex", "--task", `task ${number}`, "--wait", "0"];
      const { id } = await box.json(task, 75, { env });
      await untilPhase(box, id, "waiting");
      if (blow !== "none") process.kill(box.record(id).supervisor.pid, blow);
      const foreign = { CODEX_HOME: "/foreign", DATABASE_URL: "db://foreign", EXTRA: "foreign" };
      await Promise.all(strangers.map(async ({ isContained, wait, afterMs }) => {
        await sleep(afterMs);
        const command = isContained ? inNamespace() : undefined;
        await box.run(["wait", id, "--wait", wait], { env: foreign, command });
      }));
      results.push(JSON.parse((await box.run(["wait", id, "--json"], { env: foreign })).stdout));
    }
  }));
  for (const launches of Object.values(Object.groupBy(box.launches, (each) => each.sessionId))) {
    assert.ok(launches.length <= 2, "a second launch after one wait");
    for (const { env } of launches) {
      assert.equal(env.CODEX_HOME, `/own/${taskOf(launches[0])}`);
      assert.doesNotMatch(JSON.stringify(env), /foreign/);
    }
  }
  assert.ok(results.every(({ outcome }) => ["reported", "lost"].includes(outcome)), tally(results));
  await eventually(async () => (await processesOf(box)).length === 0);
  await box.dispose();
  return `${count} take-ups: ${tally(results)}; no second launch, no foreign variable`;
}

const WIDTH = 2;

/** A backlog on two CLIs, while processes of every kind are killed and the power is cut. */
export async function soakQueue(count, seed) {
  const box = new Sandbox();
  box.repository({ a: "1" });
  for (const name of ["codex", "claude"]) {
    box.stub(name, async (cli) => {
      cli.init();
      await cli.until("queued");
      await cli.sleep(1500);
      cli.succeed();
    });
  }
  const ids = [];
  const task = fc.record({ cli: fc.constantFrom("codex", "claude"), after: fc.nat(4 * count) });
  for (const [number, { cli, after }] of (await sample(task, count, seed)).entries()) {
    const args = ["--backend", cli, "--task", `task ${number}`, "--parallel", `${WIDTH}`];
    const order = ids[after] ? ["--after", ids[after]] : [];
    ids.push((await box.json([...args, ...order, "--wait", "0"], 75)).id);
  }
  box.signal("queued");

  const blow = fc.record({ cutsPower: fc.nat(5).map((n) => n === 0), victim: fc.nat() });
  const blows = await sample(blow, Math.ceil(count / 2), seed);
  for (const { cutsPower, victim } of blows) {
    await sleep(victim % 1500);
    if (cutsPower) {
      await endEverything(box);
      await box.run(["wait", "--all", "--wait", "0"]);
      continue;
    }
    // Waiters are most of the processes, and would draw nearly every blow.
    const kind = (await processesOf(box)).filter(({ name }) =>
      (name === "deno") === victim % 2 > 0
    );
    if (kind.length > 0) orUndefined(() => process.kill(kind[victim % kind.length].pid, "SIGKILL"));
  }

  // No command helps from here on, unless the blows have left no process at all.
  const records = await eventually(async () => {
    if ((await processesOf(box)).length === 0) await box.run(["wait", "--all", "--wait", "0"]);
    await sleep(1000);
    const all = ids.map((id) => box.record(id));
    return all.every(({ phase }) => phase.is === "ended") && all;
  }, 10 * MINUTE);
  const tasks = box.launches.map(taskOf);
  assert.equal(new Set(tasks).size, tasks.length, "a task was started twice");
  const spans = records.flatMap(({ plan: { backend }, history, result }) => {
    const from = history.find(({ is }) => is === "admitted")?.at;
    return from ? [{ backend, from, until: Date.parse(result.ended_at) }] : [];
  });
  for (const { backend, from } of spans) {
    const open = spans.filter((it) => it.backend === backend && it.from <= from && from < it.until);
    assert.ok(open.length <= WIDTH, `${open.length} runs of ${backend} at once`);
  }
  await eventually(async () => (await processesOf(box)).length === 0, 2 * MINUTE);
  await box.dispose();
  const cuts = blows.filter(({ cutsPower }) => cutsPower).length;
  return `${count} queued runs, ${blows.length - cuts} kills, ${cuts} power cuts: ` +
    `${tally(records.map(({ result }) => result))}; none started twice, over the cap or stalled`;
}
