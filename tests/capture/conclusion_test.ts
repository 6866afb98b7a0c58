import assert from "node:assert/strict";
import { concludedBy, conclusionOf } from "../../lib/capture/conclusion.ts";
import { testsOf } from "../support/module-test.ts";

const test = testsOf();

const VERDICTS = {
  "done": [
    "DONE: fixed 2 failing tests",
    "done",
    "DONE: it accepted empty input but now fails with a clear error",
    "✅ Fixed the total",
    "PASS",
    "PASS, 0 failed",
    "**DONE** — not much to do",
  ],
  "partial": ["PARTIAL: two of three", "Partially done"],
  "failed": ["FAILED: no luck", "FAIL", "not done"],
  "blocked": ["BLOCKED: no database"],
  "needs-input": ["NEEDS INPUT: which?", "❓ `needs_input`"],
  "approve": [
    "APPROVE",
    "Approved with nits",
    "LGTM!",
    "APPROVE (only minor nits)",
    "[x] APPROVED",
    "APPROVE: not a thing to change",
  ],
  "request-changes": ["REQUEST CHANGES: a race", "CHANGES_REQUESTED", "revise", "Not approved"],
};

/** Free text, and successes that their own words put in doubt. */
const UNDECIDED = [
  "2 bugs in a.ts",
  "passwords are stored in plain text",
  "DONE, but the build fails",
  "Looks good overall. However, the bypass must be fixed.",
  "APPROVE WITH CHANGES",
  "APPROVE: only if the injection is fixed first",
  "Approved: No",
  "APPROVE (with required changes)",
  "~~APPROVE~~ REQUEST CHANGES",
  "НЕ APPROVE",
  "Complete rewrite needed",
  "Fixed-size buffer overflows in parse()",
  "OK to merge: no",
  "PASS: false",
  "❌ Pass rate 40%",
  "Approve once the test is added",
  "APPROVE / REQUEST CHANGES",
  "Fixed 2 of 5",
  "PASS with 2 failures",
  "done?",
];

test("the prompt's words and their plain synonyms conclude, and nothing else does", () => {
  for (const [conclusion, verdicts] of Object.entries(VERDICTS)) {
    for (const verdict of verdicts) assert.equal(conclusionOf(verdict), conclusion, verdict);
  }
  for (const verdict of UNDECIDED) assert.equal(conclusionOf(verdict), null, verdict);
  assert.equal(conclusionOf("PASS", true), "approve");
});

test("a value stands for done, and a contradicted success for nothing", () => {
  assert.deepEqual([
    concludedBy({ verdict: null, hasData: true }),
    concludedBy({ verdict: "BLOCKED", hasData: true }),
    concludedBy({ verdict: "DONE", otherVerdict: "FAILED", hasData: false }),
    concludedBy({ verdict: "FAILED", otherVerdict: "DONE", hasData: false }),
    concludedBy({ verdict: "DONE: two blockers found", hasData: false }, true),
  ], ["done", "blocked", null, "failed", null]);
});
