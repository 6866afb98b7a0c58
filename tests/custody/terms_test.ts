import assert from "node:assert/strict";
import fs from "node:fs";
import { briefFromText } from "../../lib/capture/brief.ts";
import { createRuns } from "../../lib/run/create.ts";
import { Run, TermEnded } from "../../lib/run/run.ts";
import { endCustody, inspect, takeCustody } from "../../lib/store/custody.ts";
import { currentLocation } from "../../lib/store/location.ts";
import { MINUTE } from "../../lib/text/duration.ts";
import { hostOf, recordFile } from "../support/custody.ts";
import { PLAN } from "../support/histories.ts";
import { eventually, read } from "../support/sandbox.ts";
import { NEEDS, test } from "../support/test.ts";

function newRun(box) {
  const plan = { ...PLAN, directory: box.folder("run"), project: box.project };
  return createRuns(hostOf(box), [plan], { brief: briefFromText("x") }, true)[0];
}

test(
  "a supervisor is dead only if that can be seen, or after 10 minutes of silence",
  async (box) => {
    const { host, record, custody } = newRun(box);
    endCustody(custody);
    // A process that another test is starting holds our descriptors for an instant.
    await eventually(async () => (await inspect(host, record)).isUnwatched);
    const file = recordFile(box, PLAN.id, "term-0");
    const own = JSON.parse(read(file));
    const [otherBoot, otherNamespace] = [{ boot: "b" }, { processNamespace: "n" }];
    const cases = [
      ["this machine before a restart", otherBoot, own.pipe, 0, false],
      ["a container that shares our pipe", otherNamespace, own.pipe, 0, false],
      ["a container with a mount of its own", otherNamespace, "1:1", 9, true],
      ["the same, long silent", otherNamespace, "1:1", 11, false],
      ["another machine", { ...otherBoot, machine: "m" }, own.pipe, 9, true],
      ["the same, long silent", { ...otherBoot, machine: "m" }, own.pipe, 11, false],
    ];
    for (const [name, differences, pipe, minutes, isAlive] of cases) {
      const location = { ...currentLocation(), ...differences };
      fs.writeFileSync(file, JSON.stringify({ ...own, location, pipe }));
      fs.utimesSync(file, new Date(), new Date(Date.now() - minutes * MINUTE));
      assert.equal((await inspect(host, record)).isUnwatched, !isAlive, name);
    }
    fs.rmSync(box.state, { recursive: true });
  },
  NEEDS.posix,
);

test("a supervisor whose term is over saves nothing, and passes no checkpoint", async (box) => {
  const { host, record, custody } = newRun(box);
  const run = new Run(host, record, custody);
  const successor = takeCustody(host, PLAN.id, custody.term);
  assert.equal(takeCustody(host, PLAN.id, custody.term), undefined);
  run.note({ sessionId: "late" });
  await assert.rejects(run.checkpoint(), TermEnded);
  assert.deepEqual([box.record(PLAN.id).sessionId, run.stopSignal.aborted], [null, true]);
  [custody, successor].forEach(endCustody);
  fs.rmSync(box.state, { recursive: true });
});
