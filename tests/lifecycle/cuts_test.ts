/** The real loop, store and recovery, with scripted turns and checks in place of processes. */
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { briefFromText } from "../../lib/capture/brief.ts";
import { createRuns } from "../../lib/run/create.ts";
import { drive, performPhase } from "../../lib/run/drive.ts";
import { recoverIfCut } from "../../lib/run/recover.ts";
import { Run } from "../../lib/run/run.ts";
import { endCustody, takeCustody } from "../../lib/store/custody.ts";
import { postMessage } from "../../lib/store/inbox.ts";
import { loadRecord } from "../../lib/store/records.ts";
import { check, fakeClock, limit, PLAN, stop, turn } from "../support/histories.ts";
import { SEEDED } from "../support/module-test.ts";
import { eventually, read } from "../support/sandbox.ts";
import { NEEDS, test } from "../support/test.ts";

const TURNS = {
  done: () => [turn("done")],
  asks: () => [turn("NEEDS INPUT: which?")],
  silent: () => [turn(null)],
  failed: () => [turn("early", { outcome: "failed", exitCode: 1 })],
  late: () => [turn("early", { outcome: "timeout", exitCode: 1 }), stop("timeout")],
  limit: (now) => [limit(now + 5000)],
  draft: (now) => [limit(now + 5000, "draft")],
  cap: () => [limit(null, "draft")],
};

const story = fc.record({
  plan: fc.record({ verify: fc.constantFrom(null, "make"), waitsForLimit: fc.boolean() }),
  turns: fc.array(fc.constantFrom(...Object.keys(TURNS), "done", "done", "draft", "limit"), {
    minLength: 6,
  }),
  checks: fc.array(fc.constantFrom(0, 1, 1), { minLength: 6 }),
  /** After how many steps each supervisor in turn dies. */
  cuts: fc.array(fc.integer({ min: 1, max: 6 }), { maxLength: 3 }),
});

async function play(box, number, { plan, turns, checks, cuts }) {
  const host = {
    env: box.env,
    cwd: box.project,
    home: box.folder(`${number}`),
    clock: fakeClock(),
  };
  const directory = join(host.home, "runs", PLAN.id);
  const planned = { ...PLAN, ...plan, directory, project: box.project };
  let [{ record, custody }] = createRuns(host, [planned], { brief: briefFromText("x") }, true);
  const launched = { turns: 0, checks: 0 };
  const perform = (run, phase) => {
    if (phase.is === "checking") return Promise.resolve([check(checks[launched.checks++])]);
    if (phase.is !== "turn") return performPhase(run, phase);
    run.note({ sessionId: "session" });
    const [judged, ...more] = TURNS[turns[launched.turns++]](host.clock.now());
    return Promise.resolve([{ ...judged, why: phase.why, directory }, ...more]);
  };

  for (let stepsLeft of [...cuts, Infinity]) {
    const run = new Run(host, record, custody);
    run.onCheckpoint = () => --stepsLeft > 0 ? Promise.resolve() : Promise.reject("cut");
    await drive(run, perform).catch((error) => assert.equal(error, "cut"));
    endCustody(custody);
    // A process that another test is starting holds our descriptors for an instant.
    const found = await eventually(async () => {
      const now = await recoverIfCut(host, loadRecord(host, PLAN.id));
      return (now.isUnwatched || now.record.phase.is === "ended") && now;
    });
    ({ record } = found);
    if (record.phase.is === "ended") break;
    assert.deepEqual([record.phase.is, found.isUnwatched], ["waiting", true]);
    custody = takeCustody(host, PLAN.id, found.term);
  }
  return { host, record, launched };
}

test("any history, cut at any step, has one ending and overspends no budget", async (box) => {
  const seen = new Set();
  let number = 0;
  await fc.assert(
    fc.asyncProperty(story, async (told) => {
      const { host, record, launched } = await play(box, number++, told);
      const { result, history } = record;
      const steps = (kind) => history.filter(({ is }) => is === kind);
      assert.equal(steps("closed").length, 1);
      assert.deepEqual(JSON.parse(read(result.run, "result.json")), result);
      assert.deepEqual((await recoverIfCut(host, loadRecord(host, PLAN.id))).record, record);

      assert.deepEqual(launched, { turns: steps("turn").length, checks: steps("check").length });
      assert.ok(steps("waited").length <= Number(told.plan.waitsForLimit));
      assert.ok(launched.turns <= 2 + steps("waited").length && launched.checks <= 1);

      if (result.exit_code === 0) {
        const last = steps("turn").at(-1);
        assert.deepEqual([last.outcome, last.verdict.result], ["reported", result.verdict]);
        const isChecked = told.plan.verify && result.verdict === "done";
        assert.equal(result.verify?.exit_code, isChecked ? 0 : undefined);
      }
      // A cut either loses the run, or changes nothing.
      if (result.outcome !== "lost") {
        const whole = (await play(box, number++, { ...told, cuts: [] })).record.result;
        const gist = ({ outcome, exit_code, verdict }) => [outcome, exit_code, verdict];
        assert.deepEqual(gist(result), gist(whole));
      }
      seen.add(`${result.outcome} ${result.exit_code} ${steps("waited").length}`);
      fs.rmSync(host.home, { recursive: true });
    }),
    { ...SEEDED, numRuns: 100 },
  );
  for (const each of ["reported 0 1", "reported 1 0", "lost 1 1", "usage-limit 1 1"]) {
    assert.ok(seen.has(each), each);
  }
}, NEEDS.posix);

test("a message outlives a supervisor that could not put it on record", async (box) => {
  const host = { env: box.env, cwd: box.project, home: box.state, clock: fakeClock() };
  const plan = { ...PLAN, directory: join(box.state, "runs", PLAN.id), project: box.project };
  const [{ record, custody }] = createRuns(host, [plan], { brief: briefFromText("x") }, true);
  postMessage(host, PLAN.id, "Use port 8080");
  const run = new Run(host, record, custody);
  run.save = () => false;
  await drive(run, () => Promise.resolve([stop("failed")]));
  endCustody(custody);
  const { undelivered } = await eventually(async () => {
    const { result } = (await recoverIfCut(host, record)).record;
    return result.ended_at && result;
  });
  assert.deepEqual(undelivered, ["Use port 8080"]);
}, NEEDS.posix);
