import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { exists, read } from "../support/sandbox.ts";
import { NEEDS, test } from "../support/test.ts";

const TEXT = "one\ntwo\nthree\nfour\nfive\nsix\nseven\neight\nnine\n";
const shell = (cli) => (cli.sh(cli.data), cli.succeed());

test(
  "the worktree starts as the project stands, and its work arrives only through apply",
  async (box) => {
    box.repository({
      "app/old name": TEXT,
      "app/run.sh": "x",
      "app/crlf": "a\r\n",
      "app/deleted": "x",
      "app/gone": "y",
      ".gitignore": "node_modules/\ndist/\n",
      ".gitattributes": "* text=auto\n",
    });
    box.write("app/run.sh", "uncommitted");
    box.write("app/ünträcked", "mine");
    box.write("dist/index.js", "");
    fs.rmSync(join(box.project, "app/deleted"));
    const status = box.git("status", "--porcelain");
    box.stub("codex", shell, {
      data: `git status --porcelain > "$HOME/status"; test ! -e ../dist
      mv 'old name' 'new näme'; chmod +x run.sh; rm gone; printf 'b\\r\\n' >> crlf; ln -s crlf link
      printf '\\0\\377\\1' > binary; echo more >> ünträcked; git add run.sh; git commit -qm Work
      git init -q vendored; echo x > vendored/file`,
    });
    const app = join(box.project, "app");
    const result = await box.task("codex", ["--worktree", "--project", app]);
    const [{ cwd, prompt }] = box.launches;
    assert.equal(cwd, join(result.worktree.path, "app"));
    assert.deepEqual([read(box.home, "status"), box.git("status", "--porcelain")], ["", status]);
    assert.match(prompt, /install what you need: dist\//);
    assert.match(
      (await box.run(["status", result.id])).stdout,
      /not in the worktree: dist\/[^]*apply: /,
    );
    assert.equal(result.changed_files.length, 9);
    assert.match(
      read(result.run, "changes.patch"),
      /GIT binary patch[^]*rename from app\/old name[^]*new mode 100755/,
    );

    fs.writeFileSync(join(result.run, "changes.patch"), "a child can rewrite this");
    assert.equal((await box.run(["apply", result.id])).code, 0);
    assert.deepEqual(
      ["new näme", "crlf", "ünträcked", "run.sh", "vendored/file"].map((name) => read(app, name)),
      [TEXT, "a\r\nb\r\n", "minemore\n", "uncommitted", "x\n"],
    );
    assert.deepEqual([...fs.readFileSync(join(app, "binary"))], [0, 255, 1]);
    assert.deepEqual([
      exists(app, "old name"),
      exists(app, "gone"),
      fs.readlinkSync(join(app, "link")),
    ], [false, false, "crlf"]);
    assert.ok(fs.statSync(join(app, "run.sh")).mode & 0o100);
    assert.equal(box.git("diff", "--cached"), "");
  },
  NEEDS.git,
  NEEDS.posix,
);

test(
  "a conflict applies nothing and is named; an edit elsewhere in a file is none",
  async (box) => {
    box.repository({ a: TEXT, "b é": TEXT });
    box.stub("codex", (cli) => {
      for (const name of ["a", "b é"]) cli.write(name, cli.data.replace("one", "child"));
      cli.write("c", "child");
      cli.succeed();
    }, { data: TEXT });
    const { id } = await box.task("codex", ["--worktree"]);
    box.write("a", TEXT.replace("nine", "user"));
    box.write("b é", TEXT.replace("one", "user"));
    box.write("c", "user");
    const { code, stderr } = await box.run(["apply", id]);
    assert.equal(code, 1);
    assert.match(stderr, /nothing was applied: conflicts in b é, c\n/);
    assert.deepEqual([read(box.project, "a"), read(box.project, "c")], [
      TEXT.replace("nine", "user"),
      "user",
    ]);

    box.write("b é", TEXT);
    fs.rmSync(join(box.project, "c"));
    await box.run(["apply", id]);
    assert.equal(read(box.project, "a"), TEXT.replace("nine", "user").replace("one", "child"));
  },
  NEEDS.git,
);

test("a file where the work needs a folder applies nothing", async (box) => {
  box.repository({ a: "1\n" });
  box.stub("codex", (cli) => (cli.write("a", "2\n"), cli.write("z/file", "new"), cli.succeed()));
  const { id } = await box.task("codex", ["--worktree"]);
  box.write("z", "a file where the patch needs a folder");
  assert.equal((await box.run(["apply", id])).code, 1);
  assert.deepEqual([read(box.project, "a"), read(box.project, "z")], [
    "1\n",
    "a file where the patch needs a folder",
  ]);
}, NEEDS.git);

test(
  "with no commit yet: a resume goes on there, and a second apply brings only what is new",
  async (box) => {
    box.repository();
    box.write("list", "start\n");
    box.stub("claude", (cli) => (cli.fs.appendFileSync("list", "more\n"), cli.succeed()));
    const first = await box.task("claude", ["--worktree", "--verify", "echo x > left-by-check"]);
    await box.run(["apply", first.id]);
    assert.equal((await box.run(["apply", first.id])).stdout, "nothing new to apply\n");
    const second = await box.json(["resume", first.id]);
    assert.deepEqual([second.worktree.path, second.changed_files], [first.worktree.path, ["list"]]);
    await box.run(["apply", second.id]);
    assert.deepEqual([read(box.project, "list"), exists(box.project, "left-by-check")], [
      "start\nmore\nmore\n",
      false,
    ]);
    assert.equal(box.git("for-each-ref"), "");
  },
  NEEDS.git,
);

test(
  "clean keeps a worktree in use and unapplied work",
  async (box) => {
    box.repository({ a: "1" });
    box.stub(
      "codex",
      async (
        cli,
      ) => (cli.write("a", "2"), cli.signal("working"), await cli.until("go"), cli.succeed()),
    );
    const { id } = await box.task("codex", ["--worktree", "--wait", "0"], 75);
    const clean = async () => (await box.run(["clean", "--older-than", "0"])).stdout;
    await box.until("working");
    assert.equal(await clean(), "removed 0 runs\n");
    assert.match((await box.run(["apply", id])).stderr, /in use/);
    box.signal("go");
    const { worktree } = await box.json(["wait", id]);
    assert.match(await clean(), /removed 0 runs\nkept, with changes that were not applied/);
    await box.run(["apply", id]);
    assert.deepEqual([await clean(), exists(worktree.path)], [
      "removed 1 run\n",
      false,
    ]);
  },
  NEEDS.git,
);

test(
  "the work of a killed run is saved",
  async (box) => {
    box.repository({ a: "1" });
    box.stub("codex", (cli) => (cli.write("a", "2"), cli.signal("working"), cli.hang()));
    const { child, id } = box.start(["--backend", "codex", "--task", "x", "--worktree"]);
    await box.until("working");
    process.kill(child.pid, "SIGKILL");
    assert.deepEqual((await box.json(["wait", await id()], 143)).changed_files, ["a"]);
    await box.run(["apply", await id()]);
    assert.equal(read(box.project, "a"), "2");
  },
  NEEDS.git,
  NEEDS.posix,
);

test("--read-only --worktree reviews a snapshot", async (box) => {
  box.repository({ a: "before" });
  box.stub("claude", async (cli) => {
    cli.signal("working");
    await cli.until("go");
    cli.succeed(`VERDICT — ${cli.fs.readFileSync("a")}`);
  });
  const review = box.task("claude", ["--read-only", "--worktree"]);
  await box.until("working");
  box.write("a", "after");
  box.signal("go");
  const { verdict, changed_files, changed_meanwhile, worktree } = await review;
  assert.deepEqual([verdict, changed_files, changed_meanwhile, exists(worktree.path)], [
    "before",
    [],
    ["a"],
    false,
  ]);
}, NEEDS.git);

test(
  "an ignored file is work only if the child added it, and saved work outlasts the tree",
  async (box) => {
    box.repository({ ".gitignore": "*.log\n" });
    box.stub("codex", shell, {
      data: "echo x > kept.log; echo x > other.log; git add -f kept.log",
    });
    const { id, changed_files, worktree } = await box.task("codex", ["--worktree"]);
    assert.deepEqual(changed_files, ["kept.log"]);
    fs.rmSync(worktree.path, { recursive: true });
    await box.refused(["resume", id], /is gone: start a new run, .* apply \d/);
    assert.match((await box.run(["apply", id])).stdout, /\nadded: kept.log\nwarning: .* is gone/);
  },
  NEEDS.git,
  NEEDS.posix,
);
