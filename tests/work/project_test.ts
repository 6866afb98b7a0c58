/** The project is what the user means by it. */
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { exists, read } from "../support/sandbox.ts";
import {
  childRuns,
  failsWith,
  filesIn,
  inPlace,
  inWorktree,
  said,
  sh,
  workTest,
  workTestHere,
} from "../support/work.ts";
import { begin, turn } from "./rig.ts";

const KEY = "PRIVATE-KEY";

function dotfiles(box, root, settings = "true") {
  box.project = root;
  box.repository({ ".profile": "1\n" });
  sh(box, `${settings}; mkdir .ssh app; echo ${KEY} > .ssh/id; echo old > .login; echo 1 > app/a`);
  return join(root, "app");
}

function holdsKey(box) {
  const id = box.git("hash-object", ".ssh/id").trim();
  return fs.readdirSync(box.state, { recursive: true }).some((path) => path.endsWith(id.slice(2)));
}

const REPOSITORIES = {
  "at HOME": (box) => dotfiles(box, box.home),
  "that hides untracked files": (box) =>
    dotfiles(box, box.project, "git config status.showUntrackedFiles no"),
};

for (const [kind, make] of Object.entries(REPOSITORIES)) {
  workTest(`a repository ${kind} gives no untracked file outside the project`, async (box) => {
    const project = make(box);
    const tracked = box.git("ls-files").trim().split("\n");
    const copied = await begin(box, { inWorktree: true, project });
    assert.deepEqual(Object.keys(filesIn(join(copied.cwd, ".."))).sort(), [...tracked, "app/a"]);

    const run = await begin(box, { inWorktree: false, project });
    const { changed } = await turn(box, run, "echo 2 > a; echo 2 > b; echo new > ../.login");
    assert.deepEqual(changed, ["app/a", "app/b"]);
    await run.undo();
    assert.deepEqual([read(box.project, ".login"), holdsKey(box)], ["new\n", false]);
  });
}

workTestHere("a tracked file elsewhere in HOME is not the child's work", async (box) => {
  const cwd = dotfiles(box, box.home, "echo mine >> .profile");
  childRuns(box, "echo 2 >> a; echo token > ../.profile");
  const summary = await said(box, ["--backend", "codex", "--task", "x"], 0, { cwd });
  assert.match(summary, /^changed: app\/a .*\nsomeone threw away .* undo \S+ \.profile$/m);
  assert.doesNotMatch(await said(box, ["diff", "last"], 0, { cwd }), /token/);
  await said(box, ["undo", "last"], 0, { cwd });
  assert.deepEqual([read(cwd, "a"), read(box.home, ".profile")], ["1\n", "token\n"]);
  await said(box, ["undo", "last", ".profile"], 0, { cwd });
  assert.equal(read(box.home, ".profile"), "1\nmine\n");

  const run = await begin(box, { inWorktree: false, project: cwd });
  const { fingerprint } = await turn(box, run, "echo 3 > a");
  await run.workspace().beforeTurn();
  await turn(box, run, "echo 4 > a; echo token > ../.profile");
  assert.doesNotMatch(await run.workspace().diffText(10_000, fingerprint), /token/);
});

workTest("a run in HOME itself takes only tracked files, and says so", async (box) => {
  dotfiles(box, box.home);
  const warnings = [];
  const run = await begin(box, { inWorktree: false, warn: (each) => warnings.push(each) });
  assert.match(warnings.join(), /home folder, so only changes to tracked files/);
  assert.deepEqual((await turn(box, run, "echo 2 > .profile; echo 2 > .login")).changed, [
    ".profile",
  ]);
  assert.equal(holdsKey(box), false);
});

workTest("a subfolder of a monorepo gets the untracked files of the others", async (box) => {
  box.repository({ "app/a": "1\n" });
  box.write("shared/new", "1\n");
  const run = await begin(box, { inWorktree: true, project: join(box.project, "app") });
  assert.deepEqual((await turn(box, run, "echo 2 >> ../shared/new")).changed, ["shared/new"]);
});

workTest("a file that the user has since ignored stays out of the next worktree", async (box) => {
  box.repository({ a: "1\n" });
  box.write(".env", "KEY=1\n");
  assert.ok(exists((await begin(box, { inWorktree: true })).cwd, ".env"));
  box.write(".git/info/exclude", ".env\n");
  assert.ok(!exists((await begin(box, { inWorktree: true })).cwd, ".env"));
});

workTest("a worktree has the CLIs' ignored settings, and no Python environment", async (box) => {
  box.repository({ ".gitignore": ".claude/\n.venv\n", ".worktreeinclude": ".venv\n" });
  const environments = ["venv", ".venv"].flatMap((
    name,
  ) => [`${name}/pyvenv.cfg`, `${name}/bin/activate`]);
  for (
    const path of [".claude/settings.local.json", ".claude/notes", ".venv/.lock", ...environments]
  ) {
    box.write(path, "{}");
  }
  const { cwd } = await begin(box, { inWorktree: true });
  const expected = [".claude/settings.local.json", ".gitignore", ".worktreeinclude"];
  assert.deepEqual(Object.keys(filesIn(cwd)).sort(), expected);
});

workTestHere(
  "apply of a run inside another's worktree names the one that brings it",
  async (box) => {
    box.repository({ a: "1\n" });
    const outer = await inWorktree(box, "echo 2 > a");
    const inner = await inPlace(box, "echo 2 > b", ["--project", outer.worktree.path]);
    await failsWith(
      box,
      ["apply", inner.id],
      new RegExp(`brings its work: .* apply ${outer.id}\n`),
    );
    assert.match(await said(box, ["apply", outer.id]), /added: b\nchanged: a\n/);
  },
);

workTest(
  "checking out a submodule or another part of a sparse checkout is no work",
  async (box) => {
    box.repository({ "x/a": "1\n", "y/b": "1\n", "y/c": "1\n" });
    const git = "git -c protocol.file.allow=always";
    sh(
      box,
      `git clone -q . ../origin; ${git} submodule -q add "$PWD/../origin" lib; git commit -qm Lib`,
    );
    const copied = await begin(box, { inWorktree: true });
    assert.deepEqual((await turn(box, copied, "git sparse-checkout set x")).files, []);

    sh(box, "git submodule -q deinit lib; git sparse-checkout set x");
    const run = await begin(box, { inWorktree: false });
    const script = `${git} submodule -q update --init; git sparse-checkout add y; echo 2 > y/b`;
    const { changed, thrownAway } = await turn(box, run, script);
    assert.deepEqual([changed, thrownAway], [["y/b"], []]);
    await run.undo();
    assert.equal(box.git("status", "--porcelain"), "");
  },
);
