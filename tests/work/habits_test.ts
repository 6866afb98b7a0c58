/** What children and users do with git and their files, between and around the turns. */
import assert from "node:assert/strict";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { read } from "../support/sandbox.ts";
import { filesIn, LINES, sh, workTest } from "../support/work.ts";
import { begin, turn } from "./rig.ts";

const START_OVER = "git reset -q --hard HEAD~1";

workTest("a resumed child that starts over takes back its own lines only", async (box) => {
  box.repository({ a: LINES });
  sh(box, "echo mine >> a");
  const run = await begin(box, { inWorktree: true });
  await turn(box, run, "sed -i s/one/first/ a");
  await run.apply();
  await turn(box, run, `${START_OVER}; sed -i s/four/second/ a`);
  await run.apply();
  assert.equal(read(box.project, "a"), `${LINES.replace("four", "second")}mine\n`);
});

workTest("a child that starts over and writes where the user had is a conflict", async (box) => {
  box.repository({ a: LINES });
  sh(box, "echo mine >> a");
  const run = await begin(box, { inWorktree: true });
  await turn(box, run, "sed -i s/one/first/ a");
  await run.apply();
  await turn(box, run, `${START_OVER}; echo second >> a`);
  assert.deepEqual((await run.apply()).conflicts, ["a"]);
});

workTest("changes are thrown away though the child repeats one of their lines", async (box) => {
  box.repository({ a: LINES });
  sh(box, "sed -i s/one/import/ a; printf 'my\\nown\\nlong\\nwork\\n' >> a");
  const before = read(box.project, "a");
  const edit = "sed -i 's/one/import/; s/five/child/' a";
  const run = await begin(box, { inWorktree: true });
  await turn(box, run, `${START_OVER}; ${edit}`);
  await run.apply();
  assert.equal(read(box.project, "a"), before.replace("five", "child"));
  await run.undo();

  const inPlace = await begin(box, { inWorktree: false });
  assert.deepEqual((await turn(box, inPlace, `git checkout -q a; ${edit}`)).thrownAway, ["a"]);
});

for (const inWorktree of [true, false]) {
  const where = inWorktree ? "in a worktree" : "in place";
  workTest(
    `with core.ignorecase, a file that is spelled anew ${where} is not lost`,
    async (box) => {
      box.repository({ "button": LINES, "parts/menu": "menu\n" });
      box.git("config", "core.ignorecase", "true");
      const before = filesIn(box.project);
      const run = await begin(box, { inWorktree });
      await turn(box, run, "mv button Button; echo child >> Button; mv parts Parts");
      const after = filesIn(run.cwd);
      await run.apply();
      assert.deepEqual(filesIn(box.project), after);
      await run.undo();
      assert.deepEqual(filesIn(box.project), before);
    },
    Deno.build.os !== "linux" && "needs a file system that tells case apart",
  );
}

workTest("source in a folder that is named like a cache is named", async (box) => {
  box.repository({ ".gitignore": "coverage\nvenv\n" });
  const run = await begin(box, { inWorktree: true });
  const { ignored } = await turn(
    box,
    run,
    `mkdir -p src/coverage src/venv coverage venv
    touch src/coverage/policy.ts src/venv/create.py coverage/lcov.info venv/pyvenv.cfg venv/python`,
  );
  assert.deepEqual(ignored, ["src/coverage/policy.ts", "src/venv/create.py"]);
});

workTest("an ignored file that a child in place overwrites is named", async (box) => {
  box.repository({ ".gitignore": ".env*\n" });
  sh(box, "echo mine > .env; echo mine > .env.test; touch -t 209901010000 .env.test; sleep 0.1");
  const run = await begin(box, { inWorktree: false });
  assert.deepEqual((await turn(box, run, "sleep 0.1; echo example > .env")).notKept, [".env"]);
});

workTest("undo leaves an ignored file that a child in place has moved", async (box) => {
  box.repository({ ".gitignore": ".env\nout/\n", a: "1\n" });
  sh(box, "mkdir out; touch -t 202001010000 .env out/data");
  const run = await begin(box, { inWorktree: false });
  const script = "sleep 0.1; mv .env env.bak; mv out dist; mv a b; echo new > new";
  const { notKept } = await turn(box, run, script);
  assert.deepEqual(notKept, [".env", "dist/data", "env.bak", "out/"]);
  await run.undo();
  const left = Object.keys(filesIn(box.project)).sort();
  assert.deepEqual(left, [".gitignore", "a", "dist/data", "env.bak"]);
});

workTest("a child that works from another branch takes none of the user's commits", async (box) => {
  box.repository({ a: LINES, old: "old\n" });
  sh(
    box,
    `git branch trunk; sed -i s/one/feature/ a; echo new > new; rm old
    git add -A; git commit -qm Feature; echo mine >> a; echo notes > notes`,
  );
  const before = filesIn(box.project);
  const run = await begin(box, { inWorktree: true });
  const script = "git checkout -qb fix trunk; sed -i s/five/child/ a; git commit -qam Fix";
  assert.deepEqual((await turn(box, run, script)).files, ["a"]);
  await run.apply();
  assert.deepEqual(filesIn(box.project), { ...before, a: before.a.replace("five", "child") });
});

workTest("a child that amends its first commit may change the user's files", async (box) => {
  box.repository({ a: "1\n" });
  sh(box, "echo mine >> a; echo draft > draft");
  const run = await begin(box, { inWorktree: true });
  await turn(box, run, "sed -i s/mine/fixed/ a; rm draft; git commit -qa --amend -m Fix");
  await run.apply();
  assert.deepEqual(filesIn(box.project), filesIn(run.cwd));
});

workTest("among equal lines, apply and undo never make a change twice", async (box) => {
  const retries = (count) => `start\n${"retry\n".repeat(count)}`;
  box.repository({ a: retries(3) });
  const run = await begin(box, { inWorktree: true });
  await turn(box, run, "echo retry >> a");
  await run.apply();
  sh(box, "sed -i s/start/user/ a");
  await run.apply();
  assert.equal(read(box.project, "a"), retries(4).replace("start", "user"));
  sh(box, "sed -i '$d' a");
  await run.undo();
  assert.equal(read(box.project, "a"), retries(3).replace("start", "user"));
});

const hasOtherDisk = fs.existsSync("/dev/shm") &&
  fs.statSync("/dev/shm").dev !== fs.statSync(tmpdir()).dev;

for (const inWorktree of [true, false]) {
  const where = inWorktree ? "in a worktree" : "in place";
  workTest(`work ${where} moves between file systems, and outlasts git gc`, async (box) => {
    box.state = fs.mkdtempSync("/dev/shm/hs-test:");
    try {
      box.repository({ a: LINES });
      sh(box, "echo mine >> a");
      const run = await begin(box, { inWorktree });
      await turn(box, run, "sed -i s/one/child/ a");
      await run.leave();
      sh(
        box,
        `sed -i s/five/user/ a; git commit -qa --amend -m Other
        git reflog expire --expire=now --all; git gc -q --prune=now`,
      );
      if (inWorktree) await run.save();
      await run.apply();
      const users = `${LINES.replace("five", "user")}mine\n`;
      assert.equal(read(box.project, "a"), users.replace("one", "child"));
      await run.undo();
      assert.equal(read(box.project, "a"), users);
    } finally {
      fs.rmSync(box.state, { recursive: true });
    }
  }, !hasOtherDisk && "needs /dev/shm as a second file system");
}
