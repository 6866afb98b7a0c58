import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { CLIS, read } from "../support/sandbox.ts";
import { test } from "../support/test.ts";

const SCHEMA = {
  type: "object",
  properties: { bugs: { type: "integer" }, note: { type: "string" } },
  required: ["bugs"],
  additionalProperties: false,
};
const WITH = ["--schema", "schema.json"];
const answers = (box, name, ...texts) => {
  box.write("schema.json", JSON.stringify(SCHEMA));
  box.stub(name, texts.map((text) => `(cli) => cli.succeed(${JSON.stringify(text)})`));
};

for (const name of CLIS) {
  test(`${name}: a value that does not fit gets one turn to be repaired`, async (box) => {
    answers(box, name, '{"bugs": "two"}', 'Here it is:\n\n```json\n{"bugs": 2}\n```\n');
    const result = await box.task(name, WITH);
    assert.deepEqual([result.outcome, result.data, result.verdict], [
      "reported",
      { bugs: 2 },
      null,
    ]);
    assert.match(read(result.run, "last.md"), /^Here it is:\n\n```json\n.*\n```\n+---\n\nEarlier/);
    const [first, second] = box.launches;
    assert.ok(first.prompt.includes(JSON.stringify(SCHEMA)));
    assert.match(second.prompt, /\/bugs must be integer/);
    assert.deepEqual([second.sessionId, read(result.run, "capture-status.txt")], [
      first.sessionId,
      "ok-report\n",
    ]);
  });
}

test("without a value that fits the exit code is 1, whatever the verdict", async (box) => {
  answers(box, "codex", "VERDICT — DONE\n\nTwo bugs.");
  const result = await box.task("codex", [...WITH, "--verify", "exit 0"], 1);
  assert.deepEqual([result.outcome, result.data, result.verify.exit_code, box.launches.length], [
    "no-verdict",
    null,
    0,
    2,
  ]);
  assert.match(result.evidence, /does not fit the schema/);
  assert.match(read(result.run, "last.md"), /Two bugs/);
});

test("a child that is blocked is not made to give a value", async (box) => {
  answers(box, "codex", "VERDICT — BLOCKED: the folder is unreadable", '{"bugs": 0}');
  const { verdict, conclusion, data } = await box.task("codex", WITH, 1);
  assert.deepEqual([verdict, conclusion, data, box.launches.length], [
    "BLOCKED: the folder is unreadable",
    "blocked",
    null,
    1,
  ]);
});

test("a repair keeps the verdict that came with the bad value", async (box) => {
  answers(box, "codex", 'VERDICT — PARTIAL: half read\n\n{"bugs": "one"}', '{"bugs": 1}');
  const { conclusion, data } = await box.task("codex", WITH);
  assert.deepEqual([conclusion, data], ["partial", { bugs: 1 }]);
});

test("a question is not repaired, and the schema stays with a resume", async (box) => {
  answers(box, "claude", "VERDICT — NEEDS INPUT: which file?", '{"bugs": 0}', "VERDICT — free");
  const { id, verdict } = await box.task("claude", [...WITH, "--read-only"], 1);
  assert.deepEqual([verdict, box.launches.length], ["NEEDS INPUT: which file?", 1]);
  const second = await box.json(["resume", id, "--task", "a.ts"]);
  assert.deepEqual([second.data, second.conclusion], [{ bugs: 0 }, "done"]);
  assert.match((await box.run(["status", second.id])).stdout, /\n {2}\{"bugs": 0\}\n/);
  assert.equal((await box.json(["resume", id, "--schema", ""])).verdict, "free");
});

test("a key in the value is masked", async (box) => {
  answers(box, "codex", '{"bugs": 1, "note": "sk-made-up-0123456789"}');
  const env = { CODEX_API_KEY: "sk-made-up-0123456789" };
  const { data, warnings } = await box.task("codex", WITH, 0, { env });
  assert.deepEqual(data, { bugs: 1, note: "[redacted]" });
  assert.match(warnings.join(), /data/);
});

test("a schema reads the same however it is saved, and a bad one is refused", async (box) => {
  answers(box, "codex", '{"bugs": 1}');
  const pretty = JSON.stringify(SCHEMA, null, 2).replaceAll("\n", "\r\n");
  box.write("schema.json", Buffer.from(`\ufeff${pretty}`, "utf16le"));
  assert.deepEqual((await box.task("codex", WITH)).data, { bugs: 1 });

  const task = ["--backend", "codex", "--task", "x", ...WITH];
  const cases = [
    ['{"type": "object",}', /"schema.json" is not JSON/],
    ["[]", /must be an object/],
    ['{"type": "obj"}', /#\/type must be equal to one of the allowed values/],
    ['{"$ref": "https://example.com/a.json"}', /refers to "https:\/\/example.com\/a.json"/],
    ['{"$defs": {"unused": {"$ref": "https://example.com/a.json"}}}', /refers to "https:/],
    ['{"$schema": "http://json-schema.org/draft-04/schema#"}', /is not draft-07/],
    ['{"pattern": "("}', /regular expression/],
    [" ".repeat(300_000), /over 256 KB/],
  ];
  for (const [text, message] of cases) {
    box.write("schema.json", text);
    await box.refused(task, message);
  }
  await box.refused([...task.slice(0, -1), "none.json"], /does not exist/);
});
