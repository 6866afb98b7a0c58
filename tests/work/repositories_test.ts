/** The kinds of repository that people have. Each holds the file `a`, which the child edits. */
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { findRepository } from "../../lib/work/git/repository.ts";
import { read } from "../support/sandbox.ts";
import { filesIn, LINES, sh, workTest } from "../support/work.ts";
import { begin } from "./rig.ts";

const COMMIT = "git add -A 2>&1; git commit -qm Start";
const START = `echo 1 > a; echo 1 > b; ${COMMIT}`;
const CHECK_OUT = "rm a; git checkout -q a";
/** Leaves a repository with two commits in `../origin`, and an empty project. */
const ORIGIN = `${START}; mkdir far; echo 1 > far/c; echo 2 > b; ${COMMIT}
  git clone -q --bare . ../origin; rm -rf .git a b far
  git -C ../origin config uploadpack.allowFilter true`;
/** git does not reread a file that is older than the index. */
const AGE = "touch -t 202001010000 a; git status";
const LFS_HASH = "ab".repeat(32);

const KINDS = {
  "no commit yet": "echo 1 > a; echo 1 > b; git add b",
  "sha256": `rm -rf .git; git init -q --object-format=sha256; ${START}`,
  "autocrlf": `git config core.autocrlf true; ${START}; ${CHECK_OUT}`,
  "autocrlf, with a file that has LF": `git config core.autocrlf true; ${START}`,
  "CRLF that text=auto hides":
    `echo '* text=auto' > .gitattributes; printf '1\\r\\n' > a; ${COMMIT}`,
  "eol=crlf and ident": `echo 'a eol=crlf ident' > .gitattributes; echo '$Id$' > a
    ${COMMIT}; ${CHECK_OUT}`,
  "a filter that keeps the size": `git config filter.x.clean 'sed y/12/21/'
    git config filter.x.smudge 'sed y/12/21/'; echo 'a filter=x' > .gitattributes; ${START}; ${AGE}`,
  "LFS":
    `printf 'version https://git-lfs.github.com/spec/v1\\noid sha256:${LFS_HASH}\\n' > ../pointer
    git config filter.lfs.clean 'cat > /dev/null; cat ../pointer'; echo 'a filter=lfs' > .gitattributes
    mkdir -p .git/lfs/objects/ab/ab; echo 1 > .git/lfs/objects/ab/ab/${LFS_HASH}; ${START}; ${AGE}`,
  "assume-unchanged": `${START}; git update-index --assume-unchanged a b; echo 2 > a; rm b`,
  "skip-worktree": `${START}; git update-index --skip-worktree a; echo 2 > a`,
  "a split index": `${START}; git update-index --split-index; echo 2 > b; git add b`,
  "an index without sizes":
    `git config core.autocrlf true; ${START}; ${CHECK_OUT}; git read-tree HEAD`,
  "intent to add": `echo 1 > b; ${COMMIT}; echo 1 > a; git add -N a`,
  "a merge in progress": `${START}; git checkout -qb other; echo 2 > a; ${COMMIT}; git checkout -q -
    echo 3 > a; ${COMMIT}; git merge other || true`,
  "a folder that became a file, and a file a folder": `mkdir a; echo 1 > a/x; echo 1 > b; ${COMMIT}
    rm -r a b; echo 1 > a; mkdir b; echo 1 > b/x`,
  "a folder that became a link":
    `mkdir c d; echo 1 > c/x; echo 2 > d/x; ${START}; rm -r c; ln -s d c`,
  "a linked worktree": `${ORIGIN}; git -C ../origin worktree add -q --detach "$PWD"`,
  "a shallow clone": `${ORIGIN}; git clone -q --depth 1 "file://$PWD/../origin" .`,
  "a sparse, partial clone":
    `${ORIGIN}; git clone -q --sparse --filter=blob:none "file://$PWD/../origin" .
    git sparse-checkout set --sparse-index; rm -rf ../origin`,
  "a submodule and a nested clone": `${ORIGIN}; git init -q; git clone -q ../origin nested
    git -c protocol.file.allow=always submodule -q add "$PWD/../origin" sub; echo 1 > a; git add a
    git commit -qm Start; echo mine > sub/b; echo mine > nested/new`,
};

for (const [kind, script] of Object.entries(KINDS)) {
  workTest(`${kind}: the copy is exact and clean, and undo restores every byte`, async (box) => {
    box.repository();
    sh(box, script);
    const before = filesIn(box.project);
    const paths = Object.keys(before).filter((path) => /(^|\/)a$/.test(path)).sort();

    const run = await begin(box, { inWorktree: true });
    assert.deepEqual(filesIn(run.cwd), before);
    assert.equal(sh(box, "git status --porcelain; git log > /dev/null", run.cwd), "");
    sh(box, paths.map((path) => `echo child >> ${path}`).join("; "), run.cwd);
    assert.deepEqual((await run.save()).changed, paths);
    assert.deepEqual(await run.leave(), []);
    await run.apply();
    assert.deepEqual(filesIn(box.project), filesIn(run.cwd));
    await run.undo();
    assert.deepEqual(filesIn(box.project), before);
  });

  workTest(`${kind}: a run in place is undone to the byte`, async (box) => {
    box.repository();
    sh(box, script);
    const before = filesIn(box.project);
    const run = await begin(box, { inWorktree: false });
    sh(box, "echo child > a; rm -rf nested; test ! -d sub || echo child > sub/a");
    assert.deepEqual((await run.save()).notKept, kind.includes("nested") ? ["nested/.git"] : []);
    await run.leave();
    await run.undo();
    assert.deepEqual(filesIn(box.project), before);
  });
}

workTest(
  "a file whose bytes git cannot give back is restored all the same",
  async (box) => {
    box.repository({ ".gitattributes": "* text=auto\n", mixed: "1\r\n2\n" });
    const run = await begin(box, { inWorktree: false });
    box.write("mixed", "child");
    assert.deepEqual((await run.save()).notKept, []);
    await run.undo();
    assert.equal(read(box.project, "mixed"), "1\r\n2\n");
  },
);

workTest("new line endings on one side merge with an edit on the other", async (box) => {
  box.repository({ a: LINES });
  const run = await begin(box, { inWorktree: true });
  sh(box, "sed -i s/one/child/ a", run.cwd);
  await run.save();
  box.write("a", LINES.replaceAll("\n", "\r\n"));
  await run.apply();
  assert.equal(read(box.project, "a"), LINES.replace("one", "child").replaceAll("\n", "\r\n"));
});

workTest(
  "apply writes nothing through a link, and replaces no folder that has files",
  async (box) => {
    box.repository({ "d/old": "1\n", ".gitignore": "*.log\n" });
    const run = await begin(box, { inWorktree: true });
    sh(box, "rm -r d; echo x > d; mkdir e; echo x > e/new", run.cwd);
    await run.save();
    sh(box, "echo mine > d/ignored.log; mkdir ../outside; ln -s ../outside e");
    assert.deepEqual((await run.apply()).blocked, ["d", "e/new"]);
    sh(box, "rm d/ignored.log e; mkdir d/empty");
    await run.apply();
    assert.deepEqual(filesIn(box.project), filesIn(run.cwd));
  },
);

workTest(
  "in place, a check's files are not work, and the fingerprint follows the work",
  async (box) => {
    box.repository({ a: "1\n", b: "1\n" });
    const run = await begin(box, { inWorktree: false });
    box.write("a", "child\n");
    const first = await run.save();
    await run.check(() => sh(box, "echo check > b; echo check >> a; echo check > report"));
    await run.workspace().beforeTurn();
    assert.deepEqual(await run.save(), { ...first, changedByCheck: ["a", "b", "report"] });
    await run.workspace().beforeTurn();
    box.write("b", "child\n");
    const last = await run.save();
    assert.deepEqual(last.changed, ["a", "b"]);
    assert.notEqual(last.fingerprint, first.fingerprint);
  },
);

workTest("a watch sees changes past its budget for contents, and not a mere touch", async (box) => {
  box.repository({ a: "1\n", b: "1\n" });
  sh(box, "touch big big2; echo 1 > small");
  for (const name of ["big", "big2"]) fs.truncateSync(join(box.project, name), 30 * 1024 * 1024);
  const run = await begin(box, { inWorktree: false, readOnly: true });
  sh(box, "echo 2 > a; touch b small; echo >> big; git commit -qam Meanwhile");
  assert.deepEqual([await run.leave(), await run.leave()], [["a", "big"], null]);
});

workTest("an ignored folder and an empty .git are outside git", async (box) => {
  fs.mkdirSync(join(box.project, ".git"));
  assert.equal(await findRepository(box.project, box.env), undefined);
  box.repository({ ".gitignore": "ignored/" });
  box.write("ignored/file", "");
  assert.equal(await findRepository(join(box.project, "ignored"), box.env), undefined);
});
