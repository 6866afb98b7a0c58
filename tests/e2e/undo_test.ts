/** Runs in place: diff, undo, apply and discard. */
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { COMMAND, exists, read } from "../support/sandbox.ts";
import { test } from "../support/test.ts";
import {
  clean,
  failsWith,
  filesIn,
  inPlace,
  inWorktree,
  LINES,
  said,
  sh,
  workTest,
} from "../support/work.ts";

async function untilSignalled(cli) {
  cli.write("a", "child\n");
  cli.signal("working");
  await cli.until("go");
  cli.succeed();
}

workTest(
  "undo restores what a child in place overwrote or deleted, and apply redoes it",
  async (box) => {
    box.repository({ clean: LINES, dirty: LINES, "folder/file": "x", gone: "x" });
    sh(box, "echo mine >> dirty; echo notes > untracked; chmod 600 untracked; ln -s clean link");
    const before = filesIn(box.project);
    const { id, work } = await inPlace(
      box,
      `sed -i s/one/child/ clean dirty; mv untracked moved; rm link
    rm -r gone folder; echo x > folder; mkdir gone; echo x > gone/new; git add -A; git commit -qm Work`,
    );
    assert.deepEqual([work.thrown_away, work.not_kept], [["link"], []]);
    const after = filesIn(box.project);
    assert.match(
      await said(box, ["undo", id]),
      /changed: clean, dirty\ndeleted: folder, gone\/new, moved/,
    );
    assert.deepEqual(filesIn(box.project), before);
    assert.equal(await said(box, ["undo", id]), "nothing to undo\n");
    assert.match(await clean(box), /kept, with changes that were not applied/);
    await said(box, ["apply", id]);
    assert.deepEqual(filesIn(box.project), after);

    sh(box, "sed -i s/nine/later/ clean; sed -i s/child/later/ dirty");
    await failsWith(box, ["undo", id], /nothing was undone: conflicts in dirty\n/);
    await said(box, ["undo", id, "--merge"], 1);
    assert.equal(read(box.project, "clean"), LINES.replace("nine", "later"));
    assert.match(read(box.project, "dirty"), /^<+ project\nlater\n=+\none\n>+ before run/);
  },
);

for (
  const command of [
    "git stash -qu",
    "git checkout -q .; git clean -fdq",
    "git reset -q --hard; git clean -fq",
  ]
) {
  workTest(`the summary names undo when a child in place runs ${command}`, async (box) => {
    box.repository({ a: LINES, b: LINES });
    sh(box, "echo mine >> a; echo mine >> b; echo notes > notes");
    const before = filesIn(box.project);
    const { id } = await inPlace(
      box,
      `${command}; echo child >> a; git stash clear; git gc -q --prune=now`,
    );
    assert.match(
      await said(box, ["status", id]),
      /threw away uncommitted changes to: a, b, notes; to get them back: .* undo /,
    );
    assert.match(await clean(box), /^removed 0 runs\nkept, with the only copy of changes/);
    await said(box, ["undo", id]);
    assert.deepEqual(filesIn(box.project), before);
  });
}

workTest(
  "ignored files are never taken for new, nor copied; deleted ones are named",
  async (box) => {
    box.repository({ ".gitignore": ".env*\ndata/\n" });
    sh(box, "echo KEY=1 > .env; echo KEY=2 > .env.old; mkdir data; echo x > data/rows");
    const { id, changed_files, work } = await inPlace(box, "rm .gitignore .env.old; git add -A");
    assert.deepEqual([changed_files, work.not_kept], [[".gitignore"], [".env.old"]]);
    await said(box, ["undo", id]);
    assert.deepEqual(Object.keys(filesIn(box.project)).sort(), [".env", ".gitignore", "data/rows"]);
  },
);

workTest("a file over 50 MB is named, and undo leaves it alone", async (box) => {
  box.repository({ a: "1\n" });
  for (const name of ["huge", "untouched"]) {
    box.write(name, "");
    fs.truncateSync(join(box.project, name), 50 * 1024 * 1024 + 1);
  }
  const { id, changed_files, work } = await inPlace(box, "echo small > huge; echo 2 > a");
  assert.deepEqual([changed_files, work.not_kept], [["a", "huge"], ["huge"]]);
  assert.match(
    await said(box, ["undo", id]),
    /changed: a\nwarning: not kept, so not restored: huge/,
  );
  assert.equal(read(box.project, "huge"), "small\n");
});

workTest("while a run writes, diff works, and undo and discard refuse", async (box) => {
  box.repository({ a: "1\n" });
  const earlier = await inPlace(box, "echo x > b");
  box.stub("codex", untilSignalled);
  for (const where of [[], ["--worktree"]]) {
    sh(box, `git checkout -q .; rm -f '${box.stubs}'/sign-*`);
    const { id } = await box.task("codex", [...where, "--wait", "0"], 75);
    await box.until("working");
    assert.match(await said(box, ["diff", id]), /^-1\n\+child\n$/m);
    for (const command of ["apply", "undo", "discard"]) {
      await failsWith(box, [command, id], /in use/);
    }
    if (where.length > 0) await said(box, ["undo", earlier.id]);
    else await failsWith(box, ["undo", earlier.id], /being changed by run .*first: .*wait/);
    box.signal("go");
    assert.deepEqual((await box.json(["wait", id])).changed_files, ["a"]);
  }
});

workTest("a run in place that was killed can be undone", async (box) => {
  box.repository({ a: "1\n" });
  box.write("a", "mine\n");
  box.stub("codex", untilSignalled);
  const { child, id, ended } = box.start(["--backend", "codex", "--task", "x"]);
  await box.until("working");
  child.kill("SIGKILL");
  await ended;
  await box.json(["wait", await id()], 143);
  await said(box, ["undo", await id()]);
  assert.equal(read(box.project, "a"), "mine\n");
});

workTest("diff gives exact bytes for git apply, and --stat and paths narrow it", async (box) => {
  box.repository({ "src/a.ts": LINES, "src/old.ts": "kept\n", "docs/b.md": "1\n" });
  const { id, worktree } = await inWorktree(
    box,
    `printf '\\351\\033[0m\\r\\n' >> src/a.ts
    mv src/old.ts src/new.ts; echo 2 > docs/b.md; printf '\\0' > image`,
  );
  assert.equal(
    await said(box, ["diff", id, "--stat"]),
    "+1 -1   docs/b.md\nbinary  image\n+1 -0   src/a.ts\n+0 -0   src/old.ts => src/new.ts\n" +
      "+2 -1   in 4 files\n",
  );
  const cwd = join(box.project, "src");
  for (const path of ["a.ts", "src/a.ts", join(cwd, "a.ts"), "a.*"]) {
    assert.match(
      await said(box, ["diff", id, "--stat", path], 0, { cwd }),
      /^\+1 -0 +src\/a.ts\n.* 1 file/,
    );
  }
  assert.equal(await said(box, ["diff", id, "nothing"]), "no changes in nothing\n");
  assert.match(await said(box, ["diff", id, "../elsewhere"], 2), /is outside the project/);
  sh(box, `${COMMAND.map((word) => `'${word}'`).join(" ")} diff ${id} | git apply 2>&1`);
  assert.deepEqual(filesIn(box.project), filesIn(worktree.path));
  await said(box, ["undo", id]);
  assert.equal(box.git("status", "--porcelain"), "");
});

workTest(
  "discard frees the work and leaves the project; clean then removes the run",
  async (box) => {
    box.repository({ a: "1\n" });
    box.write("a", "mine\n");
    const runs = [await inWorktree(box, "echo 2 > a"), await inPlace(box, "git checkout -q .")];
    const [ids, before] = [runs.map(({ id }) => id), filesIn(box.project, "")];
    await said(box, ["discard", ...ids, "mistyped"], 2);
    await failsWith(
      box,
      ["discard", ids[1]],
      /only copy of your uncommitted changes to a; .*--force/,
    );
    assert.ok(exists(runs[0].worktree.path));
    assert.equal(
      await said(box, ["discard", ...ids, "--force"]),
      ids.map((id) => `discarded run ${id}\n`).join(""),
    );
    assert.deepEqual([exists(runs[0].worktree.path), filesIn(box.project, "")], [false, before]);
    assert.equal((await box.json(["status", ids[0]])).worktree.unapplied, false);
    await failsWith(box, ["undo", ids[1]], /was discarded/);
    assert.equal(await clean(box), "removed 2 runs\n");
    assert.deepEqual(fs.readdirSync(join(box.state, "snapshots")), []);
  },
);

test("a run outside git, or a read-only one, has no work, and each command says so", async (box) => {
  box.stub("codex", (cli) => (cli.write("a", "1"), cli.succeed()));
  const [writer, reader] = [await box.task("codex"), await box.task("codex", ["--read-only"])];
  assert.deepEqual([writer.changed_meanwhile, reader.changed_meanwhile], [null, null]);
  for (const command of ["diff", "apply", "undo"]) {
    await failsWith(box, [command, writer.id], /worked outside git.*its work is in .*próject/);
    await failsWith(box, [command, reader.id], /was read-only/);
  }
});

workTest("undo of a run that was never applied takes nothing of a rival's", async (box) => {
  box.repository({ a: "1\n" });
  const [chosen, other] = [
    await inWorktree(box, "echo 2 > a"),
    await inWorktree(box, "echo 2 > a; echo x > b"),
  ];
  await said(box, ["apply", chosen.id]);
  assert.equal(await said(box, ["undo", other.id]), "nothing to undo\n");
  await said(box, ["apply", other.id]);
  await said(box, ["undo", other.id]);
  assert.deepEqual([read(box.project, "a"), exists(box.project, "b")], ["2\n", false]);
});
