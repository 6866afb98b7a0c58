/** Disk use follows the changes. */
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { recordedBytes } from "../../lib/work/index.ts";
import { exists, read } from "../support/sandbox.ts";
import { clean, filesIn, inWorktree, resumed, said, sh, workTestHere } from "../support/work.ts";

const MB = 1024 * 1024;

/** A file with several names counts once. */
function bytesIn(folder) {
  const files = fs.readdirSync(folder, { recursive: true }).map((path) =>
    fs.lstatSync(join(folder, path))
  );
  return [
    ...new Map(files.filter((each) => each.isFile()).map(({ ino, size }) => [ino, size])).values(),
  ]
    .reduce((sum, size) => sum + size, 0);
}

workTestHere(
  "applied worktrees share one copy of the data, and a resume refills one",
  async (box) => {
    box.repository({ a: "1\n", "src/b": "1\n" });
    sh(box, "head -c 4000000 /dev/urandom > data");
    let last;
    for (const name of ["x", "y", "z"]) {
      last = await inWorktree(box, `echo 1 > ${name}; git add ${name}; git commit -qm ${name}`);
      assert.ok(recordedBytes(box.state) > 3 * MB);
      await said(box, ["apply", last.id]);
    }
    assert.ok(bytesIn(box.state) < 5 * MB && recordedBytes(box.state) < MB);
    const { path } = last.worktree;
    assert.deepEqual(filesIn(path), {});

    fs.writeFileSync(join(path, "a"), "by hand\n");
    const script =
      `test "$(git status -s)" = ' M a'; test "$(git log -1 --format=%s)" = z; echo 2 >> z`;
    const again = await resumed(box, last, script);
    assert.deepEqual([again.worktree.path, again.work.files], [path, ["a", "z"]]);
    assert.deepEqual(filesIn(path).data, filesIn(box.project).data);
  },
);

workTestHere(
  "clean frees what it can of the runs that it keeps, and all of the others",
  async (box) => {
    box.repository({ a: "1\n", b: "1\n", ".gitignore": "node_modules/\n" });
    box.write("node_modules/dep", "1\n");
    const kept = await inWorktree(box, "echo 2 > a");
    const large = await inWorktree(box, "head -c 4000000 /dev/urandom > data");
    await said(box, ["discard", large.id]);
    assert.match(await clean(box), /^removed 1 run\nkept/);
    assert.deepEqual(Object.keys(filesIn(kept.worktree.path)).sort(), [".gitignore", "a"]);
    assert.ok(bytesIn(box.state) < MB && exists(kept.run, "last.md"));
    assert.equal(await said(box, ["apply", kept.id]), `applied run ${kept.id}\nchanged: a\n`);
    assert.deepEqual([await clean(box), read(box.project, "b")], ["removed 1 run\n", "1\n"]);
    assert.equal(bytesIn(join(box.state, "projects")), 0);
  },
);
