/** Names that differ only in case, on a disk that takes them for one. */
import assert from "node:assert/strict";
import { filesIn, LINES, sh } from "../support/work.ts";
import { caseTest } from "./case-ignoring-disk.ts";
import { begin, turn } from "./rig.ts";

/** exFAT under FUSE takes a rename to another spelling for one to the same name. */
const respell = (from, to) => `mv ${from} between; mv between ${to}`;

for (const inWorktree of [true, false]) {
  const where = inWorktree ? "in a worktree" : "in place";
  caseTest(`a file or folder that is spelled anew ${where} is renamed`, async (box) => {
    box.repository({ "a.txt": LINES, "b.txt": "b\n", "parts/menu": "menu\n" });
    const before = filesIn(box.project);
    const run = await begin(box, { inWorktree });
    const { files } = await turn(
      box,
      run,
      `git mv a.txt between; git mv between A.txt; echo child >> A.txt
      ${respell("b.txt", "B.txt")}; ${respell("parts", "Parts")}`,
    );
    assert.deepEqual(files, ["A.txt", "B.txt", "Parts/menu", "a.txt", "b.txt", "parts/menu"]);
    const after = filesIn(run.cwd);
    await run.apply();
    assert.deepEqual([filesIn(box.project), (await run.apply()).changes], [after, []]);
    await run.undo();
    assert.deepEqual(filesIn(box.project), before);
  });
}

caseTest("a new file never replaces one of the user's with another spelling", async (box) => {
  box.repository({ a: "1\n" });
  const run = await begin(box, { inWorktree: true });
  await turn(box, run, "echo child > Notes");
  sh(box, "echo mine > notes");
  const before = filesIn(box.project);
  assert.deepEqual([(await run.apply()).isWritten, filesIn(box.project)], [false, before]);
});
