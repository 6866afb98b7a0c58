import assert from "node:assert/strict";
import { tally } from "../run/report.ts";

const report = (...cases) =>
  `<testsuite name="./tests/a_test.ts">${
    cases.map(([name, inside = ""]) => `<testcase name="${name}" time="1">${inside}</testcase>`)
  }</testsuite>`;
const failures = (xml, more) => tally(xml, { succeeded: true, ...more }).failures;

Deno.test("a suite fails if a test fails, its process fails, or nothing ran", () => {
  assert.deepEqual(failures(report(["a"])), []);
  assert.deepEqual(failures(report(["a"], ["b", "<failure/>"])), ["b"]);
  assert.deepEqual(failures(report(["a"]), { succeeded: false }), ["the tests' process failed"]);
  assert.deepEqual(failures(""), ["no test ran"]);
});

Deno.test("in CI, a skip without a listed reason is a failure", () => {
  const names = ["b (skipped: needs Windows)", "c (skipped: needs git)", "d"];
  const xml = report(["a"], ...names.map((name) => [name, "<skipped/>"]));
  assert.equal(failures(xml).length, 0);
  assert.deepEqual(
    failures(xml, { skips: ["needs Windows"] }).map((each) => each.split("reason: ")[1]),
    names.slice(1),
  );
});
