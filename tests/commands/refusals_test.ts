import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import fs from "node:fs";
import { join } from "node:path";
import { CLIS, exists } from "../support/sandbox.ts";
import { testHere } from "../support/in-process.ts";

const task = ["--task", "Fix it"];
const astra = ["--model", "Astra", ...task];

testHere("bad options are refused in one line that names the cause and the fix", async (box) => {
  CLIS.forEach((name) => box.stub(name));
  box.write("shot.png", "png");
  const cases = [
    [["--modle", "Astra"], /unknown flag "--modle": did you mean --model\?/],
    [["staus"], /unknown command "staus": did you mean status\?/],
    [["--model", "Astr", ...task], /unknown model "Astr": did you mean Astra\?/],
    [["--model", "\x1b[31mred", ...task], /unknown model "red"/],
    [["--backend", "windsurf", ...task], /unknown CLI "windsurf": use one of claude/],
    [["--backend", "claude", ...astra], /a model of codex, not claude/],
    [["--backend", "claude", "--model=--help", ...task], /unknown model "--help"/],
    [["--model", "Luna", "--effort", "ultra", ...task], /no effort "ultra": use one of low/],
    [["--model", "muse-spark-1.3-contributor", ...task], /train on the session/],
    [task, /ask the user which model.*--model \(installed: claude, codex/],
    [["--model", "Astra"], /there is no task/],
    [["--model", ...task], /--model needs a value/],
    [[...astra, "--project"], /--project needs a value/],
    [[...astra, "--json=1"], /--json takes no value/],
    [[...astra, "extra"], /unexpected argument "extra"/],
    [[...astra, "--timeout", "90"], /--timeout cannot be "90": give a duration/],
    [[...astra, "--project", "nowhere"], /"nowhere" is not a folder/],
    [[...astra, "--run", "shot.png"], /is not a folder/],
    [[...astra, "--image", "none.png"], /"none.png" is not a file/],
    [["--model", "Opus", "--image", "shot.png", ...task], /--image works with codex, .* only/],
    [["--model", "Astra", "--task", " "], /--task is empty/],
    [[...astra, "--brief", "shot.png"], /pass one of them/],
    [["--backend", "agy", "--read-only", ...task], /agy has no read-only mode/],
    [[...astra, "--worktree"], /--worktree needs git/],
    [[...astra, "--model", "Opus"], /several models need a git worktree/],
    [[...astra, "--model", "Opsu", "--read-only"], /unknown model "Opsu"/],
    [[...astra, "--model", "Opus", "--run", "r"], /leave out --run/],
    [["cancel"], /cancel needs a run/],
    [["wait", "--all", "x"], /--all means every unfinished run/],
    [[...astra, "--setup", "make"], /--setup prepares a worktree/],
    [["status", "nope"], /no run "nope"/],
    [["health", "nope"], /unknown CLI/],
    [["limit", "--now", "soon"], /--now cannot be "soon"/],
  ];
  for (const [args, message] of cases) await box.refused(args, message);
  assert.equal(exists(box.state), false);
});

testHere("a brief that is empty, too large or in another encoding is refused", async (box) => {
  box.stub("codex");
  const run = box.folder("run");
  const cases = [
    ["\ufeff \r\n", /is empty/],
    [Buffer.from("Gr\xfc\xdfe", "latin1"), /not UTF-8.*save it as UTF-8/],
    [Buffer.from("no mark", "utf16le"), /UTF-16 with a BOM/],
    ["x".repeat(10 * 1024 * 1024 + 1), /over 10 MB/],
  ];
  for (const [content, message] of cases) {
    fs.writeFileSync(join(run, "brief.md"), content);
    await box.refused(["--model", "Astra", "--run", run], message);
    await box.refused(["--model", "Astra", "--brief", "-"], message, { input: content });
  }
  await box.refused(["--model", "Astra", "--brief", "none.md"], /does not exist/);
  await box.refused(["--model", "Astra", "--brief", run], /cannot be read/);
  fs.writeFileSync(join(run, "brief.md"), "One task");
  await box.refused([...astra, "--run", run], /holds another task/);
  fs.writeFileSync(join(run, "report.md"), "VERDICT — old");
  await box.refused(["--model", "Astra", "--run", run], /already holds a run \(report\.md\)/);
});

testHere("a worker can neither launch a run nor change one", async (box) => {
  box.stub("codex");
  const { id } = await box.task("codex");
  const env = { HARNESS_SUBAGENT_RUN: box.root };
  const changes = ["apply", "undo", "discard", "cancel"].map((command) => [command, id]);
  for (const args of [astra, ["resume", id], ["health", "--live"], ["clean"], ...changes]) {
    await box.refused(args, /you are the worker/, { env });
  }
});

testHere("a task may start with a dash", async (box) => {
  box.stub("codex");
  const result = await box.json(["--model", "Astra", "--task", "- first item"]);
  assert.equal(result.title, "- first item");
});
