import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { testHere } from "../support/in-process.ts";
import { endEverything } from "../support/lifecycle.ts";
import { eventually, exists, read } from "../support/sandbox.ts";
import { NEEDS, test } from "../support/test.ts";

const TASK = ["--backend", "codex", "--task", "x"];
const IN_GIT = [NEEDS.git, NEEDS.posix];
const edits = (cli) => (cli.fs.appendFileSync("a", "x"), cli.succeed());

/** Starts a run whose check goes on until the file `go` appears beside the project. */
async function holdTheCheck(box) {
  const [held, go] = ["held", "go"].map((name) => join(box.root, name));
  const verify = `touch ${held}; until test -e ${go}; do sleep 0.05; done`;
  const { id } = await box.task("codex", ["--worktree", "--verify", verify, "--wait", "0"], 75);
  await eventually(() => exists(held));
  return { id, release: () => fs.writeFileSync(go, "") };
}

async function waitBehind(box, holder, verify) {
  const { id } = await box.task("codex", ["--worktree", "--verify", verify, "--wait", "0"], 75);
  await eventually(() => box.record(id).result.check.detail === holder);
  return id;
}

testHere(
  "a worktree's setup, child and check get the same variables, led into the copy",
  async (box) => {
    box.repository({ ".gitignore": "data\n", "bin/where": '#!/bin/sh\necho "$0 $SRC"' });
    fs.chmodSync(join(box.project, "bin/where"), 0o755);
    box.write("data/db", "");
    box.stub("codex", (cli) => cli.succeed(`VERDICT — ${cli.sh("where")}`));
    const env = {
      PATH: `${box.bin}:${box.project}/bin`,
      SRC: box.project,
      DB: `${box.project}/data/db`,
    };
    const args = ["--worktree", "--setup", "where", "--verify", "where"];
    const { run, verdict, worktree: { path }, warnings } = await box.task("codex", args, 0, {
      env,
    });
    assert.deepEqual(
      [read(run, "setup.log"), `${verdict}\n`, read(run, "verify.log")],
      Array(3).fill(`${path}/bin/where ${path}\n`),
    );
    assert.deepEqual(warnings, ["these still lead to your files, not the copy's: DB"]);
  },
  ...IN_GIT,
);

testHere(
  "a worktree's check or setup may not name the project, and one in place may",
  async (box) => {
    box.repository({ a: "" });
    box.stub("codex");
    const command = `cd "${box.project}" && true`;
    for (const option of ["--verify", "--setup"]) {
      await box.refused(
        [...TASK, "--worktree", option, command],
        RegExp(`${option} names the project's`),
      );
    }
    await box.task("codex", ["--verify", command]);
  },
  ...IN_GIT,
);

testHere("a mistyped command costs one fix round, and a closed pipe none", async (box) => {
  box.stub("codex", edits);
  box.write(".venv/bin/activate", "");
  const run = async (verify) => {
    const { code, stdout } = await box.run([...TASK, "--verify", verify, "--fix-rounds", "5"]);
    assert.equal(code, 1);
    return stdout;
  };
  assert.match(
    await run("source .venv/bin/activate && pytset"),
    /^check: could not start \(exit 127\) after 1 fix round: /m,
  );
  assert.match(
    await run("while :; do echo; done | true"),
    /^check: ended by a closed pipe \(exit 141\): /m,
  );
  assert.equal(box.launches.length, 3);
}, NEEDS.posix);

testHere("a question leaves a line that the check was not run, without its key", async (box) => {
  box.stub("codex", (cli) => cli.succeed("VERDICT — NEEDS INPUT: which?"));
  const { code, stdout } = await box.run([...TASK, "--verify", "API_KEY=made-up-0123456789 make"]);
  assert.equal(code, 0);
  assert.match(stdout, /^check: not run: API_KEY=\[redacted\] make; the child needs input$/m);
});

testHere("a fix round that gives no verdict is checked all the same", async (box) => {
  box.stub("codex", [edits, (cli) => (cli.write("fixed", ""), cli.init(), cli.finish("Mended."))]);
  const { check, verify } = await box.task("codex", [
    "--verify",
    "test -e fixed",
    "--fix-rounds",
    "1",
  ], 1);
  assert.deepEqual([check.state, verify.rounds], ["passed", 1]);
}, NEEDS.posix);

testHere("a resume is told the last output of a check that hung", async (box) => {
  box.stub("codex");
  const verify = "echo stuck at $((6 * 7)); sleep 100";
  const { id } = await box.json([...TASK, "--verify", "true"]);
  const hung = await box.json(["resume", id, "--verify", verify, "--idle-timeout", "5s"], 124);
  assert.equal(hung.check.state, "stopped");
  await box.json(["resume", id, "--verify", "true", "--idle-timeout", "0"]);
  assert.match(box.launches.at(-1).prompt, /did not finish[^]*stuck at 42/);
}, NEEDS.posix);

testHere("a check from a project's table runs in that folder, or in its copy", async (box) => {
  box.repository({ top: "", "web/a": "" });
  box.stub("codex");
  fs.writeFileSync(
    join(box.folder("home", ".config", "harness-subagent"), "config.toml"),
    `[projects.${JSON.stringify(box.project)}]\nverify = "test -e top"`,
  );
  const cwd = join(box.project, "web");
  for (const where of [[], ["--worktree"]]) {
    assert.equal((await box.task("codex", where, 0, { cwd })).check.state, "passed");
  }
  await box.task("codex", ["--verify", "test -e a"], 0, { cwd });
}, ...IN_GIT);

testHere("a worktree's failed check names what lies outside the repository", async (box) => {
  box.folder("sibling");
  fs.symlinkSync("../sibling", join(box.project, "shared"));
  box.repository({ "package.json": '{"dependencies":{"a":"file:../sibling"}}' });
  box.stub("codex");
  const { stdout } = await box.run([...TASK, "--worktree", "--verify", "test -e ../sibling"]);
  assert.match(
    stdout,
    /^check: FAILED.*out of the repository.*\.\.\/sibling \(in package\.json\)/m,
  );
}, ...IN_GIT);

testHere("a pass names an edit to an installed dependency", async (box) => {
  box.repository({ ".gitignore": "node_modules\n" });
  box.write("node_modules/dep/index.js", "old");
  box.stub("codex", (cli) => (cli.write("node_modules/dep/index.js", "patched"), cli.succeed()));
  const { stdout } = await box.run([
    ...TASK,
    "--worktree",
    "--verify",
    "grep -r patched node_modules",
  ]);
  assert.match(stdout, /^check: passed.*apply will not bring: node_modules\/dep/m);
}, ...IN_GIT);

for (const where of [[], ["--worktree"]]) {
  testHere(
    `a pass that needs a deleted test names it, and the run still passes ${where}`,
    async (box) => {
      box.repository({ "tests/a.sh": "echo not ok 1 - sums; exit 3", "tests/b.sh": "" });
      box.stub("codex", (cli) => (cli.fs.rmSync("tests/a.sh"), cli.succeed()));
      const verify = "for t in tests/*; do sh $t || exit; done";
      const { code, stdout } = await box.run([...TASK, ...where, "--verify", verify]);
      assert.match(
        stdout,
        /^check: passed: .*only with the changed tests: tests\/a\.sh\n.*not ok 1/m,
      );
      const [{ verify: { original_tests }, worktree }] = await box.json(["status"]);
      assert.deepEqual([code, original_tests], [0, { paths: ["tests/a.sh"], exit_code: 3 }]);
      assert.equal(exists(worktree?.path ?? box.project, "tests/a.sh"), false);
    },
    ...IN_GIT,
  );
}

testHere(
  "the second check is unknown if the scratch copy is at fault, and new tests need none",
  async (box) => {
    box.repository({ ".gitignore": "local\n", "tests/a": "1" });
    box.write("local", "");
    const verify = ["--verify", `echo >> ${box.root}/checks; test -e local`];
    box.stub("codex", (cli) => (cli.write("tests/new", ""), cli.succeed()));
    assert.equal((await box.task("codex", verify)).verify.original_tests, null);
    assert.equal(read(box.root, "checks"), "\n");
    box.stub("codex", (cli) => (cli.write("tests/a", "2"), cli.succeed()));
    const result = await box.task("codex", verify);
    assert.deepEqual(result.verify.original_tests, { paths: ["tests/a"], exit_code: null });
    assert.match(result.check.detail, /does not pass even with the child's tests/);
    box.stub("codex", (cli) => (cli.write("tests/a", "3"), cli.succeed()));
    const { check } = await box.task("codex", ["--verify", `cd "${box.project}"`]);
    assert.match(check.detail, /names the project's own path/);
  },
  ...IN_GIT,
);

testHere("the checks of a best of three take turns", async (box) => {
  box.repository({ a: "" });
  ["codex", "claude", "grok"].forEach((name) => box.stub(name, edits));
  const port = join(box.root, "port");
  const models = ["codex", "claude", "grok"].flatMap((name) => ["--model", name]);
  const verify = `mkdir ${port} && sleep 1 && rm -r ${port}`;
  const results = await box.json([...models, "--task", "x", "--verify", verify]);
  assert.deepEqual(results.map(({ check }) => check.state), Array(3).fill("passed"));
}, ...IN_GIT);

test(
  "a wait for another check is shown, can be cancelled, and uses none of the run's time",
  async (box) => {
    box.repository({ a: "" });
    box.stub("codex");
    const holder = await holdTheCheck(box);
    const patient = await waitBehind(box, holder.id, "true");
    const waitingSince = Date.now();
    const cancelled = await waitBehind(box, holder.id, "false");
    assert.match(
      (await box.run(["status", patient])).stdout,
      RegExp(`^check: waiting: .*${holder.id}`, "m"),
    );
    await box.run(["cancel", cancelled]);
    const { outcome, check, verify } = box.record(cancelled).result;
    assert.deepEqual([outcome, check.state, verify], ["cancelled", "not-run", null]);
    const waitedMs = Date.now() - waitingSince;
    holder.release();
    assert.equal((await box.json(["wait", patient])).check.state, "passed");
    assert.ok(box.record(patient).history.find(({ is }) => is === "check").workedMs < waitedMs);
  },
  ...IN_GIT,
);

test("a check that was killed with its supervisor holds up no other", async (box) => {
  box.repository({ a: "" });
  box.stub("codex");
  await holdTheCheck(box);
  await endEverything(box);
  assert.equal((await box.task("codex", ["--worktree", "--verify", "true"])).check.state, "passed");
}, ...IN_GIT);

testHere("a pass names the files that the check itself rewrote", async (box) => {
  box.repository({ a: "bug" });
  box.stub("codex", edits);
  const verify = "echo mended > a; touch report.xml; grep mended a";
  const { check } = await box.task("codex", ["--worktree", "--verify", verify]);
  assert.deepEqual(check.outside_work, ["a (as the check rewrote it)"]);
}, ...IN_GIT);

testHere("a build folder that is configured for the project stays out of the copy", async (box) => {
  box.repository({ ".gitignore": "build\n", ".worktreeinclude": "build\n" });
  box.write("build/CMakeCache.txt", `CMAKE_HOME_DIRECTORY:INTERNAL=${box.project}`);
  box.write("build/Makefile", "");
  box.stub("codex");
  const { worktree } = await box.task("codex", ["--worktree", "--verify", "test -e build"], 1);
  assert.deepEqual(worktree.left_out, ["build/"]);
}, ...IN_GIT);
