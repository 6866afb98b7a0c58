import assert from "node:assert/strict";
import { findData } from "../../lib/capture/data.ts";
import { compileSchema } from "../../lib/capture/schema.ts";
import { testsOf } from "../support/module-test.ts";

const test = testsOf();
const validate = compileSchema({
  type: "object",
  properties: { n: { type: "integer" } },
  required: ["n"],
});
const block = (text) => `\`\`\`json\n${text}\n\`\`\``;

test("the value may be the whole answer, or a block in it", () => {
  const value = { n: 1, note: 'a } and "``` [' };
  const [compact, pretty] = [JSON.stringify(value), JSON.stringify(value, null, 2)];
  const answers = [
    compact,
    `\ufeff${pretty.replaceAll("\n", "\r\n")}\r\n`,
    block(pretty),
    `VERDICT — DONE\n\n${pretty}\n\nThat is all.`,
    `The result: ${compact}`,
    `I ran:\n~~~sh\nls {a,b}\n~~~\n${block(compact)}`,
    `${block('{"n": "example"}')}\n${block(compact)}`,
    `${block(compact)}\nFrom this file:\n${block('{"name": "shop"}')}\n${block(compact)}`,
    `${block(compact)}\nFrom this file:\n${block('{"name": "shop"}')}`,
  ];
  for (const answer of answers) assert.deepEqual(findData(answer, validate), { value }, answer);
});

test("no value is picked where the child's meaning is in doubt", () => {
  const doubtful = [
    [`${block('{"n": 1}')}\n${block('{"n": 2}')}`, /several different values/],
    [`${block('{"n": 1}')}\nOr rather:\n${block('{"n": "two"}')}`, /must be integer/],
    [`${block('{"n": 1}')}\nOr rather:\n${block('{"n": 2,}')}`, /not JSON/],
    ['{"items": {"n": 1}', /not JSON/],
    ['{"items": {"n": 1}}', /required property 'n'/],
  ];
  for (const [answer, fault] of doubtful) assert.match(findData(answer, validate).faults[0], fault);
  assert.equal(findData("Nothing {here}.", validate), undefined);
});

test("each draft is read by its own rules, and formats count", () => {
  const fits = (schema, value) => compileSchema(schema)(value).length === 0;
  const pair = [{ type: "string" }, { type: "integer" }];
  const $schema = "http://json-schema.org/draft-07/schema#";
  for (const schema of [{ prefixItems: pair }, { items: pair }, { $schema, items: pair }]) {
    assert.deepEqual([fits(schema, ["a", 1]), fits(schema, [1, "a"])], [true, false]);
  }
  assert.deepEqual([fits({ format: "date" }, "soon"), fits({ $async: true, type: "null" }, 1)], [
    false,
    false,
  ]);
  assert.deepEqual(findData("null", compileSchema({ type: "null" })), { value: null });
});

test("brackets in a sentence are no value", () => {
  const list = compileSchema({ type: "array" });
  for (
    const answer of ["Not done:\n[ ] read the code", "It returns: [] for no input", "[1] See a"]
  ) {
    assert.equal(findData(answer, list), undefined, answer);
  }
  assert.deepEqual(findData("Findings: `[]`.\nAll is well.", list), { value: [] });
});

test("empty fences, and any number of unclosed ones, hide no value", () => {
  for (const before of ["```\n```\n", "```json\n".repeat(200_000) + "```\n"]) {
    assert.deepEqual(findData(before + block('{"n": 1}'), validate), { value: { n: 1 } });
  }
});

test("a number is passed on exactly, or not at all", () => {
  for (const answer of ['{"n": 1234567890123456789}', '{"n": 1, "m": -1e999}']) {
    assert.match(findData(answer, validate).faults[0], /too large/);
  }
  const value = { n: 9007199254740991, id: '"1234567890123456789', share: 0.1234567890123456 };
  assert.deepEqual(findData(JSON.stringify(value), validate), { value });
});

test("a schema means what its author meant, and one that checks nothing is refused", () => {
  const faults = (schema, values) => values.map((value) => compileSchema(schema)(value).length);
  assert.deepEqual(faults({ multipleOf: 0.01 }, [19.99, 19.995]), [0, 1]);
  assert.deepEqual(faults({ pattern: String.raw`^\w+\:\d$` }, ["a:1", "a"]), [0, 1]);
  assert.deepEqual(faults({ pattern: String.raw`^\p{L}$` }, ["é", "1"]), [0, 1]);
  assert.deepEqual(faults({}, [1]), [0]);
  for (const other of [{ bugs: 1, title: "text" }, { name: "a", schema: { type: "object" } }]) {
    assert.throws(() => compileSchema(other), /any value would fit/);
  }
});

test("validation that would not end is cut off, once for all the values of an answer", () => {
  const words = compileSchema({ type: "string", pattern: "^([A-Za-z0-9]+ ?)*$" });
  const answer = block(`"${"word ".repeat(40)}end."`);
  assert.match(findData(`${answer}\n`.repeat(100), words).faults[0], /takes too long on it/);
  assert.deepEqual(findData('"two words"', words), { value: "two words" });
});
