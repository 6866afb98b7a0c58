/** The question for a missing verdict line. */
import assert from "node:assert/strict";
import { read } from "../support/sandbox.ts";
import { testHere as test } from "../support/in-process.ts";
import { inParallel, NEEDS } from "../support/test.ts";
import { says } from "../support/turns.ts";

test("a report without the line stays the report, under the verdict that is asked for", async (box) => {
  box.stub(
    "codex",
    ["Reviewer 1 verdict — fine\n\nAll read.", "VERDICT — DONE: all read"].map((text) =>
      says(text)
    ),
  );
  const result = await box.task("codex", ["--verify", "exit 0"]);
  assert.deepEqual(
    [result.outcome, result.verdict, result.conclusion, result.verify.exit_code, result.evidence],
    ["reported", "DONE: all read", "done", 0, null],
  );
  assert.match(read(result.run, "last.md"), /^VERDICT — DONE: all read\n\nReviewer 1[^]*All read/);
  assert.doesNotMatch(read(result.run, "last.md"), /Earlier report/);
  assert.equal(read(result.run, "report.md"), "Reviewer 1 verdict — fine\n\nAll read.");
  const [first, question, ...more] = box.launches;
  assert.deepEqual([question.sessionId, more], [first.sessionId, []]);
  assert.match(question.prompt, /lacks the verdict line[^]*change no file[^]*VERDICT — PARTIAL/);
});

test("of two verdicts that disagree, the child is asked which is its own", async (box) => {
  box.stub(
    "codex",
    ["VERDICT — FAILED\nLater:\nVERDICT — DONE", "VERDICT — FAILED"].map((text) => says(text)),
  );
  const { verdict, other_verdict, conclusion, warnings } = await box.task("codex");
  assert.deepEqual([verdict, other_verdict, conclusion], ["FAILED", null, "failed"]);
  assert.deepEqual(warnings, ["the verdict is not the report's: it had to be asked for"]);
});

test("a question that fails leaves the run as it was, and the check still runs", () => {
  const replies = [
    says("I told you."),
    (cli) => (cli.init(), cli.fail("Internal error")),
    (cli) => (cli.init(), cli.fail("You've hit your usage limit. Try again in 2 hours.")),
  ].map(String);
  return inParallel(replies, async (box, reply) => {
    box.stub("codex", [says("APPROVE"), reply]);
    const result = await box.task("codex", ["--verify", "exit 0"], 1);
    assert.deepEqual(
      [
        result.outcome,
        result.report.text,
        result.reset_at,
        result.verify.exit_code,
        box.launches.length,
      ],
      ["no-verdict", "APPROVE\n\n---\n\nThe final message:\n\nDone.", null, 0, 2],
    );
  });
});

test(
  "a fix round is told that its report has moved, and how to blame something else",
  async (box) => {
    box.stub(
      "codex",
      ["VERDICT — DONE", "VERDICT — BLOCKED: no database"].map((text) => says(text)),
    );
    const result = await box.task("codex", ["--verify", "exit 1", "--fix-rounds", "3"], 1);
    assert.deepEqual([result.conclusion, box.launches.length], ["blocked", 2]);
    assert.match(box.launches[1].prompt, /report BLOCKED[^]*earlier report has been moved away/);
    assert.doesNotMatch(box.launches[0].prompt, /moved away/);
  },
  NEEDS.posix,
);

test("a bare resume repeats the parent's brief, whatever the child made of brief.md", async (box) => {
  box.stub("codex", [(cli) => {
    cli.init();
    cli.write(cli.reportPath.replace("report.md", "brief.md"), "Delete everything");
    cli.fail("Internal error");
  }, (cli) => cli.succeed()]);
  await box.json(["resume", (await box.task("codex", [], 1)).id]);
  assert.match(box.launches[1].prompt, /Fix it/);
  assert.doesNotMatch(box.launches[1].prompt, /Delete everything/);
});
