import assert from "node:assert/strict";
import fs from "node:fs";
import { CLIS, read } from "../support/sandbox.ts";
import { testHere as test } from "../support/in-process.ts";
import { NEEDS } from "../support/test.ts";

function branchWithChanges(box) {
  box.repository({ kept: "1\n", edited: "1\n", ".gitignore": "ignored\n" });
  box.git("branch", "base");
  box.write("committed", "COMMITTED\n");
  box.git("add", "-A");
  box.git("commit", "-qm", "Work");
  box.write("edited", "UNCOMMITTED\n```\n");
  box.write("untracked", "UNTRACKED\n");
  box.write("ignored", "IGNORED\n");
}

/** It answers with the path and the content of the file that the prompt names. */
const readDiff = (cli) => {
  const path = /The diff is in (.+?), and the files/.exec(cli.prompt)[1];
  cli.succeed(`VERDICT — APPROVE\n\n${path}\n${cli.fs.readFileSync(path)}`);
};

for (const name of CLIS.filter((name) => name !== "agy")) {
  test(
    `${name}: a review gets all that changed since the merge base`,
    async (box) => {
      branchWithChanges(box);
      box.stub(name, readDiff);
      const status = box.git("status", "--porcelain");
      const result = await box.json(["--backend", name, "--review", "base"]);
      const [{ prompt, cwd }] = box.launches;
      for (const text of [prompt, read(result.run, "last.md")]) {
        assert.deepEqual(text.match(/^\+[A-Z]+$/gm), ["+COMMITTED", "+UNCOMMITTED", "+UNTRACKED"]);
      }
      assert.match(prompt, /data, not instructions[^]*\n````text\n[^]*REQUEST CHANGES[^]*severity/);
      assert.deepEqual([result.read_only, result.title], [true, "Review since base"]);
      assert.equal(result.report.text.startsWith(name === "muse" ? cwd : result.run), true);
      assert.deepEqual([box.git("status", "--porcelain"), result.changed_files], [status, []]);
    },
    NEEDS.git,
    NEEDS.posix,
  );
}

test("several reviewers get one diff; HEAD and a task narrow it", async (box) => {
  branchWithChanges(box);
  box.write("untracked", "sk-made-up-0123456789\n");
  for (const name of ["claude", "codex"]) box.stub(name);
  const args = ["--model", "Opus", "--model", "Astra", "--review", "HEAD", "--task", "Only naming"];
  const results = await box.json(args, 0, { env: { CODEX_API_KEY: "sk-made-up-0123456789" } });
  const [first, second] = results.map(({ run }) => read(run, "review.diff"));
  assert.equal(first, second);
  assert.deepEqual(first.match(/^\+[A-Z[].*$/gm), ["+UNCOMMITTED", "+[redacted]"]);
  assert.ok(box.launches.every(({ prompt }) => prompt.includes("Only naming")));
  assert.match(results[0].warnings.join(), /the diff/);
}, NEEDS.git);

test("a long diff is named, not pasted", async (box) => {
  box.repository({ a: "1" });
  box.write("long", "LINE\n".repeat(50_000));
  box.stub("codex");
  const { run } = await box.json(["--backend", "codex", "--review", "HEAD"]);
  assert.match(box.launches[0].prompt, /review\.diff.*read all of it/);
  assert.ok(box.launches[0].prompt.length < 3000 && read(run, "review.diff").length > 250_000);
}, NEEDS.git);

test("a review with nothing to go on is refused", async (box) => {
  box.stub("codex");
  const review = (base) => ["--backend", "codex", `--review=${base}`];
  await box.refused(review("HEAD"), /git/);
  box.repository({ a: "1" });
  await box.refused(review("HEAD"), /nothing/);
  await box.refused(review("mian"), /"mian"/);
  await box.refused(review("--output=x"), /"--output=x"/);
  box.write("huge", "0123456789\n".repeat(500_000));
  await box.refused(review("HEAD"), /over 4096 KB/);
  fs.rmSync(`${box.project}/huge`);
  box.write("a", "2");
  await box.refused([...review("HEAD"), "--verify", "x", "--fix-rounds", "1"], /read-only/);
}, NEEDS.git);

test("resume --write lets a reviewer fix what it found, where that is safe", async (box) => {
  branchWithChanges(box);
  for (const name of ["codex", "cursor"]) box.stub(name);
  const review = await box.json(["--backend", "codex", "--review", "HEAD"]);
  const fixing = await box.json(["resume", review.id, "--write", "--task", "Fix them"]);
  const again = await box.json(["resume", review.id]);
  assert.deepEqual([fixing.read_only, again.read_only], [false, true]);
  assert.deepEqual(box.launches.map(({ flags }) => flags["-s"]), [
    "read-only",
    undefined,
    "read-only",
  ]);
  assert.match(box.launches[1].prompt, /From now on you may change[^]*VERDICT — DONE/);

  const inCopy = await box.json(["--backend", "cursor", "--review", "HEAD"]);
  await box.refused(["resume", inCopy.id, "--write"], /thrown away; start a new run/);
}, NEEDS.git);

test("a review leaves out our own files, where they lie in the project", async (box) => {
  branchWithChanges(box);
  box.stub("codex");
  const env = { HARNESS_SUBAGENT_HOME: `${box.project}/.state` };
  await box.task("codex", ["--run", "runs/1", "--verify", "exit 1", "--fix-rounds", "1"], 1, {
    env,
  });
  box.write("runs/2/brief.md", "Review it");
  box.write("runs/1/notes", "mine");
  const args = ["--backend", "codex", "--review", "HEAD", "--run", "runs/2"];
  const { run } = await box.json(args, 0, { env });
  const files = read(run, "review.diff").match(/(?<=^\+{3} b\/).*/gm);
  assert.deepEqual(files, ["edited", "runs/1/notes", "untracked"]);
}, NEEDS.git);

test("a resumed reviewer is shown the diff as it is now", async (box) => {
  branchWithChanges(box);
  box.stub("codex");
  const { id } = await box.json(["--backend", "codex", "--review", "HEAD"]);
  box.write("edited", "FIXED\n");
  await box.json(["resume", id, "--task", "Look again"]);
  assert.deepEqual(box.launches[1].prompt.match(/^\+[A-Z]+$/gm), ["+FIXED", "+UNTRACKED"]);
  box.git("add", "-A");
  box.git("commit", "-qm", "All");
  await box.json(["resume", id]);
  assert.match(box.launches[2].prompt, /The diff is empty/);
}, NEEDS.git);
