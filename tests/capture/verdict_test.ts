import assert from "node:assert/strict";
import * as fc from "fast-check";
import { agree } from "../../lib/capture/stance.ts";
import { findVerdict, needsInput } from "../../lib/capture/verdict.ts";
import { SEEDED, testsOf } from "../support/module-test.ts";

const test = testsOf("capture");

const SPELLINGS = [
  "VERDICT — @",
  "VERDICT: @",
  "VERDICT - @",
  "VERDICT @",
  "Verdict: @",
  "  VERDICT — @",
  "**VERDICT — @**",
  "**VERDICT** — @",
  "**Verdict:** @",
  "VERDICT: **@**",
  "__Verdict__: @",
  "`VERDICT — @`",
  "# VERDICT — @",
  "## **Verdict**: @ ##",
  "### ✅ Final verdict: @",
  "VERDICT\n@",
  "## Verdict\n\n**@**",
  "Verdict\n=======\n@",
  "**VERDICT:**\n- @",
  "\x1b[32mVERDICT — @\x1b[0m",
  "> VERDICT — @",
  "1. **Verdict:** @",
  "My verdict: @",
  "**Verdict (after the tests):** @",
  "VERDICT (FINAL): @",
  "**VEREDICTO** — @",
  "ВЕРДИКТ — @",
  "结论：@",
];

const DECOYS = [
  "Some preamble.",
  "",
  "VERDICTS are below",
  "VERDICT_FILE=x",
  "verdict.md was updated",
  "verdict = judge(run)",
  'verdict: "pass",',
  "VERDICT — <result>",
  "VERDICT — REQUEST CHANGES: <the main reason>",
  "| Verdict | Count |",
  "## 结论\n好",
  "Verdict pending further tests",
  "Verdict's wording: fine",
  "The VERDICT — comes later",
  "```\nVERDICT — in a fence\n```",
  "~~~md\n```\nVERDICT — in a fence\n~~~",
  "````\n```\nVERDICT — in a fence\n```\n````",
  "- ```\n  VERDICT — in a fence\n  ```",
];

const preamble = fc.array(fc.constantFrom(...DECOYS), { maxLength: 5 });
const saved = (lines, bom, ending) => bom + lines.join("\n").replaceAll("\n", ending);
const form = [fc.constantFrom("", "\ufeff"), fc.constantFrom("\n", "\r\n")];

test("every spelling gives the same verdict, after any preamble, however it is saved", async () => {
  const result = fc.constantFrom("PASS", "2 bugs in a_b.ts", "NEEDS INPUT: which?", "完了");
  await fc.assert(
    fc.property(
      preamble,
      fc.constantFrom(...SPELLINGS),
      result,
      ...form,
      (before, spelling, said, ...how) => {
        const verdict = findVerdict(
          saved([...before, spelling.replace("@", said), "", "Body."], ...how),
        );
        assert.equal(verdict.result, said);
        const [first] = verdict.text.split("\n");
        assert.ok(/^VERDICT[ :]/.test(first) && first.endsWith(said), first);
        assert.ok(verdict.text.endsWith("\n\nBody."));
        assert.ok(verdict.text.includes(before.join("\n").trim()));
        assert.equal(findVerdict(verdict.text).result, said);
      },
    ),
    { ...SEEDED, numRuns: 2000 },
  );
});

test("fenced lines and longer words are no verdict", async () => {
  await fc.assert(
    fc.property(
      preamble,
      ...form,
      (lines, ...how) => findVerdict(saved([...lines, "End."], ...how)) === undefined,
    ),
    SEEDED,
  );
  assert.equal(findVerdict("VERDICT:\n\n"), undefined);
});

test("a report that ends with its verdict is kept whole", () => {
  const report = "## Findings\n\n1. A race.\n\n## Verdict\n\nREQUEST CHANGES\n";
  assert.equal(findVerdict(report).text, `VERDICT — REQUEST CHANGES\n\n${report}`);
  assert.equal(findVerdict("**VERDICT** — ok\nWhy.").text, "VERDICT — ok\nWhy.");
});

/** A report, its conclusion, and another that is shown beside it. */
const CONCLUSIONS = [
  [
    "Verdict: approve, at first sight.\nA race.\nFinal verdict: reject",
    "reject",
    "approve, at first sight.",
  ],
  [
    "VERDICT — approve, at first sight.\nA race.\nVerdict: reject",
    "approve, at first sight.",
    "reject",
  ],
  ["Verdict: approve\nThen I ran it.\nVerdict: reject", "reject", "approve"],
  ["VERDICT — PASS\nThen I ran it.\nVERDICT — FAIL", "FAIL", "PASS"],
  ["VERDICT — DONE\nAll well.\n## Verdict\nFixed.", "DONE"],
  ["Overall verdict: reject\n\nStyle\nVerdict: fine", "reject", "fine"],
  ["    VERDICT — PASS\n\nVERDICT — FAIL", "FAIL"],
  ["  VERDICT — PASS\n\nVERDICT — FAIL", "FAIL"],
  ["VERDICT — FAIL\nThe old report said:\nVERDICT — PASS", "FAIL"],
  ["VERDICT — FAIL\n> Final verdict: PASS", "FAIL"],
  ["The other reviewer wrote:\n\n> VERDICT — PASS\n\nI could not check that.", undefined],
  ["It holds this:\n\n    VERDICT — PASS\n", undefined],
  ["## Verdict\nVERDICT — mine", "mine"],
  ["VERDICT — reject\n### 1. Race\nVERDICT — real\n### 2. Leak\nVERDICT — false alarm", "reject"],
  ["**Finding 1**\nVerdict: real\n**Finding 2**\nVerdict: false\n\nVerdict: reject", "reject"],
  ["### 1. Race\nVerdict: real\n### 2. Leak\nVerdict: false alarm", undefined],
  ["VERDICT — reject\n### 1. Race\nVerdict: confirmed", "reject"],
  ["VERDICT — approve\n### 1. Race\nIt is real.\n\nVERDICT — reject", "approve", "reject"],
  [
    "Verdict: approve at first glance\n### 1. Race\nIt is real.\n\nVerdict: reject",
    "approve at first glance",
    "reject",
  ],
  ["## 1. Scope\nAll.\n## 2. Verdict\nreject", "reject"],
  ["- Verdict: real\n- Verdict: false alarm", undefined],
  ["```\nVERDICT — fenced\nWhy.\n```\n", "fenced"],
  ["```markdown\nVERDICT — fenced\n```js\nx\n```\n```", "fenced"],
  ["```markdown\nVERDICT — fenced\n```\nx\n```\n```", "fenced"],
  ["```\nVERDICT — PASS\n```\nVERDICT — FAIL\n```\nlog\n```", "FAIL"],
  ["    VERDICT — indented throughout\n\n    Why.", "indented throughout"],
  [
    "VERDICT — reject\n1. **Race**\nVERDICT — real\n2. **Leak**\nVERDICT — false alarm",
    "reject",
    "false alarm",
  ],
  ["VERDICT — reject\n### Cache\nVERDICT — FAIL\n### Logging\nVERDICT — PASS", "FAIL", "PASS"],
  ["VERDICT — reject\n### Logging\nVERDICT — PASS", "reject", "PASS"],
  ["VERDICT — PASS\n### Tests\nI ran them.\nVERDICT — FAIL", "FAIL", "PASS"],
  ["VERDICT — FAIL\n## Update\nI fixed it.\nVERDICT — PASS", "FAIL", "PASS"],
  ["VERDICT — BLOCKED\nYou asked me to end with\n\nVERDICT — DONE\n\nbut I cannot.", "BLOCKED"],
  ["## Previous verdict\nVERDICT — APPROVE\n## Now\nVerdict: reject", "reject"],
  ["VERDICT — FAIL\n<details>\n<summary>Old run</summary>\n\nVERDICT — PASS\n</details>", "FAIL"],
  ["Here is the output of my review:\nVERDICT — ok\n### Style\nVerdict: plain", "ok", "plain"],
  ["I checked the earlier findings:\nVERDICT — ok\n- Verdict: fixed\n- Verdict: no bug", "ok"],
  ["VERDICT — reject\n`VERDICT — APPROVE` would need a lock.", "reject"],
  ["VERDICT — FAIL\nVERDICT lines are parsed in a.ts.\n## VERDICT DETAILS\nVERDICT = PASS", "FAIL"],
  ["VERDICT — DONE\n结论：测试通过", "DONE"],
  ["VERDICT — FAIL\nFinal verdict: see above", "FAIL"],
  ["VERDICT — DONE: a provisional cache\nVerdict: ok", "DONE: a provisional cache"],
  ["| Field | Value |\n|---|---|\n| **Verdict** | APPROVE |", "APPROVE"],
  ["## Verdict\n\n| Claim | Result |\n|---|---|\n| a | true |", undefined],
  ["## Verdict\n\n[ ] APPROVED\n[x] REVISE", undefined],
  ["## Verdict\n- [ ] APPROVE\n- [x] REQUEST CHANGES", undefined],
  ["VERDICT — APPROVE\n\n## Round 1\nVERDICT — REQUEST CHANGES: a race", "APPROVE"],
  ["Verdict: approve\nLast round I concluded:\nFinal verdict: reject", "approve"],
  ["VERDICT — APPROVE\n### 1. Injection\nVerdict: needs changes", "APPROVE", "needs changes"],
  ["REVISE\n\nMy earlier verdict was:\nVERDICT — APPROVE", undefined],
  ["VERDICT — APPROVE\nThen I read on.\n- Verdict: reject", "APPROVE", "reject"],
  ["I cannot write, so here is my report:\n```markdown\nVERDICT — DONE\n```", "DONE"],
];

test("the verdict is no quotation or single finding, and one that disagrees is found too", () => {
  const found = CONCLUSIONS.map(([report]) => [report, findVerdict(report)]);
  assert.deepEqual(
    found.map(([report, verdict]) => [report, verdict?.result, verdict?.rival]),
    CONCLUSIONS.map(([report, result, rival]) => [report, result, rival]),
  );
});

test("a success that is denied or taken back does not agree with one", () => {
  const others = ["cannot approve", "Don't approve", "unable to complete", "no tests pass"];
  for (const other of [...others, "DONE, but the build fails", "3 passed, 2 failed"]) {
    assert.equal(agree("DONE", other), false, other);
  }
  for (const same of ["DONE: fixed 2 failing tests", "12 passed, 0 failed"]) {
    assert.equal(agree("DONE", same), true, same);
  }
});

test("a question is one behind an emoji or emphasis too", () => {
  for (const result of ["❓ NEEDS INPUT: a?", "`NEEDS INPUT`: a?", "_NEEDS INPUT_: a?"]) {
    assert.ok(needsInput(findVerdict(`VERDICT — ${result}`).result), result);
  }
  assert.ok(!needsInput("DONE: the form needs input"));
});
