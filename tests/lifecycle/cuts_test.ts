/** The real loop, store and recovery, with scripted turns, checks and reviews in place of processes. */
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { briefFromText } from "../../lib/capture/brief.ts";
import { createRuns } from "../../lib/run/create.ts";
import { drive, performPhase } from "../../lib/run/drive.ts";
import { recoverIfCut } from "../../lib/run/supervisor/recover.ts";
import { Run } from "../../lib/run/run.ts";
import { endCustody, takeCustody } from "../../lib/store/custody.ts";
import { postMessage } from "../../lib/store/inbox.ts";
import { loadRecord } from "../../lib/store/records.ts";
import { fakeClock, PLAN, stop } from "../support/histories.ts";
import { SEEDED } from "../support/module-test.ts";
import { eventually, read } from "../support/sandbox.ts";
import { Actor, checkEnding, stories } from "../support/stories.ts";
import { NEEDS, test } from "../support/test.ts";

/** After how many steps each supervisor in turn dies. */
const cutPoints = fc.array(fc.integer({ min: 1, max: 12 }), { maxLength: 3 });

async function play(box, number, story, cuts) {
  const host = {
    env: box.env,
    cwd: box.project,
    home: box.folder(`${number}`),
    clock: fakeClock(),
  };
  const directory = join(host.home, "runs", PLAN.id);
  const planned = { ...PLAN, ...story.plan, directory, project: box.project };
  let [{ record, custody }] = createRuns(host, [planned], { brief: briefFromText("x") }, true);
  const actor = new Actor(story, directory);
  const perform = (run, phase) => {
    if (phase.is === "turn") run.note({ sessionId: "session" });
    const facts = actor.factsFor(run.record, host.clock.now());
    return facts ? Promise.resolve(facts) : performPhase(run, phase);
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
  return { host, record, actor };
}

test("any history, cut at any step, has one ending and overspends no budget", async (box) => {
  const seen = new Set();
  let number = 0;
  await fc.assert(
    fc.asyncProperty(stories, cutPoints, async (story, cuts) => {
      const { host, record, actor } = await play(box, number++, story, cuts);
      const { result } = record;
      for (const word of checkEnding(record, result, actor)) seen.add(word);
      assert.deepEqual(JSON.parse(read(result.run, "result.json")), result);
      assert.deepEqual((await recoverIfCut(host, loadRecord(host, PLAN.id))).record, record);
      // A cut either loses the run, or changes nothing.
      if (result.outcome !== "lost") {
        const whole = (await play(box, number++, story, [])).record.result;
        const gist = ({ outcome, exit_code, verdict }) => [outcome, exit_code, verdict];
        assert.deepEqual(gist(result), gist(whole));
      }
      fs.rmSync(host.home, { recursive: true });
    }),
    { ...SEEDED, numRuns: 50 },
  );
  for (const each of ["reported 0 1", "reported 1 0", "lost 1 1", "usage-limit 1 1", "review 1"]) {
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
