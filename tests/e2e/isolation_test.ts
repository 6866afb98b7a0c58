/** A worktree is the child's own, and the project's tests run in it. */
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import fs from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { exists, read } from "../support/sandbox.ts";
import {
  clean,
  filesIn,
  inPlace,
  inWorktree,
  LINES,
  resumed,
  said,
  sh,
  workTest,
} from "../support/work.ts";

const NEW_GIT = process.env.HARNESS_SUBAGENT_TEST_NEW_GIT;

for (
  const command of [
    "git stash -qu",
    "git restore .",
    "git checkout -q $branch",
    "git reset -q --hard HEAD~1",
  ]
) {
  workTest(`the user's uncommitted work stays when the child runs ${command}`, async (box) => {
    box.repository({ a: LINES });
    const branch = box.git("branch", "--show-current").trim();
    sh(box, "echo mine >> a; echo notes > notes");
    const { id } = await inWorktree(box, `branch=${branch}; ${command}; sed -i s/one/child/ a`);
    assert.equal(await said(box, ["apply", id]), `applied run ${id}\nchanged: a\n`);
    assert.equal(read(box.project, "a"), `${LINES.replace("one", "child")}mine\n`);
  });
}

workTest(
  "the child reads the history, and nothing that it does reaches the project",
  async (box) => {
    box.repository({ a: "1\n" });
    sh(
      box,
      `git branch other; git tag v1; git remote add origin "$PWD"; echo 2 > a; git stash -q
    ln -s "$PWD/a" absolute`,
    );
    const before = filesIn(box.project, "");
    await inWorktree(
      box,
      `test "$(git log --format=%s v1)" = Start; test -z "$(git remote)"
    git stash; git stash pop || true; git branch -D other; git tag -d v1; git config user.name child
    echo through > absolute; git commit -qam Work; git gc -q --prune=now`,
    );
    assert.deepEqual(filesIn(box.project, ""), before);
  },
);

workTest(
  "dependencies and named files are copies, which apply frees and a resume restores",
  async (box) => {
    box.repository({
      ".gitignore": "node_modules/\n.env*\nlocal/\nCLAUDE.local.md\n",
      ".worktreeinclude": "\uFEFF.env.test\r\nlocal/\r\n!local/private\r\n*.conf\r\n",
      "packages/ui/index.js": "ui\n",
    });
    sh(
      box,
      `mkdir -p node_modules/dep packages/ui/node_modules/inner local ../shared; echo dep > node_modules/dep/x
    touch packages/ui/node_modules/inner/x .env .env.test local/a CLAUDE.local.md; echo out > ../shared/x
    cd node_modules; ln -s ../packages/ui near; ln -s "$OLDPWD/packages/ui" far; ln -s ../../shared out`,
    );
    const before = filesIn(box.project);
    const first = await inWorktree(
      box,
      `test -z "$(git status --porcelain)"; test ! -e .env
    cat .env.test local/a CLAUDE.local.md packages/ui/node_modules/inner/x node_modules/out/x
    echo near >> node_modules/near/index.js; echo far >> node_modules/far/index.js
    echo patched > node_modules/dep/x; echo edited > local/a`,
    );
    assert.deepEqual(filesIn(box.project), before);
    const { path, left_out } = first.worktree;
    assert.deepEqual([left_out, first.work.ignored], [[".env"], ["local/a"]]);

    await said(box, ["apply", first.id]);
    assert.equal(read(box.project, "packages/ui/index.js"), "ui\nnear\nfar\n");
    const copies = ["node_modules", "packages/ui/node_modules", ".env.test", "local/a"];
    assert.deepEqual(copies.filter((copy) => exists(path, copy)), ["local/a"]);
    const second = await resumed(
      box,
      first,
      `ls ${copies.join(" ")}; grep edited local/a; rm .gitignore`,
    );
    assert.deepEqual(second.work.files, [".gitignore"]);
  },
);

workTest("a link to the project's node_modules is not work", async (box) => {
  box.repository({ ".gitignore": "node_modules/\n.venv/\n", a: "1\n" });
  sh(box, "mkdir node_modules .venv; touch node_modules/x .venv/x");
  const script = `rm -r node_modules; ln -s '${box.project}/node_modules' '${box.project}/.venv' .`;
  const { id } = await inWorktree(box, `${script}; echo 2 > a`);
  assert.equal(await said(box, ["apply", id]), `applied run ${id}\nchanged: a\n`);
  assert.ok(exists(box.project, "node_modules/x"));
});

workTest("what --setup makes is not work; it runs again once apply has freed it", async (box) => {
  box.repository({ ".gitignore": "node_modules/\ndist/\n", lock: LINES });
  const setup = `mkdir -p node_modules dist; touch node_modules/x dist/x; echo setup >> lock
    echo made > made; echo made > edited; echo ran >> "$HOME/setups"`;
  const script =
    `test -z "$(git status --porcelain)"; ls node_modules/x made; sed -i s/one/child/ lock`;
  const first = await inWorktree(box, `${script}; echo child >> edited`, ["--setup", setup]);
  assert.deepEqual([first.work.files, first.work.ignored, first.work.commits], [
    ["edited", "lock"],
    [],
    [],
  ]);
  const second = await resumed(box, first, "true");
  assert.equal(read(box.home, "setups"), "ran\n");
  await said(box, ["apply", second.id]);
  assert.deepEqual([read(box.project, "lock"), read(box.project, "edited")], [
    LINES.replace("one", "child"),
    "made\nchild\n",
  ]);
  const third = await resumed(box, second, "ls node_modules/x");
  assert.deepEqual([read(box.home, "setups"), third.work.files], ["ran\nran\n", []]);
});

workTest("after a failed --setup no child is launched, and there is no work", async (box) => {
  box.repository({ a: "1\n" });
  const { id, setup } = await inWorktree(box, "true", ["--setup", "echo 2 > a; exit 3"], 1);
  assert.deepEqual([setup.exit_code, box.launches], [3, []]);
  assert.equal(await said(box, ["apply", id]), "nothing new to apply\n");
  assert.equal(await clean(box), "removed 1 run\n");
});

workTest(
  "ignored files and commits that apply leaves are named, and kept until discard",
  async (box) => {
    box.repository({ ".gitignore": "build\n__pycache__\nnode_modules\n", a: "1\n" });
    const ignored = await inWorktree(
      box,
      `mkdir -p src/build __pycache__ node_modules build
    touch src/build/x.ts src/y.ts __pycache__/x.pyc node_modules/x; cd build; touch a b c d e f g h i j k`,
    );
    assert.deepEqual([ignored.work.files, ignored.work.ignored], [["src/y.ts"], [
      "build/",
      "src/build/x.ts",
    ]]);
    assert.match(
      await said(box, ["apply", ignored.id]),
      /not applied, and kept in .*: ignored files build\/, src\/build\/x.ts/,
    );

    const left = await inWorktree(
      box,
      `base=$(git rev-parse HEAD); git checkout -q --detach; echo 2 > a
    git commit -qam Typo; git commit -q --amend -m 'Real work'; git checkout -q $base`,
    );
    assert.match(left.work.commits.join(), /^\w{10} Real work$/);
    assert.match(
      await said(box, ["apply", left.id]),
      /not applied, and kept in .*: commits \w+ Real work/,
    );
    assert.match(await clean(box), /^removed 0 runs\nkept, with ignored files or commits/);
    await said(box, ["discard", ignored.id, left.id]);
    assert.equal(await clean(box), "removed 2 runs\n");
  },
);

workTest("an error from git is never read as no repository", async (box) => {
  box.repository({ a: "1\n" });
  box.stub("cursor");
  const review = ["--backend", "cursor", "--task", "x", "--read-only"];
  if (process.getuid() === 0) {
    fs.chownSync(box.project, 12345, 12345);
    await box.refused(review, /cannot be read: .*dubious ownership/);
    fs.chownSync(box.project, 0, 0);
  }
  fs.appendFileSync(join(box.project, ".git/config"), "[broken");
  await box.refused(review, /cannot be read: .*bad config line/);
  const { changed_files, warnings } = await inPlace(box, "echo 2 > a");
  assert.equal(changed_files, null);
  assert.match(
    warnings.join("\n"),
    /^the changed files are unknown, and the run cannot be undone: .*bad config.*$/,
  );
});

workTest("a nested clone whose index leads outside is refused", async (box) => {
  box.repository({ a: "1\n" });
  sh(
    box,
    "git init -q nested; cd nested; mkdir -p aa/bb; touch aa/bb/x; git add .; echo out > ../../x",
  );
  const file = join(box.project, "nested/.git/index");
  const body = Buffer.from(fs.readFileSync(file, "latin1").replace("aa/bb/x", "../../x"), "latin1")
    .subarray(0, -20);
  fs.writeFileSync(file, Buffer.concat([body, createHash("sha1").update(body).digest()]));
  const { evidence } = await inWorktree(box, "true", [], 1);
  assert.match(evidence, /index of .*nested has the entry "..\/..\/x"/);
  assert.deepEqual([box.launches, fs.readdirSync(join(box.state, "worktrees"))], [[], []]);
});

workTest("names that are not UTF-8 are copied, applied and undone", async (box) => {
  const names = "t=$(printf 't\\351'); u=$(printf 'u\\351'); n=$(printf 'd\\351/n')";
  const listing = () => sh(box, "grep -r --exclude-dir=.git '' .").split("\n").sort();
  box.repository();
  sh(box, `${names}; echo 1 > $t; git add .; git commit -qm Start; echo 1 > $u`);
  const before = listing();
  for (const run of [inWorktree, inPlace]) {
    const { id, changed_files } = await run(
      box,
      `${names}; echo 2 >> $t; rm $u; mkdir \${n%/n}; echo 3 > $n`,
    );
    assert.deepEqual(changed_files, ["d\\351/n", "t\\351", "u\\351"]);
    await said(box, ["apply", id]);
    assert.deepEqual(listing(), ["", "./d\xe9/n:3", "./t\xe9:1", "./t\xe9:2"]);
    await said(box, ["undo", id]);
    assert.deepEqual(listing(), before);
  }
}, process.platform === "darwin" && "needs a file system that takes any bytes as a name");

workTest("no hook from git's configuration runs", async (box) => {
  fs.rmSync(join(box.bin, "git"));
  box.link("git", NEW_GIT);
  box.repository({ a: "1\n" });
  const events = ["post-checkout", "post-index-change", "reference-transaction", "post-commit"];
  for (const scope of ["--local", "--global"]) {
    box.git("config", scope, "hook.trap.command", `: > '${box.home}/ran'; :`);
    for (const event of events) box.git("config", scope, "--add", "hook.trap.event", event);
  }
  box.write("untracked", "x");
  for (const run of [inWorktree, inPlace]) {
    const { id } = await run(box, "echo 2 > a");
    for (const command of ["diff", "apply", "undo", "discard"]) await said(box, [command, id]);
  }
  assert.equal(exists(box.home, "ran"), false);
  sh(box, "git checkout -qb proof");
  assert.equal(exists(box.home, "ran"), true);
}, !NEW_GIT && "needs HARNESS_SUBAGENT_TEST_NEW_GIT, the path of git 2.56 or later");

workTest(
  "freed copies are not taken for the child's files, so clean removes the run",
  async (box) => {
    box.repository({ ".gitignore": ".env\n", ".worktreeinclude": ".env\n" });
    box.write(".env", "KEY=1");
    const { id } = await inWorktree(box, "cp .env used");
    await said(box, ["apply", id]);
    assert.equal(await clean(box), "removed 1 run\n");
  },
);

workTest("a state directory in the project is neither copied nor work", async (box) => {
  box.repository({ a: "1\n" });
  box.env.HARNESS_SUBAGENT_HOME = join(box.project, "state");
  await inWorktree(box, "echo 2 > a");
  const second = await inWorktree(box, "test ! -e state; echo 3 > a");
  assert.deepEqual([second.changed_meanwhile, second.worktree.left_out], [[], []]);
  assert.deepEqual((await inPlace(box, "echo 4 > a")).changed_files, ["a"]);
});

workTest("a nested clone that git cannot read is named, and stops nothing", async (box) => {
  box.repository({ a: "1\n" });
  sh(box, "git init -q nested; echo '[broken' >> nested/.git/config");
  for (const run of [inWorktree, inPlace]) {
    const { changed_files, warnings } = await run(box, "echo 2 > a");
    assert.deepEqual(changed_files, ["a"]);
    assert.match(warnings.join(), /repository at .*nested cannot be read/);
  }
});
