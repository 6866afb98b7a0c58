/** The logs are the real runners' output, most for a project whose test `adds two numbers` fails. */
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { CheckOutput } from "../../lib/check/output.ts";
import { testsOf } from "../support/module-test.ts";
import { read, ROOT } from "../support/sandbox.ts";

const test = testsOf("capture");

function failureIn(text) {
  const output = new CheckOutput((same) => same);
  const bytes = Buffer.from(text);
  for (let at = 0; at < bytes.length; at += 999) output.append(bytes.subarray(at, at + 999));
  return output.describeFailure();
}

const EXPECTED = {
  tap: /^not ok 7 - adds two numbers\n[^]*-1 !== 5/,
  node: /^✖ adds two numbers[^]*-1 !== 5/,
  jest: /^● adds two numbers\n[^]*Expected: 5\n {2}Received: -1\n.*sum\.test\.js:7/,
  vitest: /adds two numbers\n.*expected -1 to be 5[^]*sum\.test\.js:7/,
  mocha: /adds two numbers[^]*-1 !== 5/,
  pytest: /test_adds_two_numbers[^]*E +assert \(2 - 3\) == 5\n {2}test_sum\.py:8/,
  cargo: /adds_two_numbers.*src\/lib\.rs:1[^]*left: -1/,
  "cargo-build": /^error\[E0308\]: mismatched types\n {2}--> src\/lib\.rs:1/,
  go: /^--- FAIL: TestAddsTwoNumbers.*\n.*got -1, want 5/,
  "go-verbose": /^--- FAIL: TestAddsTwoNumbers.*\n.*got -1, want 5/,
  deno: /^adds two numbers => .*\n.*AssertionError.*\n {2}-1 !== 5/,
  "pytest-long-name": /E +assert \(2 - 3\) == 5/,
  "tap-diff": /^not ok 1 - adds\n[^]*\+ +b: 2\n +- +b: 3\nnot ok 2 - throws\n.*\n.*\n# fail 2$/m,
  "tap-crash": /Error: Cannot find module '\.\/nope'/,
  tsc: /TS2322.*\n.*TS2304/,
};

for (const [runner, expected] of Object.entries(EXPECTED)) {
  test(`${runner}: the failure is found, wherever it is and however it is printed`, () => {
    const log = read(ROOT, `tests/fixtures/checks/${runner}.log`);
    const noise = Array.from({ length: 3000 }, (_, line) => `built module ${line}\n`).join("");
    const forms = [
      log,
      noise + log + noise,
      log.replace(/^.+$/gm, "\x1b[31m$&\x1b[0m").replaceAll("\n", "\r\n") + noise,
      log.replace(/^/gm, "shop:test: ") + noise,
    ];
    for (const form of forms) {
      const failure = failureIn(form);
      assert.match(failure, expected);
      assert.doesNotMatch(failure, /handles.?error|unwritten|node:internal/i);
      assert.ok(failure.length < 700, failure);
    }
  });
}

test("many failures are cut short, with their totals", () => {
  const failures = Array.from({ length: 5000 }, (_, n) => `not ok ${n} - case\n  actual: ${n}\n`);
  const failure = failureIn(`${failures.join("")}# fail 5000\n`);
  assert.match(failure, /^not ok 0 - case\n[^]*\n…\n# fail 5000$/);
  assert.ok(failure.length < 1000);
});

test("an unknown tool's errors are shown, and else its last lines", () => {
  const noise = "working\n".repeat(50);
  assert.match(
    failureIn(`main.c:3:1: error: expected ';'\n${noise}`),
    /^main\.c:3:1: error.*\nworking/,
  );
  assert.match(failureIn(`${noise}2 files differ`), /^(working\n){7}2 files differ$/);
});
