/** In place, only what changes during a turn is the child's. */
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { eventually, exists, read, sleep } from "../support/sandbox.ts";
import {
  clean,
  failsWith,
  filesIn,
  inPlace,
  LINES,
  resumed,
  said,
  sh,
  workTest,
  workTestHere,
} from "../support/work.ts";
import { begin, turn } from "./rig.ts";

const MB = 1024 * 1024;

workTest("what the user writes during a wait is not work, and never undone", async (box) => {
  box.repository({ a: LINES, b: "1\n" });
  const run = await begin(box, { inWorktree: false });
  await turn(box, run, "sed -i s/one/first/ a");
  sh(box, "sed -i s/five/user/ a; echo user > b; echo user > notes");
  await run.workspace().beforeTurn();
  const { changed, linesAdded } = await turn(box, run, "sed -i s/nine/second/ a");
  assert.deepEqual([changed, linesAdded], [["a"], 2]);
  await run.undo();
  const files = ["a", "b", "notes"].map((name) => read(box.project, name));
  assert.deepEqual(files, [LINES.replace("five", "user"), "user\n", "user\n"]);
});

workTest("while one run waits for a limit, another is undone and the user works", async (box) => {
  box.repository({ a: "1\n" });
  const earlier = await inPlace(box, "echo x > earlier");
  box.stub("codex", (cli) => {
    cli.write("a", "child\n");
    cli.init();
    cli.fail("You've hit your usage limit. Try again in 3 hours.");
  });
  const { id } = await box.task("codex", ["--wait", "0"], 75);
  await eventually(() => box.record(id).phase.is === "waiting");
  assert.match(await said(box, ["undo", earlier.id]), /deleted: earlier\n$/);
  box.write("notes", "mine\n");
  await box.run(["cancel", id]);
  assert.match(await said(box, ["undo", id]), /\nchanged: a\n$/);
  assert.deepEqual(Object.keys(filesIn(box.project)), ["a", "notes"]);
});

workTest("what changed after a crash is named, and undone only by its path", async (box) => {
  box.repository({ a: "1\n", b: "1\n", "old/gone": "1\n" });
  const run = await begin(box, { inWorktree: false });
  sh(box, "echo child > a");
  const lastSeenAt = Date.now();
  await sleep(50);
  sh(box, "echo user > b; echo user > notes; rm -r old");
  const workspace = run.workspace();
  workspace.noteCrash(lastSeenAt);
  const { changed, uncertain } = await workspace.saveWork(assert.fail);
  assert.deepEqual([changed, uncertain], [["a"], ["b", "notes", "old/gone"]]);
  assert.deepEqual((await run.undo()).changes, ["a"]);
  assert.deepEqual((await run.undo({ paths: ["old"] })).changes, ["old/gone"]);
  assert.deepEqual([read(box.project, "b"), read(box.project, "notes")], ["user\n", "user\n"]);
});

workTest("two runs that write at once name each other, and undo needs paths", async (box) => {
  box.repository({ a: "1\n" });
  box.stub("claude", async (cli) => {
    cli.write("alone", "first\n");
    cli.signal("working");
    await cli.until("second");
    cli.write("first", "first\n");
    cli.signal("first");
    await cli.until("go");
    cli.succeed();
  });
  box.stub("codex", async (cli) => {
    cli.write("second", "second\n");
    cli.signal("second");
    await cli.until("first");
    cli.succeed();
  });
  const { id } = await box.task("claude", ["--wait", "0"], 75);
  await box.until("working");
  const second = await box.task("codex");
  box.signal("go");
  const first = await box.json(["wait", id]);
  assert.match(second.warnings.join(), new RegExp(`run ${id} is writing in this project too`));
  for (const [{ work }, other] of [[first, second], [second, first]]) {
    assert.deepEqual([work.concurrent_runs, work.uncertain], [[other.id], ["first", "second"]]);
  }
  assert.match(
    await said(box, ["undo", id]),
    /deleted: alone\nwarning: left, .*: first, second; to undo one, name it: .* undo \S+ first\n/,
  );
  assert.match(await said(box, ["undo", id, "a"], 2), /has no change to "a"/);
  assert.match(await said(box, ["undo", id, "first"]), /\ndeleted: first\n$/);
  assert.deepEqual(Object.keys(filesIn(box.project)), ["a", "second"]);
});

workTest("an apply during a turn is not taken for the child's doing", async (box) => {
  box.repository({ a: "1\n", b: "1\n" });
  const other = await begin(box, { inWorktree: true });
  await turn(box, other, "echo other > b");
  const run = await begin(box, { inWorktree: false });
  await other.apply();
  assert.deepEqual((await turn(box, run, "echo child > a")).uncertain, ["b"]);
  assert.deepEqual((await run.undo()).changes, ["a"]);
});

workTest("another tool's linked worktree is not the project's", async (box) => {
  box.repository({ a: "1\n" });
  sh(box, "git worktree add -q .claude/worktrees/old");
  const run = await begin(box, { inWorktree: false });
  const script = `echo child > a; git worktree add -q .claude/worktrees/new
    echo other > .claude/worktrees/old/a; echo other > .claude/worktrees/new/a`;
  assert.deepEqual((await turn(box, run, script)).changed, ["a"]);
  assert.deepEqual((await run.undo()).changes, ["a"]);
  assert.equal(exists((await begin(box, { inWorktree: true })).cwd, ".claude"), false);
});

workTestHere("what a check changes is named, and undo takes it back too", async (box) => {
  box.repository({ a: LINES });
  box.write("notes", "mine\n");
  const before = filesIn(box.project);
  const check = ["--verify", "rm notes; sed -i s/child/formatted/ a"];
  const { id, work } = await inPlace(box, "sed -i s/one/child/ a", check);
  assert.deepEqual([work.files, work.changed_by_check], [["a"], ["a", "notes"]]);
  assert.match(
    await said(box, ["status", id]),
    /the check threw away uncommitted changes to: notes; .* undo .*\nchanged by the check: a, notes\n/,
  );
  assert.match(await clean(box), /^removed 0 runs\nkept, with the only copy/);
  await said(box, ["undo", id]);
  assert.deepEqual(filesIn(box.project), before);
});

workTestHere(
  "in a wrecked repository the files are saved, and lost commits are unknown",
  async (box) => {
    box.repository({ a: "1\n" });
    const { changed_files, warnings } = await inPlace(box, "echo 2 > a; rm .git/HEAD");
    assert.deepEqual(changed_files, ["a"]);
    assert.match(warnings[0], /whether commits or staged files were lost is unknown/);
  },
);

workTestHere("lost commits are named, with the commands that bring them back", async (box) => {
  box.repository({ a: "1\n" });
  sh(
    box,
    `git checkout -qb wip; echo wip > a; git commit -qam Draft; git checkout -q -; git branch merged
    echo 2 > a; git commit -qam Last; for n in 1 2; do echo $n$n > a; git stash push -qm Idea$n; done`,
  );
  const commits = () => box.git("log", "--all", "--format=%s").trim().split("\n");
  const script = "git stash clear; git branch -D wip merged; git reset -q --hard HEAD~1";
  const { id, work } = await inPlace(box, script);
  assert.deepEqual(work.lost_commits.map(({ subject }) => subject.split(" ").at(-1)).sort(), [
    "Draft",
    "Idea1",
    "Idea2",
    "Last",
  ]);
  assert.deepEqual(commits(), ["Start"]);
  const summary = await said(box, ["status", id]);
  assert.match(summary, /lost from wip: \w{10} Draft; to get it back: git branch wip \w{40}\n/);
  for (const [, command] of summary.matchAll(/to get it back: (.*)/g)) sh(box, command);
  assert.ok(commits().includes("Draft") && commits().includes("Last"));
  assert.equal(box.git("stash", "list").match(/\n/g).length, 2);
  assert.deepEqual((await inPlace(box, "echo 3 > a; git commit -qam New")).work.lost_commits, []);
});

workTest("an emptied ignored folder and a deleted repository are named", async (box) => {
  box.repository({ ".gitignore": "data/\nout/\n" });
  sh(
    box,
    "mkdir data out; touch data/rows data/.keep out/old out/kept; git init -q nested; touch nested/x",
  );
  const run = await begin(box, { inWorktree: false });
  const { notKept } = await turn(box, run, "rm -r data/* out/old; rm -rf nested/.git");
  assert.deepEqual(notKept, ["data/", "nested/.git", "out/old"]);
});

workTest("past the limit for untracked files, edits to tracked ones are kept", async (box) => {
  box.repository({ big: "x".repeat(2 * MB) });
  fs.appendFileSync(join(box.project, "big"), "mine\n");
  for (let n = 0; n < 260; n++) {
    box.write(`data/${1000 + n}`, "");
    fs.truncateSync(join(box.project, `data/${1000 + n}`), MB);
  }
  const run = await begin(box, { inWorktree: false });
  const { notKept } = await turn(box, run, "git checkout -q big; rm data/1000 data/1259");
  assert.deepEqual(notKept, ["data/1259"]);
  assert.deepEqual((await run.undo()).changes, ["big", "data/1000"]);
  assert.ok(read(box.project, "big").endsWith("mine\n"));
});

workTestHere(
  "a resume may revert its session's work, and undo names the earlier run",
  async (box) => {
    box.repository({ a: LINES, b: "1\n" });
    const first = await inPlace(box, "echo first >> a; echo first > b; echo first > new");
    const second = await resumed(box, first, "git checkout -q a; rm new");
    assert.deepEqual([second.changed_files, second.work.thrown_away], [["a", "new"], []]);
    assert.match(
      await said(box, ["undo", second.id]),
      new RegExp(`warning: the work of run ${first.id}, .* stays: .* undo ${first.id}\n$`),
    );
    await said(box, ["undo", first.id]);
    assert.equal(box.git("status", "--porcelain"), "");
  },
);

workTestHere("outside git, the summary says that changes were not recorded", async (box) => {
  const { id } = await inPlace(box, "echo 1 > a");
  assert.match(await said(box, ["status", id]), /changed: not recorded, since .* not in git/);
});

workTestHere("the changed line marks deletions, and shows them before edits", async (box) => {
  const names = Array.from({ length: 14 }, (_, at) => `file${10 + at}`);
  box.repository({ ...Object.fromEntries(names.map((name) => [name, name])), z_test: LINES });
  const { id } = await inPlace(box, "for f in file*; do echo x >> $f; done; rm z_test");
  assert.match(await said(box, ["status", id]), /changed: z_test \(deleted\), file10, .* more\)/);
});

workTestHere("a damaged store gets one message, and changes nothing", async (box) => {
  box.repository({ a: "1\n" });
  box.write("a", "mine\n");
  const { id } = await inPlace(box, "echo 2 > a");
  sh(box, `rm -rf '${box.state}'/projects/*/sha1/objects/??`);
  await failsWith(box, ["undo", id], /nothing was undone: the saved files .* are damaged/);
  assert.deepEqual((await inPlace(box, "echo 3 > b")).work.files, ["b"]);
});

const ONLY_COPIES = {
  "moved, and then deleted": ["echo mine > notes", "mv notes moved", "rm moved"],
  "only in the order of lines": [
    "sed -i '1d; s/nine/&\\none/' a",
    "git checkout -q a",
    "echo x >> a",
  ],
};

for (const [kind, [users, first, second]] of Object.entries(ONLY_COPIES)) {
  workTest(`a change of the user's that was ${kind} keeps the run`, async (box) => {
    box.repository({ a: LINES });
    sh(box, users);
    const run = await begin(box, { inWorktree: false });
    await turn(box, run, first);
    await run.check(() => sh(box, second));
    assert.equal(await run.reasonToKeep(), "thrownAway");
    await run.undo();
    await run.apply();
    sh(box, `git checkout -q .; ${users}`);
    assert.equal(await run.reasonToKeep(), undefined);
  });
}

workTestHere("a change of branch is named", async (box) => {
  box.repository({ a: "1\n" });
  box.git("checkout", "-qb", "mine");
  const { id, work } = await inPlace(box, "git checkout -qb other; echo 2 > a");
  assert.deepEqual(work.switched_branch, { from: "mine", to: "other" });
  assert.match(await said(box, ["status", id]), /to go back: git switch mine\n/);
  assert.match(await said(box, ["undo", id]), /warning: .* the run left that branch\n/);
});

workTest("a commit that a nested clone has lost is named", async (box) => {
  box.repository({ a: "1\n" });
  sh(
    box,
    "git init -q lib; cd lib; for n in 1 2; do echo $n > l; git add l; git commit -qm Step$n; done",
  );
  const run = await begin(box, { inWorktree: false });
  const [{ subject, restore }] =
    (await turn(box, run, "git -C lib reset -q --hard HEAD~1")).lostCommits;
  box.git(...restore.slice(1));
  assert.deepEqual([subject, box.git("-C", "lib", "rev-list", "--all", "--count")], [
    "Step2",
    "2\n",
  ]);
});

workTest("apply after a commit and an undo removes nothing of the user's", async (box) => {
  box.repository({ a: "1\n" });
  const run = await begin(box, { inWorktree: false });
  await turn(box, run, "echo 2 > a");
  await run.check(() => sh(box, "echo 1 > made-by-check"));
  sh(box, "git commit -qam Work");
  await run.undo();
  assert.deepEqual([(await run.apply()).changes, await run.reasonToKeep()], [["a"], undefined]);
});
