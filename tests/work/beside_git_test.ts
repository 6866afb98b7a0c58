/** What git keeps beside the files: its index, its stash, its other branches and its ignore rules. */
import assert from "node:assert/strict";
import { join as joinForSh } from "shlex";
import { read } from "../support/sandbox.ts";
import {
  filesIn,
  inPlace,
  inWorktree,
  LINES,
  said,
  sh,
  workTest,
  workTestHere,
} from "../support/work.ts";
import { begin, turn } from "./rig.ts";

const STAGE = `echo staged >> a; mkdir d; echo new > d/b; echo same >> c; git add .
  sed -i s/staged/later/ a; rm d/b; echo meant > e; git add -N e`;

for (
  const script of [
    "git reset -q",
    "git add -A",
    "git stash -q -- a d; git stash pop -q; git reset -q",
  ]
) {
  workTest(`versions that only the index held can be restored after ${script}`, async (box) => {
    box.repository({ a: LINES, c: LINES });
    sh(box, script.includes("stash") ? `${STAGE}; git rm -q --cached e` : STAGE);
    const { lostCommits } = await turn(box, await begin(box, { inWorktree: false }), script);
    assert.deepEqual(lostCommits.map(({ subject }) => subject), [
      "your staged a",
      "your staged d/b",
    ]);
    for (const { restore } of lostCommits) sh(box, joinForSh(restore), box.root);
    assert.equal(box.git("show", ":a", ":d/b"), `${LINES}staged\nnew\n`);
  });
}

workTest("a staged version that is still there, committed or on disk is not lost", async (box) => {
  box.repository();
  sh(
    box,
    "git config core.autocrlf true; printf 'x\\r\\n' > crlf; echo 1 > a; git add . 2>&1; echo 2 > a",
  );
  for (const script of ["git rm -qf --cached crlf", "git commit -qm A; git add a 2>&1"]) {
    const run = await begin(box, { inWorktree: false });
    assert.deepEqual((await turn(box, run, script)).lostCommits, []);
  }
});

const DETOURS = {
  "a stash": ["git stash -qu", "git stash pop -q"],
  "a stash of the tracked files": ["git stash -q", "git stash pop -q"],
  "another branch": ["git add .; git commit -qm Work; git checkout -q HEAD~", "git checkout -q -"],
  "a commit": ["git add .; git commit -qm Work", "git checkout -q ."],
};

for (const [place, [away, back]] of Object.entries(DETOURS)) {
  workTest(`undo takes out work that has come back from ${place}`, async (box) => {
    box.repository({ a: LINES });
    for (const inWorktree of [true, false]) {
      const before = filesIn(box.project);
      const run = await begin(box, { inWorktree });
      await turn(box, run, "sed -i s/one/child/ a; echo new > new");
      await run.apply();
      sh(box, away);
      await run.undo();
      sh(box, `${back}; echo mine >> a`);
      await run.undo();
      assert.deepEqual(filesIn(box.project), { ...before, a: `${before.a}mine\n` });
      assert.deepEqual((await run.undo()).changes, []);
      sh(box, "git commit -qam Next");
    }
  });
}

workTest("a second undo leaves the same change that a rival has brought", async (box) => {
  box.repository({ a: LINES });
  const runs = [await begin(box, { inWorktree: true }), await begin(box, { inWorktree: true })];
  for (const run of runs) await turn(box, run, "echo same >> a");
  await runs[0].apply();
  await runs[0].undo();
  await runs[1].apply();
  assert.deepEqual((await runs[0].undo()).changes, []);
});

workTestHere("undo names a run that had made the same change", async (box) => {
  box.repository({ a: LINES });
  const first = await inWorktree(box, "sed -i s/one/import/ a");
  const second = await inWorktree(box, "sed -i 's/one/import/; s/five/use/' a");
  const third = await inWorktree(box, "sed -i s/nine/other/ a");
  await said(box, ["apply", first.id, second.id, third.id]);
  const warnings = (await said(box, ["undo", first.id])).match(/^warning: .*/gm);
  assert.match(warnings.join("\n"), new RegExp(`^.* lacks a part of run .* apply ${second.id}$`));
  await said(box, ["apply", second.id]);
  assert.match(read(box.project, "a"), /^import\n/);
});

workTestHere("undo names the files that it leaves for the next commit", async (box) => {
  box.repository({ ".gitignore": "*.log\n", a: LINES, b: LINES });
  sh(box, "echo staged >> b; git add b; echo more >> b; touch x.log");
  const { id } = await inPlace(
    box,
    `printf '.env\\nout/\\n' >> .gitignore; mkdir out; touch .env out/1 out/2
    echo child >> a; echo child >> b; echo new > c; git add a c`,
  );
  assert.deepEqual((await said(box, ["undo", id])).match(/^warning: .*/gm), [
    "warning: no longer ignored, so git add would take: .env, out/",
    "warning: still staged, so git commit would take the work: a, c",
  ]);
});

workTest("to resolve a conflict of git's is not to throw changes away", async (box) => {
  box.repository({ a: LINES });
  sh(
    box,
    `git checkout -qb side; echo side >> a; git commit -qam Side; git checkout -q -
    echo main >> a; git commit -qam Main; ! git merge side`,
  );
  const run = await begin(box, { inWorktree: false });
  assert.deepEqual((await turn(box, run, "sed -i '/^[<=>]/d' a")).thrownAway, []);
});

workTestHere("a pass names the sources that the check mended or generated", async (box) => {
  box.repository({ "a.go": LINES });
  const verify = ["--verify", "echo mended >> a.go; touch made.go report.xml"];
  const { id, check } = await inWorktree(box, "echo child >> a.go", verify);
  assert.deepEqual(check.outside_work.map((each) => each.split(" ")[0]), ["a.go", "made.go"]);
  assert.match(await said(box, ["apply", id, ...verify]), /apply does not bring: a.go, made.go\n/);
});
