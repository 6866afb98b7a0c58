import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { exists, isAlive, read } from "../support/sandbox.ts";
import { NEEDS, test } from "../support/test.ts";

const shell = (cli) => (cli.sh(cli.data), cli.succeed());

test(
  "changed files are those that differ between start and end, commits or not",
  async (box) => {
    const names = [
      "clean",
      "gone",
      "dirty",
      "dirty again",
      "reverted",
      "touched",
      "mode",
      "hidden",
    ];
    box.repository({
      ...Object.fromEntries(names.map((name) => [name, "one\n"])),
      ".gitignore": "*.log\n",
    });
    for (const name of ["dirty", "dirty again", "reverted", "untracked"]) box.write(name, "two\n");
    box.git("update-index", "--assume-unchanged", "hidden");
    box.stub("muse", shell, {
      data:
        `echo six > clean; rm gone; echo six > 'dirty again'; echo one > reverted; echo two > dirty
      touch touched untracked; chmod +x mode; echo x > hidden; echo x > a.log
      mkdir sub; echo x > 'sub/né w'; git add clean gone sub dirty; git commit -qm Work`,
    });
    const result = await box.task("muse", ["--run", join(box.project, "runs", "1")]);
    assert.deepEqual(result.changed_files, [
      "clean",
      "dirty again",
      "gone",
      "hidden",
      "mode",
      "reverted",
      "sub/né w",
    ]);
    assert.match(
      (await box.run(["status", result.id])).stdout,
      /changed: clean, dirty again, gone/,
    );
  },
  NEEDS.git,
  NEEDS.posix,
);

test(
  "changes show with no commit yet and inside nested repositories; without git they are null",
  async (box) => {
    box.repository();
    box.write("old", "1");
    box.git("init", "-q", "nested");
    box.write("nested/same", "1");
    box.stub(
      "codex",
      (cli) => (cli.write("new ü", "1"), cli.write("nested/inner", "1"), cli.succeed()),
    );
    assert.deepEqual((await box.task("codex")).changed_files, ["nested/inner", "new ü"]);
    fs.rmSync(join(box.bin, "git"));
    assert.equal((await box.task("codex")).changed_files, null);
  },
  NEEDS.git,
  NEEDS.posix,
);

test(
  "our git calls run nothing that a child planted, and leave index, refs and stash alone",
  async (box) => {
    box.repository({ a: "1\n", b: "1\n" });
    box.write("a", "stashed\n");
    box.git("stash", "-q");
    box.write("b", "staged\n");
    box.git("add", "b");
    const userState =
      () => [fs.readFileSync(join(box.project, ".git", "index")), box.git("for-each-ref")];
    const before = userState();
    box.stub("codex", shell, {
      data:
        `trap=$HOME/trap; printf '#!/bin/sh\\ntouch "$HOME/ran"\\ncat\\n' > "$trap"; chmod +x "$trap"
      hooks=$(git rev-parse --git-common-dir)/hooks
      for hook in post-checkout post-index-change reference-transaction; do ln -sf "$trap" "$hooks/$hook"; done
      for key in core.fsmonitor filter.x.clean filter.x.smudge diff.external diff.x.textconv; do
        git config $key "$trap"; git config --global $key "$trap"
      done
      echo '* filter=x diff=x' > .gitattributes; echo $$ > a
      if [ -f .git ]; then echo 'gitdir: /nowhere' > .git; fi`,
    });
    assert.deepEqual((await box.task("codex")).changed_files, [".gitattributes", "a"]);
    const result = await box.task("codex", ["--worktree"]);
    assert.deepEqual(result.changed_files, ["a"]);
    assert.match((await box.run(["apply", result.id])).stdout, /\nchanged: a\n$/);
    await box.run(["clean", "--older-than", "0"]);
    assert.deepEqual([exists(box.home, "ran"), userState()], [false, before]);
  },
  NEEDS.git,
  NEEDS.posix,
);

test(
  "a read-only run stays so when resumed, and the parent's edits are not the reviewer's",
  async (box) => {
    box.repository({ a: "1" });
    box.stub("codex", async (cli) => (cli.signal("working"), await cli.until("go"), cli.succeed()));
    const review = box.task("codex", ["--read-only"]);
    await box.until("working");
    box.write("a", "the parent's edit");
    box.signal("go");
    const result = await review;
    assert.deepEqual(result.changed_meanwhile, ["a"]);
    assert.deepEqual([result.changed_files, read(result.run, "capture-status.txt")], [[], "ok\n"]);
    await box.json(["resume", result.id]);
    for (const { flags } of box.launches) {
      assert.deepEqual([
        flags["-s"],
        flags["--approve-for-me"],
      ], ["read-only", undefined]);
    }
  },
  NEEDS.git,
);

for (const name of ["cursor", "muse"]) {
  test(
    `${name}: read-only is backed by a throwaway worktree, at one path for a resume`,
    async (box) => {
      box.repository({ a: "1" });
      box.stub(name, (cli) => (cli.write("a", "broke out"), cli.succeed()));
      const result = await box.task(name, ["--read-only"]);
      await box.json(["resume", result.id]);
      const [first, second] = box.launches;
      assert.ok(first.flags["--mode"] === "ask" || first.flags["--disable-shell"]);
      assert.deepEqual([first.flags["--force"], second.cwd, exists(first.cwd)], [
        undefined,
        first.cwd,
        false,
      ]);
      assert.equal(read(box.project, "a"), "1");
      assert.equal(box.git("worktree", "list").trim().split("\n").length, 1);
      assert.equal((await box.run(["apply", result.id])).code, 1);
    },
    NEEDS.git,
  );
}

test("a failed check gives exit 1 whatever the verdict claims", async (box) => {
  box.stub("codex", (cli) => (cli.write("made", ""), cli.succeed()));
  const task = ["--backend", "codex", "--task", "x", "--run", box.folder("run")];
  const { code, stdout } = await box.run([...task, "--verify", 'echo "2 tests failed"&& exit 3']);
  assert.equal(code, 1);
  assert.match(stdout, /VERDICT — done\ncheck: FAILED \(exit 3\).*\n {2}\| "?2 tests failed/);
  assert.match(read(box.root, "run", "verify.log"), /2 tests failed/);
  assert.deepEqual((await box.task("codex", ["--verify", "exit 0"])).verify, {
    command: "exit 0",
    exit_code: 0,
    original_tests: null,
    rounds: 0,
  });

  box.stub("codex", (cli) => cli.fail("broke"));
  assert.equal((await box.task("codex", ["--verify", "exit 0"], 1)).verify, null);
});

test("a check is supervised like the child", async (box) => {
  box.stub("codex");
  const check = "sleep 100 & echo $! > pid; wait";
  const result = await box.task("codex", ["--verify", check, "--idle-timeout", "4s"], 124);
  assert.deepEqual([result.verdict, result.verify.exit_code], ["done", null]);
  assert.equal(await isAlive(Number(read(box.project, "pid"))), false);
}, NEEDS.posix);

test("cost is the CLI's own, else an estimate, else null", async (box) => {
  box.stub("claude");
  box.stub("codex");
  const cost = async (model) => {
    const { usage } = await box.json(["--model", model, "--task", "x"]);
    return [usage.cost_usd, usage.cost_estimated];
  };
  assert.deepEqual(await cost("Opus"), [0.25, false]);
  assert.deepEqual(await cost("gpt-6-astra"), [0.002, true]);
  assert.deepEqual(await cost("gpt-6.3-astra"), [null, false]);
});

test(
  "second opinions run at once, each in its worktree, and one failure stops no other",
  async (box) => {
    box.repository({ a: "1" });
    box.stub(
      "claude",
      async (
        cli,
      ) => (cli.signal("claude"), await cli.until("codex"), cli.write("b", "2"), cli.succeed()),
    );
    box.stub(
      "codex",
      async (cli) => (cli.signal("codex"), await cli.until("claude"), cli.fail("broke", 9)),
    );
    const args = ["--model", "Opus", "--model", "Astra", "--task", "x", "--verify", "exit 0"];
    const { code, stdout } = await box.run(args);
    assert.equal(code, 9);
    assert.match(
      stdout,
      /^MODEL +OUTCOME +VERDICT +FILES +LINES +CHECK +TIME +COST +RUN\nclaude-opus-5-6 +reported +done +1 +\+\d -0 +passed +\w+ +\$0\.25 .*\ngpt-6\.3-astra +failed +- +0 +- /,
    );
    const results = await box.json([...args, "--wait", "2m"], 9);
    assert.deepEqual(results.map(({ outcome }) => outcome), ["reported", "failed"]);
    assert.equal(new Set(box.launches.map(({ cwd }) => cwd)).size, 4);
    assert.equal(exists(box.project, "b"), false);

    assert.equal((await box.run([...args, "--model", "Grok"])).code, 127);
    await box.json([...args, "--read-only"], 9);
    assert.deepEqual(box.launches.slice(4).map(({ cwd }) => cwd), [box.project, box.project]);
  },
  NEEDS.git,
);
