/** What children and users do with git and their files, between and around the turns. */
import assert from "node:assert/strict";
import { read } from "../support/sandbox.ts";
import { filesIn, LINES, sh, workTest } from "../support/work.ts";
import { begin } from "./rig.ts";

const START_OVER = "git reset -q --hard HEAD~1";

async function turn(box, run, script) {
  sh(box, script, run.cwd);
  return await run.save();
}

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
  assert.deepEqual((await run.apply()).conflicts, [{ path: "a", isMarked: true }]);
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
