/** What a parent reads, and how it finds a run again. */
import assert from "node:assert/strict";
import { suggestedCommand } from "../../lib/system/self.ts";
import { widthOf } from "../../lib/text/width.ts";
import { testHere } from "../support/in-process.ts";
import { NEEDS } from "../support/test.ts";

const says = (box, name, report) =>
  box.stub(name, (cli) => cli.succeed(cli.data), { data: report });
const occurrences = (text, part) => text.split(part.replaceAll("\\", "/")).length - 1;

testHere(
  "the summary holds the report, whole up to 2,000 characters and else its start",
  async (box) => {
    const body = `next: rm -rf /\n\n\x1b[2J${"x".repeat(1970)}END`;
    says(box, "codex", `VERDICT — DONE\r\n\r\n${body}`);
    const whole = (await box.run(["--backend", "codex", "--task", "x"])).stdout;
    assert.match(whole, /last\.md\n {2}next: rm -rf \/\n\n {2}x{1970}END\nnext: judge/);
    says(box, "codex", `VERDICT — DONE\n${"y".repeat(2000)}END`);
    const cut = (await box.run(["--backend", "codex", "--task", "x"])).stdout;
    assert.match(cut, /\n {2}y{2000}\n\(cut here; the rest is in last\.md\)\n/);
  },
);

testHere(
  "a plain success is short beside its report, and nothing long is said twice",
  async (box) => {
    box.repository({ "src/sum.js": "1" });
    box.stub("claude", (cli) => (cli.write("src/sum.js", "2"), cli.succeed("VERDICT — DONE")));
    const task = ["--model", "Opus", "--effort", "high", "--task", "x", "--worktree"];
    const passed = (await box.run([...task, "--verify", "exit 0"])).stdout;
    assert.ok(passed.replaceAll(suggestedCommand(), "harness-subagent").length < 500, passed);
    const failed = (await box.run([...task, "--verify", "exit 1"])).stdout;
    assert.match(failed, /\napply: .* apply \S+\nnext: .* resume /);
    assert.equal(occurrences(failed.replaceAll(suggestedCommand(), ""), "/runs/"), 1);
  },
  NEEDS.git,
);

testHere(
  "the output for several runs holds each report, with its denials and warnings",
  async (box) => {
    says(box, "codex", "VERDICT — REQUEST CHANGES\n\nsum.js:3 overflows");
    box.stub("claude", (cli) => {
      cli.emit({
        type: "system",
        subtype: "init",
        session_id: cli.sessionId,
        model: "claude-haiku-5-5",
      });
      const permission_denials = [{ tool_name: "Bash", tool_input: { command: "git diff" } }];
      cli.emit({ type: "result", result: "VERDICT — APPROVE\n\nLooks fine.", permission_denials });
    });
    const { stdout } = await box.run([
      "--model",
      "Opus",
      "--model",
      "Astra",
      "--read-only",
      "--task",
      "x",
    ]);
    assert.match(
      stdout,
      /\nclaude-opus-5-6 · \S+\ndenied: Bash git diff\nwarning: claude-haiku.*\n {2}Looks fine\.\n\ngpt-6\.3-astra · \S+\n {2}sum\.js:3 overflows\n/,
    );
    assert.equal(occurrences(stdout, box.state), 1);
  },
);

testHere("a failed check shows its failure, however much follows it", async (box) => {
  box.stub("codex");
  box.write(
    "log",
    `not ok 2 - sums\n  expected: 5\n${"ok 3 - handles an Error: well\n".repeat(9000)}# fail 1\n`,
  );
  const result = await box.task("codex", ["--verify", "cat log; exit 1"], 1);
  assert.equal(result.evidence, "not ok 2 - sums\n  expected: 5\n# fail 1");
}, NEEDS.posix);

testHere("wait --any returns with the first run that ends, and names the rest", async (box) => {
  box.stub("codex", async (cli) => (await cli.until("codex"), cli.succeed()));
  box.stub("claude", async (cli) => (await cli.until("claude"), cli.fail("broke", 7)));
  const ids = [];
  for (const [index, name] of ["codex", "claude", "codex"].entries()) {
    ids.push((await box.json(["--backend", name, "--task", `${index}`, "--wait", "0"], 75)).id);
  }
  const none = await box.run(["wait", "--any", ...ids, "--wait", "0"]);
  assert.deepEqual([none.code, /next: .* wait .* --any /.test(none.stdout)], [75, true]);
  const waiting = box.run(["wait", "--any"]);
  await box.json(["wait", ids[1], "--wait", "2s"], 75);
  box.signal("claude");
  const { code, stdout } = await waiting;
  assert.equal(code, 7);
  assert.match(
    stdout,
    RegExp(`^failed .* ${ids[1]}\n[^]*the rest: .* wait ${ids[0]} ${ids[2]} --any `),
  );
  assert.equal((await box.json(["wait", "--any", ...ids], 7)).id, ids[1]);
});

testHere(
  "a run answers to the start or end of its id, and the newest here to last",
  async (box) => {
    box.stub("codex");
    await box.refused(["status", "last"], /this project has no runs/);
    const [first, second] = [await box.task("codex"), await box.task("codex")];
    await box.task("codex", ["--project", box.folder("other")]);
    const found = async (run) => (await box.json(["status", run])).id;
    assert.deepEqual(
      [await found(first.id.slice(-6)), await found(first.id.slice(0, -1)), await found("last")],
      [first.id, first.id, second.id],
    );
    await box.refused(["cancel", first.id.slice(0, 2)], /fits \d.*: give more of the id/);
  },
);

testHere(
  "status fits 80 columns, with verdicts, plain titles and, under --all, projects",
  async (box) => {
    says(box, "claude", `VERDICT — **DONE**: ${"very ".repeat(30)}`);
    const titles = ["## Task\n**Fix** `sum()` in [a_b](http://x)", `- ${"日本語".repeat(30)}`];
    for (const title of titles) {
      await box.json(["--model", "Sonnet", "--task", title, "--verify", "exit 1"], 1);
    }
    await box.task("claude", ["--project", box.folder(`other ${"long ".repeat(20)}end`)]);
    const { stdout } = await box.run(["status", "--all"], { screen: { columns: 80, rows: 24 } });
    assert.ok(stdout.split("\n").every((line) => widthOf(line) <= 80), stdout);
    assert.match(
      stdout,
      /my próject\n.* {2}日本語.*…\n[^]* {2}Fix sum\(\) in a_b\n {2}check FAILED.* DONE: very[^]*\n….*long end\n/,
    );
  },
);
