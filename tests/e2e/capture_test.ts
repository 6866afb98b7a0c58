import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { exists, read } from "../support/sandbox.ts";
import { NEEDS, test } from "../support/test.ts";

test("a verdict in the final message serves when the report has none", async (box) => {
  box.stub("cursor", (cli) => {
    cli.init();
    cli.report("notes only");
    cli.say("Looking.");
    cli.finish("Here you go.\r\n\r\n## **Verdict:** all good\r\nWhy.");
  });
  const { run, verdict } = await box.task("cursor");
  assert.equal(verdict, "all good");
  assert.match(
    read(run, "last.md"),
    /^VERDICT: all good\n\nLooking.\n\nHere you go.[^]*Why.[^]*The report:\n\nnotes only\n$/,
  );
  assert.equal(read(run, "capture-status.txt"), "ok\n");
});

test("a UTF-16 report beats the final message", async (box) => {
  box.stub("muse", (cli) => {
    cli.init();
    cli.report(
      new Uint8Array(Uint16Array.from("\ufeffVERDICT — grün\r\n", (c) => c.charCodeAt(0)).buffer),
    );
    cli.finish("VERDICT — other");
  });
  assert.equal((await box.task("muse")).verdict, "grün");
});

test("with no verdict, the summary shows the last lines without escapes", async (box) => {
  box.stub("claude", (cli) => {
    cli.init();
    cli.emit({
      type: "result",
      result: "I could not.\n\x1b[31mred\x1b]0;title\x07 end\x9b",
      permission_denials: [{ tool_name: "Write", tool_input: { file_path: "/x/a.md" } }],
    });
  });
  const run = box.folder("run");
  const { code, stdout } = await box.run(["--model", "opus", "--task", "x", "--run", run]);
  assert.equal(code, 1);
  assert.match(
    stdout,
    /^no-verdict .*\n {2}\| I could not\.\n {2}\| red end\ndenied: Write \/x\/a\.md\n/,
  );
  assert.match(read(run, "last.md"), /^I could not\./);
  assert.equal(read(run, "capture-status.txt"), "no-verdict\n");
});

test("stdout that is not an event is kept byte for byte, and can be the answer", async (box) => {
  box.stub("grok", (cli) => {
    cli.out("update available\n{broken\n[1]\nVERDICT — plain\nIt said: usage limit reached\n");
    cli.out(new Uint8Array([0xff, 10]));
    cli.err(new Uint8Array([0xfe, 0]));
  });
  const { run, verdict } = await box.task("grok");
  assert.equal(verdict, "plain");
  assert.deepEqual([...fs.readFileSync(join(run, "events.jsonl")).subarray(-2)], [0xff, 10]);
  assert.deepEqual([...fs.readFileSync(join(run, "stderr.log"))], [0xfe, 0]);
});

test("exit 0 is no success when the events say otherwise", async (box) => {
  const cases = [
    ["claude", { type: "result", is_error: true, terminal_reason: "aborted_tools" }, /interrupted/],
    [
      "grok",
      { type: "result", is_error: true, stop_reason: "Cancelled", errors: ["cancelled"] },
      /permission was refused/,
    ],
    ["grok", { type: "result", is_error: false, stop_reason: "refusal" }, /refusal/],
    [
      "agy",
      { event: "result", result: { status: "SUCCESS", finished_reason: "print_timeout" } },
      /cut off/,
    ],
    ["codex", { type: "item.started", item: { type: "command_execution" } }, /mid-turn/],
  ];
  for (const [name, event, evidence] of cases) {
    box.stub(name, (cli) => {
      cli.init();
      cli.report("VERDICT — early");
      cli.emit(cli.data);
    }, { data: event });
    const result = await box.task(name, [], 1);
    assert.deepEqual([result.outcome, result.verdict, result.cli_exit_code], [
      "failed",
      "early",
      0,
    ]);
    assert.match(result.evidence, evidence);
    assert.equal(read(result.run, "capture-status.txt"), "ok-report\n");
  }
});

test("the CLI's exit code passes through, unless it is one of ours", async (box) => {
  for (const [own, ours] of [[7, 7], [2, 1], [75, 1], [124, 1], [127, 1], [130, 1], [143, 1]]) {
    box.stub("cursor", (cli) => cli.fail("Cannot use this model", cli.data), { data: own });
    const result = await box.task("cursor", [], ours);
    assert.deepEqual([result.outcome, result.cli_exit_code, result.verdict], ["failed", own, null]);
    assert.match(read(result.run, "last.md"), /^VERDICT — BLOCKED: [^]*Cannot use this model/);
    assert.equal(read(result.run, "capture-status.txt"), "no-verdict\n");
  }
});

test("an empty answer is no success", async (box) => {
  box.stub("agy", () => {});
  const result = await box.task("agy", [], 1);
  assert.deepEqual([result.outcome, result.evidence], ["no-verdict", "the CLI gave no answer"]);
  assert.equal(JSON.parse(read(result.run, "session.json")).persistence_available, false);
});

test("a report that is too large is left in place and named", async (box) => {
  box.stub("muse", (cli) => cli.succeed(`VERDICT — big\n${"x".repeat(10 * 1024 * 1024)}`));
  const result = await box.task("muse", [], 1);
  const [left] = fs.readdirSync(box.project);
  assert.match(left, /^\.harness-subagent-report-\w+\.md$/);
  assert.ok(result.warnings[0].includes(left) && result.warnings[0].includes("over 10 MB"));
});

test("a report that is a link, a pipe or a folder is not read", async (box) => {
  box.write("secret", "VERDICT — stolen");
  for (const make of ['ln -s "$PWD/secret"', "mkfifo", "mkdir"]) {
    box.stub("codex", (cli) => {
      cli.init();
      cli.sh(`${cli.data} "$HARNESS_SUBAGENT_RUN/report.md"`);
      cli.finish();
    }, { data: make });
    const result = await box.task("codex", [], 1);
    assert.equal(result.outcome, "no-verdict");
    assert.match(result.warnings[0], /report\.md is not a regular file/);
  }
}, NEEDS.posix);

test("links that the child leaves are never written through", async (box) => {
  box.write("precious", "mine");
  box.stub("codex", (cli) => {
    for (const name of ["last.md", "stdout.md", "result.json", "session-id", "verify.log"]) {
      cli.sh(`ln -sf "$PWD/precious" "$HARNESS_SUBAGENT_RUN/${name}"`);
    }
    cli.sh('mkdir "$HARNESS_SUBAGENT_RUN/capture-status.txt"');
    cli.succeed();
  });
  const first = await box.task("codex", ["--verify", "echo checked"]);
  assert.equal(read(first.run, "capture-status.txt"), "ok-report\n");

  box.stub("codex", (cli) => {
    cli.sh('mv "$HARNESS_SUBAGENT_RUN" ../moved; ln -s "$PWD" "$HARNESS_SUBAGENT_RUN"');
    cli.init();
    cli.finish("VERDICT — swapped");
  });
  const second = await box.task("codex");
  assert.equal(read(second.run, "last.md"), "VERDICT — swapped");
  assert.deepEqual([fs.readdirSync(box.project), read(box.project, "precious")], [
    ["precious"],
    "mine",
  ]);
}, NEEDS.posix);

test("a question skips the check and shows how to answer", async (box) => {
  box.stub("codex", (cli) => cli.succeed("VERDICT — NEEDS INPUT: which port?"));
  const run = box.folder("run");
  const args = ["--model", "Astra", "--task", "x", "--run", run, "--verify", "exit 1"];
  const { code, stdout } = await box.run(args);
  assert.equal(code, 0);
  assert.match(stdout, /next: answer it: .* resume \S+ --task/);
  assert.equal(exists(run, "verify.log"), false);
});

test("a line of 100 MB stays on disk and does not cost the answer", async (box) => {
  box.stub("claude", (cli) => {
    cli.init();
    cli.out('{"type":"user","content":"');
    const megabyte = new Uint8Array(1024 * 1024).fill(120);
    for (let count = 0; count < 100; count++) cli.out(megabyte);
    cli.out('"}\n');
    cli.finish("VERDICT — after the flood");
  });
  const { run, verdict } = await box.task("claude");
  assert.equal(verdict, "after the flood");
  assert.ok(fs.statSync(join(run, "events.jsonl")).size > 100 * 1024 * 1024);
});
