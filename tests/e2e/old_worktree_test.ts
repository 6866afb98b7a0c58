/** A worktree as 0.1.0 left it. Its first run was applied, and its second was not. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { read } from "../support/sandbox.ts";
import { clean, filesIn, resumed, said, sh, workTest } from "../support/work.ts";
import { readFixture, unpack } from "../work/fixture.ts";

const { runs: [first, second], files } = readFixture("format-1-worktree.json");
const START = "one\ntwo\nthree\nfour\nfive\n";

workTest("a worktree of 0.1.0 is kept, shown, applied, undone and cleaned", async (box) => {
  unpack(box, files);
  assert.match(await clean(box), /^removed 0 runs\nkept, with changes that were not applied/);
  assert.match(
    await said(box, ["diff", first, "--stat"]),
    /^\+1 -0 +a\n\+0 -1 +gone\n\+1 -0 +notes\n/,
  );
  sh(box, "sed -i s/one/user/ a");
  const before = filesIn(box.project);
  await said(box, ["apply", second]);
  assert.equal(read(box.project, "a"), `${START.replace("one", "user")}first\nsecond\n`);
  await said(box, ["undo", second]);
  assert.deepEqual(filesIn(box.project), before);
  await said(box, ["apply", second]);
  assert.equal(await clean(box), "removed 2 runs\n");
  assert.equal(box.git("worktree", "list").trim().split("\n").length, 1);
});

workTest("a worktree of 0.1.0 is resumed, without what its check left", async (box) => {
  unpack(box, files);
  const result = await resumed(
    box,
    { id: second },
    "grep old gen; test ! -e junk; echo third >> a",
  );
  assert.deepEqual([result.changed_files, result.work.files], [["a"], ["a", "gone", "notes"]]);
  const childs = filesIn(result.worktree.path);
  await said(box, ["apply", result.id]);
  assert.deepEqual(filesIn(box.project), childs);
  assert.equal(read(box.project, "a"), `${START}first\nsecond\nthird\n`);
});

workTest(
  "a child in a worktree of 0.1.0 reaches neither the user's refs nor stash",
  async (box) => {
    unpack(box, files);
    sh(box, "git branch keep; echo stashed > other; git add other; git stash -q -- other");
    const before = filesIn(join(box.project, ".git"));
    const { work } = await resumed(
      box,
      { id: second },
      "git log -1 keep; git branch -D keep; git stash -u; git stash clear; echo third >> a",
    );
    assert.deepEqual([work.files, work.commits], [["a", "gone", "notes"], []]);
    assert.deepEqual(filesIn(join(box.project, ".git")), before);
    await said(box, ["discard", second]);
    assert.equal(box.git("worktree", "list").trim().split("\n").length, 1);
  },
);
