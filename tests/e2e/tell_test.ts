import assert from "node:assert/strict";
import { untilPhase } from "../support/lifecycle.ts";
import { CLIS, eventually, read, sleep } from "../support/sandbox.ts";
import { inParallel, NEEDS, test } from "../support/test.ts";

const midCommand = async (cli) => {
  cli.init();
  cli.tool("npm test");
  cli.signal("working");
  await cli.hang();
};
const done = (cli) => cli.succeed();
const start = async (box, name, args = []) =>
  (await box.task(name, ["--wait", "0", ...args], 75)).id;

for (const name of CLIS) {
  test(`${name}: a message stops the turn, and the session goes on under the same id`, async (box) => {
    box.stub(name, [midCommand, done]);
    const id = await start(box, name);
    await box.until("working");
    const told = await box.run(["tell", id, "- Leave `the` tests alone"]);
    assert.match(told.stdout, /^delivered\nthe child's earlier edits stay.*\nnext: /, told.stderr);
    const result = await box.json(["wait", id]);
    const [first, second] = box.launches;
    assert.deepEqual([result.id, result.undelivered, second.sessionId], [id, [], first.sessionId]);
    assert.match(second.prompt, /may have run in part[^]*\n- Leave `the` tests alone\n/);
    assert.doesNotMatch(second.prompt, /Fix it/);
    assert.deepEqual([box.launches.length, box.survivors()], [2, []]);
  });
}

test("a child that had shown no work gets its task again with the message", async (box) => {
  box.stub("grok", [(cli) => (cli.init(), cli.signal("working"), cli.hang()), done]);
  const id = await start(box, "grok");
  await box.until("working");
  await box.run(["tell", id, "Be brief"]);
  await box.json(["wait", id]);
  assert.match(box.launches[1].prompt, /Fix it[^]*Be brief/);
});

const LATER = {
  async "during a wait it goes with the turn after it"(box) {
    box.stub("codex", [
      (cli) => (cli.init(), cli.fail("You've hit your usage limit. Try again in 1 second.")),
      done,
    ]);
    const id = await start(box, "codex");
    await untilPhase(box, id, "waiting");
    for (const text of ["One", "Two"]) {
      assert.match((await box.run(["tell", id, text])).stdout, /^queued/);
    }
    await box.json(["wait", id]);
    assert.match(box.launches[1].prompt, /usage limit interrupted you[^]*\nOne\n\nTwo\n/);
    assert.equal(box.launches.length, 2);
  },

  async "during a check it makes one more turn, which is checked too"(box) {
    box.stub("codex", [(cli) => cli.succeed("VERDICT — first"), done]);
    const check = "echo ran >> checks; until [ -e go ]; do sleep 0.1; done";
    const id = await start(box, "codex", ["--verify", check]);
    await untilPhase(box, id, "checking");
    assert.match((await box.run(["tell", id, "Also add a test"])).stdout, /^queued/);
    box.write("go", "");
    const { verify, run } = await box.json(["wait", id]);
    assert.deepEqual([verify.rounds, read(box.project, "checks")], [0, "ran\nran\n"]);
    assert.match(box.launches[1].prompt, /Also add a test/);
    assert.match(read(run, "last.md"), /^VERDICT — done[^]*> VERDICT — first/);
  },

  async "if the run ends first, the result shows it and a resume delivers it"(box) {
    box.stub("codex", [
      (cli) => (cli.init(), cli.fail("You've hit your usage limit. Try again in 5 hours.")),
      done,
    ]);
    const id = await start(box, "codex");
    await untilPhase(box, id, "waiting");
    await box.run(["tell", id, "Use port 8080"]);
    assert.match((await box.run(["cancel", id])).stdout, /not delivered.*: Use port 8080/);
    assert.deepEqual((await box.json(["resume", id])).undelivered, []);
    assert.match(box.launches[1].prompt, /Use port 8080/);
  },
};

test(
  "a message that cannot stop a turn is kept for the next",
  () => inParallel(Object.keys(LATER), (box, name) => LATER[name](box)),
  NEEDS.posix,
);

test("messages sent as the run ends are each delivered or refused", async (box) => {
  box.stub("codex", [
    async (cli) => (cli.init(), cli.signal("working"), await cli.until("go"), cli.succeed()),
    done,
  ]);
  const id = await start(box, "codex");
  await box.until("working");
  const telling = Array.from({ length: 8 }, async (_, number) => {
    await sleep(number * 120);
    return (await box.run(["tell", id, `message-${number}`])).code;
  });
  await sleep(300);
  box.signal("go");
  const codes = await Promise.all(telling);
  await box.json(["wait", id]);
  const heard = (number) =>
    box.launches.filter(({ prompt }) => prompt.includes(`message-${number}`)).length;
  assert.deepEqual(codes.map((_, number) => heard(number)), codes.map((code) => 1 - code));
});

test("a run that has ended, a worker and an empty message are refused", async (box) => {
  box.stub("codex", midCommand);
  const id = await start(box, "codex");
  await box.until("working");
  await box.refused(["tell", id], /needs TEXT: give the message/);
  await box.refused(["tell", id, " "], /is empty/);
  await box.refused(["tell", id, "two", "words"], /quote a value/);
  await box.refused(["tell", id, "x"], /you are the worker/, {
    env: { HARNESS_SUBAGENT_RUN: "x" },
  });
  await eventually(() => box.record(id).sessionId);
  await box.run(["cancel", id]);
  const { code, stderr } = await box.run(["tell", id, "Too late"]);
  assert.equal(code, 1);
  assert.match(stderr, /not delivered: .* has ended \(cancelled\); say it with: .* resume /);
});
