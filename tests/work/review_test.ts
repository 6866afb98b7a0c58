import assert from "node:assert/strict";
import { Refusal } from "../../lib/errors.ts";
import { reviewDiff } from "../../lib/work/review/diff.ts";
import { exists } from "../support/sandbox.ts";
import { filesIn, LINES, sh, workTest } from "../support/work.ts";

const review = (box, base, limit = 100_000) => reviewDiff(box.project, box.env, base, limit);
const changedLines = ({ patch }) => patch.match(/^([+-]\w.*|rename to.*|Binary)/gm);

workTest(
  "a review has the branch's commits and the uncommitted files, and no more",
  async (box) => {
    box.repository({ a: LINES, old: "moved\n", ".gitignore": "*.log\n" });
    const fork = box.git("rev-parse", "HEAD").trim();
    sh(
      box,
      `git checkout -qb base; echo later > later; git add .; git commit -qm Later; git checkout -q -
    git config core.autocrlf true; rm a; git checkout -q a; sed -i s/one/committed/ a; git commit -qam Work
    sed -i s/nine/dirty/ a; mv old renamed; echo new > 'new [1]'; printf '\\0' > image; echo x > x.log
    git init -q nested; git init -q sub; git -C sub commit -qm Start --allow-empty; echo 1 > sub/x
    git -C sub add x; git -C sub commit -qm X; git add sub 2>&1; git commit -qm Sub; echo 2 > sub/x
    for repository in . sub; do
      git -C $repository config filter.x.clean 'touch "$HOME/ran"; cat'
      echo '* filter=x' > $repository/.git/info/attributes
    done`,
    );
    const before = filesIn(box.project, "objects");
    const whole = await review(box, "base");
    assert.deepEqual([whole.mergeBase, whole.files], [fork, 5]);
    const uncommitted = ["-nine", "+dirty", "Binary", "+new", "rename to renamed"];
    assert.deepEqual(changedLines(whole).slice(0, -1), ["-one", "+committed", ...uncommitted]);
    assert.deepEqual(changedLines(await review(box, "HEAD")), uncommitted);
    assert.deepEqual([filesIn(box.project, "objects"), exists(box.home, "ran")], [before, false]);
  },
);

workTest(
  "a review works before the first commit, and each refusal names its cause",
  async (box) => {
    const refused = (base, message, limit) =>
      assert.rejects(
        review(box, base, limit),
        (error) => error instanceof Refusal && message.test(error.message),
      );
    await refused("HEAD", /needs git/);
    box.repository();
    await refused("HEAD", /nothing has changed/);
    box.write("a", "new\n");
    const first = await review(box, "HEAD");
    assert.deepEqual([first.mergeBase, changedLines(first)], [null, ["+new"]]);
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
