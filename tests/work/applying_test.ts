/** Whether the project has a run's work, and what applying it may never cost. */
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { findProgram } from "../../lib/system/find-program.ts";
import { Store } from "../../lib/work/snapshot/store.ts";
import { writeFiles } from "../../lib/work/snapshot/write-files.ts";
import { findRepository } from "../../lib/work/index.ts";
import { exists, read } from "../support/sandbox.ts";
import {
  clean,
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

workTestHere("a rename with edits is followed only where the run began", async (box) => {
  box.repository({ other: "1\n" });
  const migration = (name) =>
    `printf '${LINES}${name}\\n' > add_${name}; git add .; git commit -qm ${name}`;
  sh(
    box,
    `git checkout -qb balance; ${migration("balance")}; git checkout -qb age HEAD~1; ${
      migration("age")
    }`,
  );
  const { id } = await inWorktree(box, "sed -i s/one/child/ add_age");
  sh(box, "git checkout -q balance");
  await failsWith(
    box,
    ["apply", id],
    /conflicts in add_age\n.* the branch age, .* is on balance\n/,
  );

  sh(box, `git checkout -qb later age; git rm -q add_age; ${migration("height")}`);
  await failsWith(box, ["apply", id], /conflicts in add_age\n/);

  sh(box, "git checkout -q age; git mv add_age add_years; echo user >> add_years");
  assert.match(
    await said(box, ["apply", id]),
    /changed: add_years\n.* moved them: add_age => add_years\n$/,
  );
  assert.equal(await said(box, ["apply", id]), "nothing new to apply\n");
});

const AFTER_MARKERS = {
  "gives up": ["git checkout -q .", ["a", "b"]],
  "gives up, and works on": ["git checkout -q a; sed -i s/nine/later/ a", ["a"]],
  "takes the run's side": ["sed -i '/^[<=>]/d; /^user/d' a", []],
  "writes a line of their own": ["sed -i '/^[<=>]/d; /^user/d; s/child/both/' a", []],
};

for (const [choice, [script, pending]] of Object.entries(AFTER_MARKERS)) {
  workTest(`after apply --merge, the user ${choice}`, async (box) => {
    box.repository({ a: LINES, b: "1\n", c: "1\n" });
    const run = await begin(box, { inWorktree: true });
    await turn(box, run, "sed -i s/one/child/ a; echo 2 > b");
    sh(box, "sed -i s/one/user/ a; git commit -qam User");
    await run.apply({ merge: true });
    sh(box, script);
    assert.deepEqual(await run.pending(), pending);
    assert.equal(await run.reasonToKeep(), pending.length > 0 ? "unapplied" : undefined);
    await turn(box, run, "echo 2 > c");
    assert.deepEqual(await run.pending(), [...pending, "c"]);
    assert.deepEqual((await run.apply()).conflicts, pending.slice(0, 1));
  });
}

workTest("undo never takes a similar function for the one that was changed", async (box) => {
  const code = (name, guard) =>
    `def ${name}(user):\n${guard ? "    check(user)\n" : ""}    run()\n`;
  for (const later of [code("f") + code("g", true), code("g", true) + code("f")]) {
    box.repository({ [`code${later[4]}`]: code("f", true) });
    const run = await begin(box, { inWorktree: false });
    await turn(box, run, `sed -i /check/d code${later[4]}`);
    box.write(`code${later[4]}`, later);
    const { conflicts } = await run.undo();
    const isRestored = read(box.project, `code${later[4]}`).includes(code("f", true));
    assert.ok(isRestored || conflicts.length === 1);
  }
});

workTest("a line next to an applied one leaves the work applied", async (box) => {
  box.repository({ a: LINES });
  const run = await begin(box, { inWorktree: true });
  await turn(box, run, "sed -i 's/two/child/; /five/d' a; echo last >> a");
  await run.apply();
  sh(box, "sed -i 's/child/&\\nuser/; s/four/&\\nuser/' a; echo user >> a; git commit -qam Mine");
  const { isWritten, changes } = await run.apply();
  assert.deepEqual([await run.pending(), isWritten, changes], [[], true, []]);
});

workTest(
  "work that made way for a rival, or lies on another branch, is not applied",
  async (box) => {
    box.repository({ a: LINES });
    sh(
      box,
      "git checkout -qb other; sed -i s/one/other/ a; git commit -qam Other; git checkout -q -",
    );
    sh(box, "git commit -q --allow-empty -m Later");
    const [run, rival] = [
      await begin(box, { inWorktree: true }),
      await begin(box, { inWorktree: true }),
    ];
    await turn(box, run, "sed -i s/one/first/ a");
    await turn(box, rival, "sed -i s/one/second/ a");
    await run.apply();
    sh(box, "git stash -q; git checkout -q other");
    assert.deepEqual(await run.pending(), ["a"]);
    sh(box, "git checkout -q -");
    await rival.apply();
    assert.deepEqual([(await run.apply()).conflicts, await run.reasonToKeep()], [
      ["a"],
      "unapplied",
    ]);
  },
);

workTestHere("the user's changes that apply removes are named, and outlast clean", async (box) => {
  box.repository({ a: LINES });
  sh(box, "git update-ref refs/remotes/origin/main HEAD; echo mine >> a; echo notes > notes");
  const before = filesIn(box.project);
  const { id } = await inWorktree(box, "git restore --source=origin/main .");
  assert.match(
    await said(box, ["apply", id]),
    /replaced your uncommitted changes to: a, notes; .* undo/,
  );
  assert.match(await clean(box), /^removed 0 runs\nkept, with the only copy/);
  await failsWith(box, ["discard", id], /only copy of your uncommitted changes to a, notes/);
  await said(box, ["undo", id]);
  assert.deepEqual(filesIn(box.project), before);
  assert.equal(await said(box, ["discard", id]), `discarded run ${id}\n`);
});

workTest("a rollback keeps a file that was saved after it was written", async (box) => {
  box.repository({ a: "1\n", b: "1\n", c: "1\n" });
  const repository = await findRepository(box.project, box.env);
  const store = new Store(box.folder("store"), repository, box.env).create();
  const [from, to] = ["1\n", "2\n"].map((text) => ({
    mode: "100644",
    id: store.add(new TextEncoder().encode(text)),
  }));
  const isStale = (path) => path === "c" && (box.write("a", "saved by an editor\n"), true);
  const changes = ["a", "b", "c"].map((path) => ({ path, from, to }));
  await assert.rejects(writeFiles(store, box.project, changes, { abandon() {}, isStale }));
  assert.deepEqual([read(box.project, "a"), read(box.project, "b")], [
    "saved by an editor\n",
    "1\n",
  ]);
});

workTestHere(
  "a commit that the child drops is named as something that apply keeps",
  async (box) => {
    box.repository({ a: "good\n" });
    sh(box, "echo bad > a; git commit -qam Bad");
    const { id, work } = await inWorktree(box, "git reset -q --hard HEAD~1", [
      "--verify",
      "grep good a",
    ]);
    assert.deepEqual(work.reverted, ["a"]);
    assert.match(
      await said(box, ["status", id]),
      /apply keeps the changes that it dropped from: a\n/,
    );
    assert.match(await said(box, ["apply", id]), /warning: not applied: .* dropped .* a\n/);
  },
);

workTest("an older version of an LFS file arrives as its content, or not at all", async (box) => {
  box.link("git-lfs", findProgram("git-lfs"));
  box.repository();
  sh(
    box,
    `git lfs install --local; git lfs track '*.bin'; printf 'old\\0' > a.bin; git add .; git commit -qm Old
    printf 'new\\0' > a.bin; git commit -qam New`,
  );
  const run = await begin(box, { inWorktree: true });
  await turn(box, run, "git checkout -q HEAD~2 -- a.bin");
  await run.apply();
  assert.deepEqual([read(box.project, "a.bin"), await run.reasonToKeep()], ["old\0", undefined]);
  await run.undo();
  sh(box, "rm -r .git/lfs/objects");
  await assert.rejects(run.apply(), /took a.bin from the history as a pointer/);
}, !findProgram("git-lfs") && "needs git-lfs");

workTest("a new file at a path outside the sparse checkout is a conflict", async (box) => {
  box.repository({ "near/a": "1\n", "far/b": "1\n" });
  sh(box, "git sparse-checkout set near");
  const run = await begin(box, { inWorktree: true });
  await turn(box, run, "mkdir far; echo child > far/b");
  assert.deepEqual((await run.apply({ merge: true })).unmerged, ["far/b"]);
  assert.deepEqual([exists(box.project, "far"), await run.pending()], [false, ["far/b"]]);
});

for (const inWorktree of [true, false]) {
  workTest(
    `a file deleted ${inWorktree ? "by apply" : "in place"} gets its mode back`,
    async (box) => {
      box.repository({ secret: "1\n" });
      sh(box, "chmod 600 secret");
      const run = await begin(box, { inWorktree });
      await turn(box, run, "rm secret");
      await run.apply();
      await run.undo();
      assert.equal(fs.statSync(join(box.project, "secret")).mode & 0o777, 0o600);
    },
  );
}

workTest("a check that cleans the worktree leaves the child's ignored files", async (box) => {
  box.repository({ ".gitignore": "*.local\nnode_modules/\n" });
  box.write("node_modules/dep/index.js", "1\n");
  const run = await begin(box, { inWorktree: true });
  await turn(
    box,
    run,
    "sleep 0.05; mkdir conf; echo child > conf/a.local; echo 2 > node_modules/dep/index.js",
  );
  const { outsideWork } = await run.check(() => sh(box, "git clean -fdxq", run.cwd));
  assert.deepEqual(outsideWork, ["node_modules/dep/index.js", "conf/a.local"]);
  assert.equal(read(run.cwd, "conf/a.local"), "child\n");
});

const OTHERS_LINES =
  "git checkout -qb release; sed -i s/five/release/ a; git commit -qam Release; git checkout -q -";
const AFTER_APPLY = {
  "rewrites its line": ["sed -i s/child/better/ a", []],
  "rewrites its line, and stashes that for a moment": [
    "sed -i s/child/better/ a; git stash -q; git stash pop -q",
    [],
  ],
  "rewrites its line, commits and looks at another branch": [
    "sed -i s/child/better/ a; git commit -qam Mine; git checkout -q release; git checkout -q -",
    [],
  ],
  "reverts it, and goes to a later branch": ["git checkout -q .; git checkout -q release", ["a"]],
  "reverts it, and pulls another's line": ["git reset -q --hard; git merge -q release", ["a"]],
};

for (const [choice, [script, pending]] of Object.entries(AFTER_APPLY)) {
  workTest(`after apply, the user ${choice}`, async (box) => {
    box.repository({ a: LINES });
    sh(box, OTHERS_LINES);
    const run = await begin(box, { inWorktree: true });
    await turn(box, run, "sed -i s/five/child/ a");
    await run.apply();
    sh(box, script);
    assert.deepEqual(await run.pending(), pending);
  });
}

workTest(
  "work on uncommitted files is not applied once those have been thrown away",
  async (box) => {
    box.repository({ a: LINES });
    sh(box, "sed -i s/five/mine/ a; echo mine > notes");
    const run = await begin(box, { inWorktree: true });
    await turn(box, run, "sed -i s/mine/child/ a notes");
    await run.apply();
    sh(box, "git checkout -q .; git clean -fq");
    assert.deepEqual(await run.pending(), ["a", "notes"]);
  },
);

workTestHere("apply says when it brings back what was reverted", async (box) => {
  box.repository({ a: "1\n" });
  const { id } = await inWorktree(box, "echo 2 > a; echo 1 > notes");
  await said(box, ["apply", id]);
  sh(box, "rm notes");
  assert.match(await said(box, ["apply", id]), /had been reverted in: notes\nadded: notes\n$/);
});

workTest("a file that the child deleted and restored is no work", async (box) => {
  box.repository({ a: "1\n" });
  const run = await begin(box, { inWorktree: true });
  await turn(box, run, "rm a");
  await turn(box, run, "git checkout -q a");
  sh(box, "rm a");
  assert.deepEqual((await run.apply()).changes, []);
});

workTest(
  "a private file, a link by its full path and a look-alike of a venv arrive",
  async (box) => {
    box.repository({ a: "1\n", config: "1\n" });
    const run = await begin(box, { inWorktree: true });
    const { ignored } = await turn(
      box,
      run,
      `echo 1 > key; chmod 600 key; ln -s "$PWD/a" link; mkdir env; touch env/pyvenv.cfg env/x
    git rm -q --cached config; echo config > .gitignore`,
    );
    await run.apply();
    const { key, link, "env/x": fixture } = filesIn(box.project);
    assert.deepEqual([key, link, fixture, ignored], ["600 1\n", "-> a", "644 ", []]);
  },
);

workTest("undo of a run that was never applied leaves the same fix by another", async (box) => {
  box.repository({ a: "1\n" });
  const runs = [await begin(box, { inWorktree: true }), await begin(box, { inWorktree: true })];
  for (const run of runs) await turn(box, run, "echo 2 > a");
  await runs[0].apply();
  assert.deepEqual((await runs[1].undo()).changes, []);
});

workTest("line endings that git converts are neither an edit nor a sign of one", async (box) => {
  box.repository({ a: LINES });
  sh(box, "git config core.autocrlf true; rm a; git checkout -q a; sed -i s/five/mine/ a");
  const run = await begin(box, { inWorktree: true });
  await turn(box, run, "sed -i s/mine/child/ a; echo 1 > new");
  await run.apply();
  sh(box, "git add new 2>&1; rm new; git checkout -q .");
  assert.deepEqual([read(box.project, "new"), await run.pending()], ["1\r\n", ["a"]]);
  assert.deepEqual((await run.undo({ paths: ["new"] })).changes, ["new"]);
});

workTest("a committed file behind a filter is no change of the user's", async (box) => {
  box.repository();
  sh(
    box,
    `git config filter.x.clean 'sed y/12/21/'; echo 'a filter=x' > .gitattributes; echo 1 > a
    touch -t 202001010000 a; git add .; git commit -qm Start`,
  );
  const run = await begin(box, { inWorktree: true });
  await turn(box, run, "echo child > a");
  await run.apply();
  assert.equal(await run.reasonToKeep(), undefined);
});
