/** A run that changes hands: after a reboot, in another shell, or on another machine. */
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { HOUR, MINUTE } from "../../lib/text/duration.ts";
import {
  inNamespace,
  moveToAnotherMachine,
  NEEDS_NAMESPACES,
  rebootPastReset,
  recordFile,
  waitingRun,
} from "../support/custody.ts";
import { endEverything, untilPhase } from "../support/lifecycle.ts";
import { eventually, isAlive, read, ROOT } from "../support/sandbox.ts";
import { NEEDS, test } from "../support/test.ts";

const workUntilGo = async (cli) => {
  cli.init();
  cli.signal("working");
  await cli.until("go");
  cli.succeed();
};

test("a run that another project's shell takes up has its own environment", async (box) => {
  const own = {
    CODEX_HOME: box.folder("work-account"),
    OPENAI_BASE_URL: "https://gateway.invalid/v1",
    VIRTUAL_ENV: box.folder("venv"),
    DATABASE_URL: "postgres://shop:c0rrect-h0rse@localhost/shop",
    EDITOR: "vi",
    SSH_AUTH_SOCK: "/old/agent",
  };
  const id = await waitingRun(box, ["--verify", "env > seen"], { env: own });
  assert.doesNotMatch(read(recordFile(box, id)), /c0rrect|"vi"/);
  await rebootPastReset(box, id);

  const foreign = {
    CODEX_HOME: box.folder("private-account"),
    DATABASE_URL: "postgres://localhost/blog",
    BLOG_TOKEN: "t0ken-of-the-blog",
    EDITOR: "vi",
    SSH_AUTH_SOCK: "/new/agent",
  };
  const [{ warnings }] = await box.json(["wait", "--all"], 0, { env: foreign, cwd: box.home });
  const { env } = box.launches[1];
  const expected = { ...own, DATABASE_URL: undefined, BLOG_TOKEN: undefined };
  for (const [name, value] of Object.entries({ ...expected, SSH_AUTH_SOCK: "/new/agent" })) {
    assert.equal(env[name], value, name);
  }
  assert.doesNotMatch(read(box.project, "seen"), /blog|private-account/);
  assert.match(warnings.join("\n"), /without these variables.*: DATABASE_URL$/m);
}, NEEDS.posix);

test(
  "a run in place does not wake on another branch, and can be resumed",
  async (box) => {
    box.repository({ a: "1" });
    const began = box.git("branch", "--show-current").trim();
    const id = await waitingRun(box);
    await rebootPastReset(box, id);
    box.git("switch", "-qc", "hotfix");
    const { outcome, evidence, resume_command } = await box.json(["wait", id], 1);
    assert.deepEqual([outcome, box.launches.length], ["failed", 1]);
    assert.match(evidence, RegExp(`from the branch ${began} to the branch hotfix.*resume`));
    assert.ok(resume_command.endsWith(`resume ${id}`));
    await box.refused(["resume", id], /belongs on the branch .* switch back/);
    box.git("switch", "-q", began);
    assert.equal((await box.json(["resume", id])).verdict, "done");
  },
  NEEDS.git,
  NEEDS.posix,
);

test("a shell that lacks the provider's address leaves the run to one that has it", async (box) => {
  const env = { OPENAI_BASE_URL: "https://me:c0rrect-h0rse@gateway.invalid/v1" };
  const id = await waitingRun(box, [], { env });
  await rebootPastReset(box, id);
  const { unwatched, warnings } = await box.json(["wait", id], 75);
  assert.deepEqual([unwatched, box.launches.length], [true, 1]);
  assert.match(warnings.join(), /lacks the OPENAI_BASE_URL/);
  assert.deepEqual((await box.json(["wait", id], 0, { env })).warnings, []);
  assert.equal(box.launches[1].env.OPENAI_BASE_URL, env.OPENAI_BASE_URL);
}, NEEDS.posix);

test("the project's .env never stands in for a variable that overrode it", async (box) => {
  box.write(".env", "DATABASE_URL=db://production\nREGION=eu\n");
  const id = await waitingRun(box, [], { env: { DATABASE_URL: "db://test", REGION: "eu" } });
  await rebootPastReset(box, id);
  const [{ warnings }] = await box.json(["wait", "--all"], 75);
  assert.match(warnings.join(), /lacks the DATABASE_URL with .*\.env would stand in/);
  await box.json(["wait", id], 0, { env: { DATABASE_URL: "db://test" } });
}, NEEDS.posix);

test("a run that is over 7 days late launches nothing", async (box) => {
  const id = await waitingRun(box);
  await rebootPastReset(box, id, 40 * 24 * HOUR);
  const { evidence, resume_command } = await box.json(["wait", id], 1);
  assert.match(evidence, /40 days late.*resume/);
  assert.deepEqual([box.launches.length, resume_command !== null], [1, true]);
}, NEEDS.posix);

test("a recovery masks a key that only the run had", async (box) => {
  const secret = "plain-0ld-passw0rd";
  box.stub("codex", (cli) => {
    cli.init();
    cli.report(`VERDICT — logged in with ${cli.env.SHOP_PASSWORD}\n`);
    cli.signal("reported");
    return cli.hang();
  });
  const { id, run } = await box.task("codex", ["--wait", "0"], 75, {
    env: { SHOP_PASSWORD: secret },
  });
  await box.until("reported");
  await endEverything(box);
  const { stdout } = await box.run(["wait", id, "--json"]);
  assert.match(read(run, "report.md"), /logged in with/);
  const stored = fs.readdirSync(box.state, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile()).map((entry) => read(entry.parentPath, entry.name));
  assert.deepEqual([stdout, ...stored].filter((text) => text.includes(secret)), []);
}, NEEDS.posix);

test(
  "a wait on another machine is left alone until its heartbeat is 10 minutes old",
  async (box) => {
    const id = await waitingRun(box);
    const { pid, term } = box.record(id).supervisor;
    process.kill(pid, "SIGSTOP");
    try {
      const { silenceFor } = moveToAnotherMachine(box, id);
      silenceFor(9 * MINUTE);
      assert.equal((await box.json(["wait", id, "--wait", "0"], 75)).unwatched, false);
      assert.equal(box.record(id).supervisor.term, term);
      silenceFor(11 * MINUTE);
      await box.json(["wait", id, "--wait", "0"], 75);
    } finally {
      process.kill(pid, "SIGCONT");
    }
    const taken = box.record(id).supervisor;
    assert.ok(taken.term > term);
    // The first supervisor wakes, finds its term over, and leaves without a word.
    await eventually(async () => !await isAlive(pid));
    assert.deepEqual([box.record(id).supervisor, box.launches.length], [taken, 1]);
  },
  NEEDS.posix,
);

test("cancel ends the term of a supervisor that cannot be reached", async (box) => {
  box.stub("codex", workUntilGo);
  const { id, run } = await box.task("codex", ["--wait", "0"], 75);
  await box.until("working");
  const { pid } = box.record(id).supervisor;
  process.kill(pid, "SIGSTOP");
  let ended;
  try {
    moveToAnotherMachine(box, id).silenceFor(MINUTE);
    assert.equal((await box.json(["status", id])).outcome, "running");
    assert.match((await box.run(["cancel", id])).stdout, /^cancelled[^]*another machine/);
    ended = [read(recordFile(box, id)), read(run, "result.json"), read(run, "last.md")];
  } finally {
    process.kill(pid, "SIGCONT");
  }
  await eventually(async () => !await isAlive(pid));
  assert.deepEqual(
    [read(recordFile(box, id)), read(run, "result.json"), read(run, "last.md")],
    ended,
  );
  assert.deepEqual(box.survivors(), []);
}, NEEDS.posix);

test(
  "inside a sandbox that will end it, a background run says so before its launch",
  async (box) => {
    box.stub("codex", workUntilGo);
    const args = ["--backend", "codex", "--task", "x", "--wait", "0"];
    const { stderr } = await box.run(args, { command: inNamespace("codex-linux-sandbox") });
    assert.match(stderr, /sandbox that ends all.*outside the sandbox[^]*run \S+ started/);
    const [seen] = await box.json(["status", "--all"]);
    for (const { outcome, evidence } of [seen, ...await box.json(["wait"], 1)]) {
      assert.deepEqual([outcome, /sandbox .* has ended it/.test(evidence)], ["lost", true]);
    }
    assert.doesNotMatch((await box.run(args, { command: inNamespace() })).stderr, /sandbox/);
  },
  NEEDS_NAMESPACES,
);

const RELEASE = "f2b0f8e";
const lacksRelease = spawnSync("git", ["cat-file", "-e", RELEASE], { cwd: ROOT }).status !== 0 &&
  "needs the repository's history";

test(
  "a run that 0.2.0 is driving can be waited for and cancelled",
  async (box) => {
    const folder = box.folder("0.2.0");
    const { stdout } = spawnSync("git", ["archive", RELEASE], { cwd: ROOT, maxBuffer: 2 ** 26 });
    spawnSync("tar", ["-x", "-C", folder], { input: stdout });
    const command = [Deno.execPath(), "run", "-q", "-P", join(folder, "main.ts")];
    box.stub("codex", workUntilGo);
    const start = async () => (await box.task("codex", ["--wait", "0"], 75, { command })).id;
    const [cancelled, finished] = [await start(), await start()];
    await Promise.all([cancelled, finished].map((id) => untilPhase(box, id, "turn")));
    const seen = await box.json(["wait", "--wait", "0"], 75);
    assert.deepEqual(seen.map(({ outcome }) => outcome), ["running", "running"]);
    assert.match((await box.run(["cancel", cancelled])).stdout, /^cancelled/);
    box.signal("go");
    await untilPhase(box, finished, "ended");
    assert.deepEqual(await box.json(["wait"]), []);
    assert.deepEqual([(await box.json(["wait", finished])).verdict, box.record(finished).format], [
      "done",
      2,
    ]);
  },
  NEEDS.posix,
  lacksRelease,
);
