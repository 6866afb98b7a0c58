import assert from "node:assert/strict";
import { join } from "node:path";
import { reviewDiff } from "../../lib/work/review/diff.ts";
import { filesIn, LINES, sh, workTest } from "../support/work.ts";

const review = (box, base, limit = 100_000) => reviewDiff(box.project, box.env, base, limit);
const changedLines = (patch) => patch.match(/^([+-]\w.*|rename to.*|Binary)/gm);

workTest(
  "a review has the branch's commits and the uncommitted files, and no more",
  async (box) => {
    box.repository({ a: LINES, old: "moved\n", ".gitignore": "*.log\n" });
    sh(
      box,
      `git checkout -qb base; echo later > later; git add .; git commit -qm Later; git checkout -q -
    git config core.autocrlf true; rm a; git checkout -q a; sed -i s/one/committed/ a; git commit -qam Work
    sed -i s/nine/dirty/ a; mv old renamed; echo new > 'new [1]'; printf '\\0' > image; echo x > x.log
    git init -q nested; git init -q sub; git -C sub commit -qm Start --allow-empty; echo 1 > sub/x
    git -C sub add x; git -C sub commit -qm X; git add sub 2>&1; git commit -qm Sub; echo 2 > sub/x
    git config diff.noprefix true; git config color.ui always`,
    );
    const before = filesIn(box.project, "objects");
    const whole = await review(box, "base");
    const uncommitted = ["-nine", "+dirty", "Binary", "+new", "rename to renamed"];
    assert.deepEqual(changedLines(whole).slice(0, -3), ["-one", "+committed", ...uncommitted]);
    assert.match(whole, /^\+{3} b\/sub\/x\n@@.*\n-1\n\+2\n$/m);
    assert.deepEqual(changedLines(await review(box, "HEAD")), [...uncommitted, "-1", "+2"]);
    assert.deepEqual(filesIn(box.project, "objects"), before);
  },
);

workTest(
  "a review works before the first commit, and each refusal names its cause",
  async (box) => {
    const refused = (base, message, limit) => assert.rejects(review(box, base, limit), message);
    await refused("HEAD", /needs git/);
    box.repository();
    assert.equal(await review(box, "HEAD"), "");
    box.write("a", "new\n");
    assert.deepEqual(changedLines(await review(box, "HEAD")), ["+new"]);
    sh(
      box,
      "git add a; git commit -qm A; git tag first; git checkout -q --orphan other; git commit -qm B",
    );
    await refused("first", /shares no history/);
    for (const base of ["typo", "--output=written", "^first", "first..other"]) {
      await refused(base, /no such commit/);
    }
    box.write("big", LINES.repeat(100_000));
    await refused("HEAD", /over 2 KB/, 2048);
  },
);

workTest(
  "under a repository of dotfiles, nothing outside the project is read",
  async (box) => {
    box.repository({ a: "1\n" });
    sh(
      box,
      `cd "$HOME"; git init -q; echo rc > .bashrc; git add .bashrc; git commit -qm Dotfiles
    mkdir .ssh app; echo KEY > .ssh/id_ed25519; echo code > app/main.js
    git init -q other; echo SECRET > other/notes; echo TOKEN >> .bashrc`,
    );
    const diffIn = (folder) => reviewDiff(folder, box.env, "HEAD", 100_000);
    assert.deepEqual(changedLines(await diffIn(join(box.home, "app"))), ["+code"]);
    assert.deepEqual(changedLines(await diffIn(box.home)), ["+TOKEN"]);
  },
);

workTest("a file that a filter encrypts is never shown in plain text", async (box) => {
  box.link("base64", "/usr/bin/base64");
  box.repository({ a: "1\n" });
  sh(
    box,
    `git config filter.crypt.clean base64; echo 'secret filter=crypt' > .gitattributes
    echo PLAIN > secret; git add .; git commit -qm Secret; touch -t 203001010000 secret; echo 2 > a`,
  );
  assert.doesNotMatch(await review(box, "HEAD"), /secret|PLAIN/);
  box.write("secret", "OTHER\n");
  const changed = await review(box, "HEAD");
  assert.deepEqual([/b\/secret/.test(changed), /OTHER|PLAIN/.test(changed)], [true, false]);
});

workTest("other people's commits are left out, on the base and in a submodule", async (box) => {
  box.repository({ a: "1\n" });
  sh(
    box,
    `git branch -M main; git init -q ../lib; git -C ../lib commit -qm Start --allow-empty
    git -c protocol.file.allow=always clone -q ../lib lib; git add lib 2>&1; git commit -qm Lib
    git clone -q . ../origin; git remote add origin ../origin
    for theirs in ../origin ../lib; do
      echo THEIRS > $theirs/theirs; git -C $theirs add theirs; git -C $theirs commit -qm Theirs
    done
    git fetch -q; git checkout -qb work origin/main; echo mine > mine; git add mine; git commit -qm Mine
    cd lib; git pull -q; echo inner > inner; git add inner; git commit -qm Inner
    git push -q origin HEAD:refs/heads/mine; cd ..
    git init -q tool; echo nested > tool/new; git worktree add -q .claude/worktrees/x; echo X > .claude/worktrees/x/x`,
  );
  const lines = changedLines(await review(box, "main")).filter((line) => !/Subproject/.test(line));
  assert.deepEqual(lines, ["+mine", "+inner", "+nested"]);
});

workTest("a partial clone that lacks the base's files says how to fetch them", async (box) => {
  box.repository({ a: "1\n" });
  sh(
    box,
    `git tag base; echo 2 > a; git commit -qam Two; git config uploadpack.allowFilter true
    git clone -q --filter=blob:none "file://$PWD" ../partial`,
  );
  const diff = () => reviewDiff(join(box.root, "partial"), box.env, "base", 100_000);
  const { message } = await diff().catch((error) => error);
  sh(box, `cd ../partial; ${/run (git diff --stat \w+) there/.exec(message)[1]}`);
  assert.deepEqual(changedLines(await diff()), ["-1", "+2"]);
});

workTest("a review leaves out a Python environment that nothing ignores", async (box) => {
  box.repository({ a: "1\n" });
  for (const path of ["venv/pyvenv.cfg", "venv/bin/activate", "venv/lib/x.py"]) {
    box.write(path, "x\n");
  }
  box.write("b", "new\n");
  assert.deepEqual(changedLines(await review(box, "HEAD")), ["+new"]);
});
