/** The fixtures are state directories that 0.1.0 wrote; the unfinished ones were cut by SIGKILL. */
import assert from "node:assert/strict";
import fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { endEverything } from "../support/lifecycle.ts";
import { hasRelease, unpackRelease } from "../support/release.ts";
import { eventually, exists, read, ROOT } from "../support/sandbox.ts";
import { NEEDS, test } from "../support/test.ts";

/** Returns the run's result as it was stored. */
function restore(box, fixture) {
  const text = read(ROOT, `tests/fixtures/${fixture}.json`).replaceAll("SANDBOX", box.root);
  const files = Object.entries(JSON.parse(text));
  for (const [path, content] of files) {
    fs.writeFileSync(join(box.folder("state", dirname(path)), basename(path)), content);
  }
  box.stub("codex");
  return JSON.parse(files.find(([path]) => path.endsWith("record.json"))[1]).result;
}

test("a run stored in format 1 opens whole, and resumes", async (box) => {
  const result = restore(box, "format-1");
  const [shown] = await box.json(["status"]);
  assert.partialDeepStrictEqual(shown, result);
  assert.equal(shown.conclusion, "done");
  assert.match((await box.run(["logs", result.id])).stdout, /npm test/);
  const resumed = await box.json(["resume", result.id]);
  assert.deepEqual([resumed.session_id, resumed.model], [result.session_id, "gpt-6-astra"]);
  assert.equal((await box.run(["clean", "--older-than", "0"])).stdout, "removed 2 runs\n");
}, NEEDS.posix);

/** Without a lifeline, a supervisor counts as alive for a while after its last heartbeat. */
const untilUnwatched = (box, id) =>
  eventually(async () => {
    const { outcome, unwatched } = await box.json(["status", id]);
    return unwatched || outcome === "lost";
  });

test("a wait in format 1 that lost its supervisor is taken up", async (box) => {
  const { id, session_id, run } = restore(box, "format-1-waiting");
  await untilUnwatched(box, id);
  // The recorded reset may lie in the future, or too far in the past.
  const file = join(box.state, "records", id, "record.json");
  fs.writeFileSync(file, read(file).replace(/(?<="resume_at":")[^"]+/, new Date().toISOString()));
  const result = await box.json(["wait", id]);
  assert.deepEqual([result.id, result.verdict, box.launches[0].sessionId], [
    id,
    "done",
    session_id,
  ]);
  assert.equal(read(run, "report-draft.md"), "VERDICT — draft");
}, NEEDS.posix);

test("once it is taken up, a wait in format 1 takes messages", async (box) => {
  const { id } = restore(box, "format-1-waiting");
  await untilUnwatched(box, id);
  const file = join(box.state, "records", id, "record.json");
  fs.writeFileSync(file, read(file).replace(/"resume_at":"\d{4}/, '"resume_at":"2999'));
  await box.json(["wait", id, "--wait", "0"], 75);
  assert.match((await box.run(["tell", id, "Use port 8080"])).stdout, /^queued/);
}, NEEDS.posix);

test("runs that cannot be listed are not taken for none", async (box) => {
  box.stub("codex");
  const { run } = await box.task("codex", ["--run", box.folder("turn-1")]);
  assert.equal((await box.json(["status", run])).verdict, "done");
  const records = join(box.state, "records");
  fs.rmSync(records, { recursive: true });
  fs.symlinkSync(records, records);
  for (const command of ["status", "wait"]) {
    const { code, stderr } = await box.run([command]);
    assert.deepEqual([code, /cannot be listed/.test(stderr)], [1, true], stderr);
  }
  assert.equal((await box.json(["status", run])).verdict, "done");
}, NEEDS.posix);

for (const [cut, verdict, cliExitCode] of [["in-turn", "so far", null], ["in-check", "done", 0]]) {
  test(`a run in format 1 that was cut ${cut} is lost, with all that it had`, async (box) => {
    const { id, verify } = restore(box, `format-1-${cut}`);
    await untilUnwatched(box, id);
    const result = await box.json(["wait", id], 1);
    assert.deepEqual(
      [result.outcome, result.verdict, result.cli_exit_code, result.verify, box.launches],
      ["lost", verdict, cliExitCode, verify && { ...verify, rounds: 0, original_tests: null }, []],
    );
    await box.json(["resume", id, "--verify", "true"]);
  }, NEEDS.posix);
}

function releaseIn(box) {
  const folder = unpackRelease(box.folder("release"));
  return [Deno.execPath(), "run", "-q", "-P", join(folder, "main.ts")];
}

test(
  "a worktree run of 0.1.0 that a power cut ended is resumed and applied",
  async (box) => {
    box.repository({ a: "1" });
    box.stub("codex", [
      (cli) => (cli.init(), cli.write("a", "2"), cli.hang()),
      (cli) => (cli.write("b", "3"), cli.succeed()),
    ]);
    const options = { command: releaseIn(box) };
    const { id } = await box.task("codex", ["--worktree", "--wait", "0"], 75, options);
    await eventually(() =>
      box.record(id).result.session_id && read(box.launches[0].cwd, "a") === "2"
    );
    await endEverything(box);
    assert.deepEqual((await box.json(["wait", id], 1)).changed_files, ["a"]);
    await box.json(["resume", id]);
    await box.run(["apply", id]);
    assert.deepEqual([read(box.project, "a"), read(box.project, "b")], ["2", "3"]);
  },
  NEEDS.posix,
  !hasRelease && "needs the repository's history",
);

test(
  "a run that 0.1.0 is still driving can be waited for and cancelled",
  async (box) => {
    const command = releaseIn(box);
    box.stub("codex", async (cli) => {
      cli.init();
      await cli.until(/go-\w+/.exec(cli.prompt)[0]);
      cli.succeed();
    });
    const start = (task) =>
      box.json(["--backend", "codex", "--task", task, "--wait", "0"], 75, { command });
    const [kept, dropped] = [await start("go-on"), await start("go-never")];
    assert.equal((await box.json(["wait", "--wait", "0"], 75)).length, 2);
    assert.match((await box.run(["cancel", dropped.id])).stdout, /^cancelled/);
    box.signal("go-on");
    assert.equal((await box.json(["wait", kept.id])).verdict, "done");
    assert.deepEqual([box.record(kept.id).format, box.survivors()], [1, []]);
  },
  NEEDS.posix,
  !hasRelease && "needs the repository's history",
);

test("a record from a later format is named and left alone, and hides no other", async (box) => {
  box.stub("codex");
  const [kept, later] = [await box.task("codex"), await box.task("codex")];
  const file = join(box.state, "records", later.id, "record.json");
  fs.writeFileSync(file, '{"format":99}');
  for (const command of ["status", "wait", "cancel", "resume"]) {
    const { code, stderr } = await box.run([command, later.id]);
    assert.deepEqual([code, /later release.*update/.test(stderr)], [1, true], stderr);
  }
  assert.deepEqual((await box.json(["status"])).map(({ id }) => id), [kept.id]);
  assert.match((await box.run(["wait"])).stderr, /skipped records of a later release/);
  await box.refused(["discard", "last"], new RegExp(`the last run may be ${later.id}`));
  assert.match((await box.run(["clean", "--older-than", "0"])).stdout, /1 run\n.*later release/);
  assert.deepEqual([read(file), exists(later.run)], ['{"format":99}', true]);
});

test("a run of a CLI that this release does not know still opens", async (box) => {
  box.stub("codex");
  const { id } = await box.task("codex");
  const file = join(box.state, "records", id, "record.json");
  fs.writeFileSync(file, read(file).replaceAll('"backend":"codex"', '"backend":"newcomer"'));
  assert.equal((await box.json(["wait", id])).backend, "newcomer");
  await box.refused(["resume", id], /unknown CLI "newcomer"/);
});
