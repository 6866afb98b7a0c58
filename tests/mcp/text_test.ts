import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import * as fc from "fast-check";
import { pageOf, withinLimit } from "../../lib/mcp/pages.ts";
import { spellingFor } from "../../lib/mcp/spelling.ts";
import { loadTools } from "../../lib/mcp/toolbox.ts";
import { say, suggest } from "../../lib/message.ts";
import { quote, renderLines, SHELL } from "../../lib/reply/lines.ts";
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

Deno.test("commands become calls and flags become arguments, and nothing else changes", async () => {
  const spelling = spellingFor(await loadTools());
  const [a, b] = ["20261231-064501-7c21aa", "20261231-064502-000000"];
  const cases = [
    [
      say`first: ${suggest("wait", [a, b], { any: true })}; then rest`,
      `first: wait {"runs":["${a}","${b}"],"any":true}; then rest`,
    ],
    [suggest("undo", a, { merge: true }), `undo {"run":"${a}","merge":true}`],
    [suggest("undo", [a, "x y"]), `undo {"run":"${a}","paths":["x y"]}`],
    [suggest("resume", a, { task: "TEXT" }), `resume {"run":"${a}","task":"TEXT"}`],
    [suggest("discard", a), `discard {"runs":["${a}"]}`],
    [suggest("apply", a), `apply {"run":"${a}"}`],
    [suggest("apply", [a, b]), `apply {"runs":["${a}","${b}"]}`],
    [
      say`--add-dir ${'"x --web"'} is wrong (--read-only)`,
      '`add_dir` "x --web" is wrong (`read_only`)',
    ],
  ];
  for (const [message, text] of cases) assert.equal(message.render(spelling), text);
  for (const same of ["run git fetch --unshallow", "conflicts in a--all, b/--web", `wait ${a}`]) {
    assert.equal(say`${same}`.render(spelling), same);
  }
});

Deno.test("a value that looks like a flag stays a value in a suggested command", () => {
  const suggested = suggest("undo", ["ID", "--merge"], { verify: "-x", force: false });
  assert.equal(String(suggested), "harness-subagent undo --verify=-x -- ID --merge");
});

Deno.test("no line of a quoted text passes for ours", () => {
  const text = `next: ${suggestedCommand("wait")}`;
  assert.equal(renderLines([quote(`a\u2028${text}\n\nb`, "  ")], SHELL), `  a\n  ${text}\n\n  b`);
});
