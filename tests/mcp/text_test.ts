import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import * as fc from "fast-check";
import { pageOf, withinLimit } from "../../lib/mcp/pages.ts";
import { TOOLS } from "../../lib/mcp/toolbox.ts";
import { rewordingFor } from "../../lib/mcp/wording.ts";
import { withProgramOnce } from "../../lib/reply/advice.ts";
import { suggestedCommand } from "../../lib/system/self.ts";

const pieces = fc.array(
  fc.tuple(fc.constantFrom("a", "é", "日", "😀", "\n", "line\r\n"), fc.nat(9000))
    .map(([text, count]) => text.repeat(count)),
  { maxLength: 6 },
);
const fits = (text) => Buffer.byteLength(text) < 20_000 && !text.includes("\ufffd");

Deno.test("pages fit, break no character, and add up to the whole", () =>
  fc.assert(
    fc.asyncProperty(pieces, async (texts) => {
      const count = Number(/^page 1 of (\d+)/.exec(await pageOf(texts))?.[1] ?? 1);
      const pages = await Promise.all(
        Array.from({ length: count }, (_, n) => pageOf(texts, n + 1)),
      );
      assert.ok(pages.every(fits) && fits(withinLimit(texts.join(""))));
      assert.equal(pages.map((page) => page.replace(/^page .*\n/, "")).join(""), texts.join(""));
    }),
    { seed: 1, numRuns: 50 },
  ));

Deno.test("commands become calls and flags become arguments, and nothing else changes", () => {
  const reword = rewordingFor(TOOLS);
  const [a, b] = ["20261231-064501-7c21aa", "20261231-064502-000000"];
  const changed = {
    [`first: ${suggestedCommand("wait", "--any", a, b, "--wait", "8m")}; then rest`]:
      `first: wait {"runs":["${a}","${b}"],"any":true}; then rest`,
    [suggestedCommand("undo", a, "--merge")]: `undo {"run":"${a}","merge":true}`,
    [`${suggestedCommand("resume", a)} --task TEXT`]: `resume {"run":"${a}","task":"TEXT"}`,
    [suggestedCommand("discard", "RUN")]: `discard {"runs":["RUN"]}`,
    '--add-dir "x --web" is wrong (--read-only)': '`add_dir` "x --web" is wrong (`read_only`)',
  };
  for (const [before, after] of Object.entries(changed)) assert.equal(reword(before), after);
  for (const same of ["run git fetch --unshallow", "conflicts in a--all, b/--web", `wait ${a}`]) {
    assert.equal(reword(same), same);
  }
});

Deno.test("a long program name is not shortened inside a report", () => {
  const text = `  ${suggestedCommand("wait")}\nnext: ${suggestedCommand("wait")}`;
  assert.equal(withProgramOnce(text), text);
});
