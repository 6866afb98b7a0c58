import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { findProgram } from "../../lib/system/find-program.ts";
import { COMMAND, eventually, exists, read } from "../support/sandbox.ts";
import {
  childRuns,
  clean,
  failsWith,
  filesIn,
  inWorktree,
  LINES,
  NEEDS_PERMISSIONS,
  resumed,
  said,
  sh,
  UNPRIVILEGED,
  workTest,
} from "../support/work.ts";

const modeOf = (box, name) => fs.statSync(join(box.project, name)).mode & 0o777;

workTest("a change never lands in a twin function; --merge marks the conflict", async (box) => {
  const body = LINES.replace("nine\n", "");
  box.repository({ code: `first {\n${body}}\nsecond {\n${body}}\n`, other: "1\n" });
  const { id } = await inWorktree(box, "sed -i 5s/four/child/ code; echo 2 > other");
  sh(box, "sed -i 5s/four/user/ code");
  const before = filesIn(box.project);
  await failsWith(box, ["apply", id], /conflicts in code\n.*--merge\nthe work is in .*tree/);

  assert.match(await said(box, ["apply", id, "--merge"], 1), /conflicts to resolve: code\n/);
  const markers = `<<<<<<< project\nuser\n=======\nchild\n>>>>>>> run ${id}`;
  const marked = `first {\n${body.replace("four", markers)}}\nsecond {\n${body}}\n`;
  assert.deepEqual([read(box.project, "code"), read(box.project, "other")], [marked, "2\n"]);
  assert.equal(await said(box, ["apply", id]), "nothing new to apply\n");
  await said(box, ["undo", id]);
  assert.deepEqual(filesIn(box.project), before);
});

workTest(
  "apply keeps near edits and permissions, names each file, and stages nothing",
  async (box) => {
    box.repository({ text: LINES, secret: "1\n", script: "1\n", "old/gone": "x" });
    sh(box, "chmod 600 secret; chmod 640 script");
    const script =
      "sed -i s/three/child/ text; echo 2 > secret; chmod 777 script; rm -r old; echo > new";
    const { id } = await inWorktree(box, script);
    sh(box, "sed -i s/five/user/ text");
    const before = filesIn(box.project);
    assert.equal(
      await said(box, ["apply", id]),
      `applied run ${id}\nadded: new\nchanged: script, secret, text\ndeleted: old/gone\n`,
    );
    assert.equal(
      read(box.project, "text"),
      LINES.replace("three", "child").replace("five", "user"),
    );
    assert.deepEqual([modeOf(box, "secret"), modeOf(box, "script")], [0o600, 0o750]);
    assert.deepEqual([box.git("diff", "--cached"), exists(box.project, "old")], ["", false]);
    assert.match(await said(box, ["undo", id]), /bring it back: .*apply.*\nadded: old\/gone\n/);
    assert.deepEqual(filesIn(box.project), before);
    assert.equal((await box.json(["status", id])).worktree.unapplied, true);
  },
);

workTest("a conflict that no marker can show keeps the user's file, and the work", async (box) => {
  box.repository({ binary: "\0a", text: "1\n" });
  const { id } = await inWorktree(box, "printf '\\0b' > binary; echo 2 > text");
  box.write("binary", "\0c");
  assert.match(await said(box, ["apply", id, "--merge"], 1), /cannot be marked.*: binary\n/);
  assert.deepEqual([read(box.project, "binary"), read(box.project, "text")], ["\0c", "2\n"]);
  assert.match(await said(box, ["status", id]), /the work is not applied; to see/);
  assert.match(await clean(box), /^removed 0 runs\nkept, with changes that were not applied/);
});

workTest("apply goes by content: again after a revert, and clean waits for that", async (box) => {
  box.repository({ a: LINES });
  const { id } = await inWorktree(box, "sed -i s/one/child/ a");
  await said(box, ["apply", id]);
  box.git("checkout", ".");
  assert.match(await clean(box), /^removed 0 runs/);
  assert.match(await said(box, ["apply", id]), /changed: a/);
  sh(box, "sed -i s/nine/user/ a");
  assert.equal(await said(box, ["apply", id]), "nothing new to apply\n");
  assert.equal(await said(box, ["diff", id]), "the project has all of it\n");
  sh(box, "sed -i s/child/improved/ a");
  assert.equal(await clean(box), "removed 1 run\n");
});

workTest("after a resume, summary, diff and apply agree on what is new", async (box) => {
  box.repository({ a: LINES, b: "1\n" });
  const first = await inWorktree(box, "sed -i 's/one/1st/; s/five/regret/' a");
  const second = await resumed(box, first, "echo 2 > b");
  assert.deepEqual([second.changed_files, second.work.files], [["b"], ["a", "b"]]);
  assert.match(await said(box, ["status", second.id]), /changed: a, b \(\+3 -3\)/);
  await said(box, ["apply", first.id]);

  sh(box, "sed -i s/1st/improved/ a");
  const third = await resumed(box, second, "sed -i 's/regret/five/; s/nine/3rd/' a");
  assert.equal(await said(box, ["diff", third.id, "--stat"]), "+2 -2  a\n+2 -2  in 1 file\n");
  await said(box, ["apply", third.id]);
  assert.equal(read(box.project, "a"), LINES.replace("one", "improved").replace("nine", "3rd"));
  sh(box, "sed -i s/improved/1st/ a");
  await said(box, ["undo", first.id]);
  assert.equal(box.git("status", "--porcelain"), "");
});

workTest("what a check changes is put back, so the same edit by the child is work", async (box) => {
  box.repository({ "gen.txt": "old\n", ".gitignore": "*.log\n" });
  const check = "old=$(cat gen.txt); echo new > gen.txt; touch junk check.log; test $old = new";
  const first = await inWorktree(box, "echo x > a", ["--verify", check], 1);
  const { path } = first.worktree;
  assert.deepEqual([read(path, "gen.txt"), exists(path, "junk")], ["old\n", false]);
  assert.match(await said(box, ["apply", first.id]), /warning: the check .* failed \(exit 1\)/);
  const second = await resumed(box, first, "echo new > gen.txt");
  assert.deepEqual(second.work.ignored, []);
  assert.equal(await said(box, ["apply", first.id]), `applied run ${first.id}\nchanged: gen.txt\n`);
});

workTest("of two rivals applied at once, one lands whole and the other conflicts", async (box) => {
  const names = Array.from({ length: 30 }, (_, at) => `file${at}`);
  box.repository(Object.fromEntries(names.map((name) => [name, "start\n"])));
  const script = (cli) => (cli.sh(`for f in file*; do echo ${cli.data} > $f; done`), cli.succeed());
  for (const name of ["claude", "codex"]) box.stub(name, script, { data: name });
  const runs = await box.json(["--model", "Opus", "--model", "Astra", "--task", "x"]);
  const ends = await Promise.all(runs.map(({ id }) => box.run(["apply", id])));
  assert.deepEqual(ends.map(({ code }) => code).sort(), [0, 1]);
  const [winner, loser] = ends[0].code === 0 ? runs : runs.toReversed();
  for (const name of names) assert.equal(read(box.project, name), `${winner.backend}\n`);
  const warning = `warning: run ${winner.id}, a rival from the same call, is already applied`;
  assert.ok((await said(box, ["apply", loser.id, "--merge"], 1)).includes(warning));
});

workTest("the next apply finishes one that was interrupted, and keeps edits since", async (box) => {
  const names = Array.from({ length: 2000 }, (_, at) => `f${1000 + at}`);
  box.repository(Object.fromEntries(names.map((name) => [name, LINES])));
  const { id } = await inWorktree(box, "sed -i s/one/child/ f*");
  const isDone = (name) => read(box.project, name).startsWith("child");
  await eventually(async () => {
    const { child, ended } = box.start(["apply", id]);
    for (const end = Date.now() + 30_000; !isDone(names[0]) && Date.now() < end;);
    child.kill("SIGINT");
    await ended;
    if (!isDone(names.at(-1))) return true;
    await said(box, ["undo", id]);
  });
  sh(box, `sed -i s/nine/user/ ${names.at(-1)}`);
  await failsWith(box, ["discard", id], /its apply was cut short/);
  assert.match(await said(box, ["apply", id]), /^finished the interrupted apply of run/);
  assert.deepEqual([names.every(isDone), fs.readdirSync(box.project).length], [true, 2001]);
  await said(box, ["undo", id]);
  assert.equal(box.git("diff", "--numstat"), `1\t1\t${names.at(-1)}\n`);
});

workTest(
  "unapplied work outlasts git gc, rewritten history and a move of the project",
  async (box) => {
    box.repository({ a: LINES, b: "b\n" });
    sh(box, "echo mine >> a; git stash -q; git stash pop -q");
    const first = await inWorktree(box, "sed -i s/one/child/ a");
    sh(
      box,
      `echo other > b; git commit -qam New --amend; git reflog expire --expire=now --all
    git gc -q --prune=now; echo b > b`,
    );
    const { id } = await resumed(box, first, "git log -p > /dev/null; echo more >> b");

    const moved = join(box.root, "moved");
    fs.renameSync(box.project, moved);
    const options = { cwd: moved };
    assert.match(
      await said(box, ["apply", id], 1, options),
      /no longer at .*\nthe work is in .*tree/,
    );
    assert.match(await said(box, ["diff", id], 0, options), /^\+child$[^]*^\+more$/m);
    assert.match(await said(box, ["clean", "--older-than", "0"], 0, options), /^removed 0/);
    fs.renameSync(moved, box.project);
    await said(box, ["apply", id]);
    assert.equal(read(box.project, "a"), `${LINES.replace("one", "child")}mine\n`);
  },
);

workTest("apply fails if the worktree went before its work was saved", async (box) => {
  box.repository({ a: "1\n" });
  const { id } = await inWorktree(box, 'echo 2 > a; rm -rf "$PWD"', [], 1);
  await failsWith(box, ["apply", id], /nothing was applied: .* is gone, .* was never saved/);
});

workTest("a missing, damaged or discarded worktree fails apply, diff and resume", async (box) => {
  box.repository({ a: "1\n" });
  const harms = [
    [(folder) => fs.rmSync(folder, { recursive: true }), /the worktree .* is gone/],
    [(folder) => fs.rmSync(join(folder, "state.json")), /state.json is missing; .* are in .*tree/],
    [(folder) => fs.writeFileSync(join(folder, "state.json"), "{"), /is damaged; .* are in .*tree/],
    [(_, id) => said(box, ["discard", id]), /was discarded/],
  ];
  for (const [harm, message] of harms) {
    const { id } = await inWorktree(box, "echo 2 > a");
    await harm(join(box.state, "worktrees", id), id);
    const launches = box.launches.length;
    for (const command of ["apply", "undo", "diff"]) await failsWith(box, [command, id], message);
    if (/was discarded|is gone/.test(message.source)) await box.refused(["resume", id], message);
    else await failsWith(box, ["resume", id], message);
    assert.equal(box.launches.length, launches);
  }
  assert.equal((await clean(box)).match(/^kept \S+: .*state\.json/gm).length, 4);
});

workTest("an apply that fails halfway changes nothing", async (box) => {
  box.repository({ a: "1\n", b: "1\n", "locked/file": "1\n" });
  const { id } = await inWorktree(box, "echo 2 > a; rm b; echo 2 > locked/file");
  sh(box, "chmod 555 locked");
  await failsWith(
    box,
    ["apply", id],
    /nothing was applied: .*locked\/file.*\nthe work is in/,
    UNPRIVILEGED,
  );
  sh(box, "chmod 755 locked");
  assert.match(await said(box, ["apply", id]), /^applied run/);
}, NEEDS_PERMISSIONS);

workTest("work that cannot be read fails the run, which says where the files are", async (box) => {
  box.repository({ a: "1\n" });
  for (const script of ["echo x > closed", "mkdir closed; echo x > closed/file"]) {
    const { id, evidence, worktree } = await inWorktree(
      box,
      `${script}; chmod 0 closed`,
      [],
      1,
      UNPRIVILEGED,
    );
    assert.match(
      evidence,
      /could not be saved: .*closed.* cannot be read; the child's files are in/,
    );
    assert.match(
      await said(box, ["clean", "--older-than", "0"], 0, UNPRIVILEGED),
      new RegExp(`kept ${id}`),
    );
    sh(box, "chmod 755 closed", worktree.path);
    assert.match(await said(box, ["apply", id]), /added: closed/);
    sh(box, "rm -r closed");
  }
}, NEEDS_PERMISSIONS);

workTest("clean deletes read-only folders, and one bad run stops no other", async (box) => {
  box.repository({ ".gitignore": ".cache\n" });
  const bad = await inWorktree(box, "true");
  await inWorktree(box, "mkdir -p .cache/mod; touch .cache/mod/x; chmod 555 .cache/mod .cache");
  fs.writeFileSync(join(box.state, "worktrees", bad.id, "worktree.json"), "");
  const output = await said(box, ["clean", "--older-than", "0"], 0, UNPRIVILEGED);
  assert.match(output, new RegExp(`^removed 1 run\nkept ${bad.id}: .*damaged`));
  await said(box, ["discard", bad.id]);
  assert.equal(await clean(box), "removed 1 run\n");
  assert.deepEqual(fs.readdirSync(join(box.state, "worktrees")), []);
}, NEEDS_PERMISSIONS);

const canMount = findProgram("unshare") &&
  new Deno.Command("unshare", { args: ["-rm", "mount", "-t", "tmpfs", "none", "/mnt"] })
    .outputSync()
    .success;

workTest("a full disk fails the save, or the apply, and loses nothing", async (box) => {
  for (const tool of ["unshare", "mount", "diff"]) box.link(tool, findProgram(tool));
  const line = COMMAND.map((word) => `'${word}'`).join(" ");
  /** Runs a script while a small disk, with a copy of `folder`, is mounted over it. */
  const onSmallDisk = (folder, script) => {
    fs.writeFileSync(
      join(box.root, "script"),
      `cp -a '${folder}' '${box.root}/copy'
      mount -t tmpfs -o size=4m none '${folder}'; cp -a '${box.root}/copy/.' '${folder}'
      cd '${box.project}'; ${script}; rm -rf '${box.root}/copy'`,
    );
    return sh(box, `unshare -rm sh -e '${box.root}/script' 2>&1`);
  };
  box.repository({ a: "1\n" });
  const { id } = await inWorktree(box, "echo 2 > a; head -c 5000000 /dev/urandom > big");
  assert.match(
    onSmallDisk(box.project, `${line} apply ${id} || echo exit $?; diff -r . '${box.root}/copy'`),
    /nothing was applied: .*the disk is full.*\nthe work is in .*\nexit 1\n$/,
  );
  childRuns(box, "head -c 2500000 /dev/urandom > big");
  await said(box, ["discard", id]);
  await clean(box);
  assert.match(
    onSmallDisk(box.state, `${line} --backend codex --task x --worktree || echo exit $?`),
    /could not be saved: .*the disk is full.*; the child's files are in .*tree[^]*exit 1\n$/,
  );
}, !canMount && "needs a mount namespace");
