import assert from "node:assert/strict";
import * as fc from "fast-check";
import { findVerdict } from "../../lib/capture/verdict.ts";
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
];

const DECOYS = [
  "Some preamble.",
  "",
  "VERDICTS are below",
  "VERDICT_FILE=x",
  "verdict.md was updated",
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
        const [first, ...rest] = verdict.text.split("\n");
        assert.deepEqual([/^VERDICT[ :]/.test(first), first.endsWith(said), rest], [true, true, [
          "",
          "Body.",
        ]]);
        assert.deepEqual(findVerdict(verdict.text), verdict);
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
      (lines, ...how) => findVerdict(saved(lines, ...how)) === undefined,
    ),
    SEEDED,
  );
  assert.equal(findVerdict("VERDICT:\n\n"), undefined);
});

test("the first plain verdict wins, over a quoted one and over later ones", () => {
  assert.equal(findVerdict("> VERDICT — quoted\nVERDICT — mine\nVERDICT — later").result, "mine");
  assert.equal(findVerdict("## Verdict\nVERDICT — mine").result, "mine");
});
