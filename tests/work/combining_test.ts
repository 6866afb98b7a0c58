/** Work as a value: several runs at once, on top of each other, and in a copy. */
import assert from "node:assert/strict";
import { WorkConflict } from "../../lib/work/index.ts";
import { exists, read } from "../support/sandbox.ts";
import {
  failsWith,
  filesIn,
  inWorktree,
  LINES,
  said,
  sh,
  workTest,
  workTestHere,
} from "../support/work.ts";
import { begin, turn } from "./rig.ts";

workTestHere("apply takes several runs in order, wholly or not at all", async (box) => {
  box.repository({ a: LINES });
  const ids = [];
  for (const script of ["sed -i s/one/1st/ a", "mv a b; echo last >> b", "sed -i s/one/3rd/ a"]) {
    ids.push((await inWorktree(box, script)).id);
  }
  await failsWith(box, ["apply", ...ids], /nothing was applied: conflicts in b\n/);
  assert.match(
    await said(box, ["apply", ids[0], ids[1]]),
    /^applied runs .*\nadded: b\ndeleted: a\n/,
  );
  assert.equal(read(box.project, "b"), `${LINES.replace("one", "1st")}last\n`);
  await said(box, ["undo", ids[0]]);
  assert.equal(read(box.project, "b"), `${LINES}last\n`);
});

workTestHere(
  "apply --verify checks the combination, and a plain apply says that it did not",
  async (box) => {
    box.repository({ library: "old() { :; }\n", caller1: "old\n" });
    const check = ["--verify", ". ./library && for f in caller*; do . ./$f || exit 3; done"];
    const rename = await inWorktree(box, "sed -i s/old/new/ library caller1", check);
    const caller = await inWorktree(box, "echo old > caller2", check);
    await failsWith(
      box,
      ["apply", rename.id, caller.id, ...check],
      /merged files failed \(exit 3\)\n {2}\| .*old/,
    );
    assert.doesNotMatch(await said(box, ["apply", rename.id]), /warning/);
    assert.match(
      await said(box, ["apply", caller.id]),
      /warning: this combination of files was not checked/,
    );
    await said(box, ["undo", caller.id]);
    const passes = ["--verify", "test -f caller2; touch junk"];
    assert.equal(
      await said(box, ["apply", caller.id, ...passes]),
      `applied run ${caller.id}\ncheck: passed on the merged files\nadded: caller2\n`,
    );
    assert.equal(exists(box.project, "junk"), false);
  },
);

workTestHere("a run after another has only its own work, which is applied second", async (box) => {
  box.repository({ a: LINES });
  const first = await inWorktree(box, "sed -i s/one/first/ a");
  sh(box, "sed -i s/nine/user/ a");
  const script = "grep user a; sed -i s/first/second/ a";
  const { id, work } = await inWorktree(box, script, ["--after", first.id]);
  assert.deepEqual([work.lines_added, work.lines_removed], [1, 1]);
  await failsWith(box, ["apply", id], new RegExp(`apply them all: .* apply ${first.id} ${id}\n`));
  assert.equal(
    await said(box, ["apply", first.id, id]),
    `applied runs ${first.id}, ${id}\nchanged: a\n`,
  );
  assert.equal(read(box.project, "a"), LINES.replace("one", "second").replace("nine", "user"));
  assert.equal(await said(box, ["clean", "--older-than", "0"]), "removed 2 runs\n");
});

workTest("no worktree starts from work that conflicts", async (box) => {
  box.repository({ a: "1\n" });
  const runs = [await begin(box, { inWorktree: true }), await begin(box, { inWorktree: true })];
  for (const [at, run] of runs.entries()) await turn(box, run, `echo run${at} > a`);
  const after = runs.map(({ site }) => site);
  await assert.rejects(begin(box, { inWorktree: true, after }), WorkConflict);
});

for (const inWorktree of [true, false]) {
  workTest(
    `a run ${inWorktree ? "in a worktree" : "in place"} is copied as it left its files`,
    async (box) => {
      box.repository({ a: "1\n", test: "old\n", ".gitignore": "node_modules/\n" });
      box.write("node_modules/dep", "1\n");
      const run = await begin(box, { inWorktree });
      const { fingerprint } = await turn(box, run, "echo 2 > a");
      await run.workspace().beforeTurn();
      await turn(box, run, "echo new > test; echo new > added");
      const left = filesIn(run.cwd);
      sh(box, "echo later > a");
      assert.match(
        await run.workspace().diffText(1e6, fingerprint),
        /^diff --git a\/added[^]*b\/test\n/,
      );
      assert.equal(await run.workspace().diffText(10), undefined);

      const worktree = { id: "review", throwaway: true };
      const review = await begin(box, { readOnly: true, worktree, copyOf: run.site });
      assert.deepEqual(filesIn(review.cwd), left);
      const { added: _, ...others } = left;
      const scratch = await run.workspace().withCopy(["test", "added"], ({ root }) => {
        assert.deepEqual(filesIn(root), { ...others, test: "644 old\n" });
        return root;
      });
      assert.equal(exists(scratch), false);
    },
  );
}

workTestHere("a chain goes on from applied work, whatever has become of that", async (box) => {
  box.repository({ a: LINES });
  const first = await inWorktree(box, "sed -i s/one/first/ a; echo 1 > n; echo 1 > m");
  const second = await inWorktree(box, "sed -i s/first/second/ a; rm n", ["--after", first.id]);
  await failsWith(box, ["discard", first.id], new RegExp(`run ${second.id} builds on it`));
  await said(box, ["apply", second.id, first.id]);
  assert.equal(await said(box, ["diff", first.id]), "the project has all of it\n");
  sh(box, "rm m; git commit -qam Mine");
  const third = await inWorktree(box, "test ! -e m; sed -i s/second/third/ a", [
    "--after",
    second.id,
  ]);
  assert.equal(await said(box, ["apply", third.id]), `applied run ${third.id}\nchanged: a\n`);
});

workTestHere("work that builds on discarded work is applied only with --merge", async (box) => {
  box.repository({ a: "1\n" });
  const first = await inWorktree(box, "echo 1 > library");
  const { id } = await inWorktree(box, "cat library > user", ["--after", first.id]);
  await said(box, ["apply", first.id]);
  assert.match(
    await said(box, ["clean", "--older-than", "0"]),
    new RegExp(`builds on them: ${first.id}`),
  );
  await said(box, ["undo", first.id]);
  await said(box, ["discard", first.id, "--force"]);
  await failsWith(box, ["apply", id], /whose work was discarded; .* --merge\n/);
  assert.match(await said(box, ["apply", id, "--merge"]), /added: user\n/);
});

workTestHere("clean removes a chain whose second run took out a part of the first", async (box) => {
  box.repository({ a: "1\n" });
  const first = await inWorktree(box, "echo 2 > a; echo 1 > n");
  await said(box, ["apply", first.id, (await inWorktree(box, "rm n", ["--after", first.id])).id]);
  assert.equal(await said(box, ["clean", "--older-than", "0"]), "removed 2 runs\n");
});
