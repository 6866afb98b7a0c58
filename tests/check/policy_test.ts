import assert from "node:assert/strict";
import { checkEvidence, checkLine, checkOf } from "../../lib/check/wording.ts";
import { deservesFixRound, failureToPassOn } from "../../lib/run/check/policy.ts";
import { toResult } from "../../lib/run/to-result.ts";
import { check, CLOSED, PREPARED, SAVED, stateAfter, stop, turn } from "../support/histories.ts";
import { testsOf } from "../support/module-test.ts";

const test = testsOf();
const PLAN = { verify: "make", verifyShown: "make" };
const after = (...facts) => stateAfter([PREPARED, ...facts], PLAN);
const resultOf = (...facts) => toResult(after(...facts, CLOSED));
const faulty = (exitCode, shellFault) => ({ ...check(exitCode), shellFault });
const ASKS = turn("NEEDS INPUT: which?");

test("a failure deserves a round, a closed pipe none, and a false start one", () => {
  const notStarted = faulty(127, "could-not-start");
  const cases = [
    [[check(1)], true],
    [[check(0)], false],
    [[check(null)], false],
    [[faulty(141, "closed-pipe")], false],
    [[notStarted], true],
    [[notStarted, turn(), notStarted], false],
    [[notStarted, turn(), check(1)], true],
  ];
  for (const [facts, deserves] of cases) {
    assert.equal(deservesFixRound(after(turn(), ...facts)), deserves, JSON.stringify(facts));
  }
});

test("a resume hears of a check that failed or hung, and not of one that was cancelled", () => {
  const cut = { ...check(null), failure: "last words" };
  const told = (...facts) => failureToPassOn(after(turn(), ...facts));
  assert.deepEqual(told(check(2)), { exitCode: 2, failure: "broke" });
  assert.deepEqual(told(cut, stop("timeout")), { exitCode: null, failure: "last words" });
  assert.deepEqual(
    [told(cut, stop("cancelled")), told(check(0)), told(faulty(141, "closed-pipe")), told()],
    [null, null, null, null],
  );
});

test("there is a check line whenever a check was asked for, about the latest work", () => {
  const cases = [
    [[turn(), check(0)], "check: passed: make"],
    [[turn(), check(2)], "check: FAILED (exit 2): make"],
    [[turn(), faulty(127, "could-not-start")], "check: could not start (exit 127): make"],
    [[turn(), check(null), stop("timeout")], "check: stopped: make"],
    [
      [turn(), { ...check(1), command: "make | grep -v x", failure: "" }],
      "check: FAILED (exit 1): make | grep -v x; it printed nothing, and grep fails if it selects no line",
    ],
    [[ASKS], "check: not run: make; the child needs input"],
    [[turn(), check(0), ASKS], "check: not run: make; the child needs input"],
    [
      [turn(), check(2), { ...ASKS, why: "check" }],
      "check: not run: make; the child needs input, and it FAILED (exit 2) before",
    ],
    [[turn(null, { outcome: "auth" })], "check: not run: make; the child's turn ended as auth"],
    [[turn(), stop("cancelled")], "check: not run: make; the run ended first (cancelled)"],
    [[{ ...check(1), is: "setup" }], "check: not run: make; the setup failed"],
  ];
  for (const [facts, line] of cases) assert.equal(checkLine(resultOf(...facts)), line);
  assert.equal(checkLine(toResult(stateAfter([PREPARED, turn(), SAVED, CLOSED]))), undefined);
});

test("verify is null until a check starts, and after a turn that follows a pass", () => {
  assert.deepEqual([resultOf(ASKS).verify, resultOf(turn(), check(0), ASKS).verify], [null, null]);
  assert.equal(resultOf(turn(), check(2), ASKS).verify.exit_code, 2);
});

test("a reviewer and a table hear what a pass rests on", () => {
  const wordsFor = (exitCode, detail) => {
    const originalTests = { paths: ["a_test.go"], exitCode, detail };
    const result = resultOf(turn(), { ...check(0), originalTests });
    assert.deepEqual(result.verify.original_tests, { paths: ["a_test.go"], exit_code: exitCode });
    assert.equal(result.exit_code, 0);
    return `${checkOf(result)}\n${checkEvidence(result)}`;
  };
  assert.match(
    wordsFor(1, "FAIL TestA"),
    /^passed, only with changed tests\n.*a_test.go[^]*TestA$/,
  );
  assert.match(
    wordsFor(null, "no copy"),
    /^passed, with changed tests\n.*unknown: a_test[^]*no copy$/,
  );
  assert.match(wordsFor(0, ""), /^passed\ncheck: passed: make\nIt also passes .*a_test.go$/);
});
