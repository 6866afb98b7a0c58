import assert from "node:assert/strict";
import { next, remainingMs } from "../../lib/run/next.ts";
import { HOUR } from "../../lib/text/duration.ts";
import { check, limit, PREPARED, SAVED, stateAfter, stop, turn } from "../support/histories.ts";
import { testsOf } from "../support/module-test.ts";

const test = testsOf();
const phaseAfter = (facts, plan) => next(stateAfter(facts, plan));

test("a run goes from its task through its check to its end, saving after each", () => {
  const facts = [PREPARED, turn(), SAVED, check(0), SAVED, { is: "closed" }];
  const phases = [0, 1, 2, 3, 4, 5, 6]
    .map((count) => phaseAfter(facts.slice(0, count), { verify: "make" }).is);
  assert.deepEqual(phases, [
    "preparing",
    "turn",
    "saving",
    "checking",
    "saving",
    "closing",
    "ended",
  ]);
});

test("a turn that ended cleanly and asks nothing is checked, with or without a verdict", () => {
  for (const last of [turn("NEEDS INPUT: which?"), turn("x", { outcome: "failed" })]) {
    assert.equal(phaseAfter([PREPARED, last, SAVED], { verify: "make" }).is, "closing");
  }
  const why = "verdict";
  for (const reply of [turn("DONE", { why }), turn(null, { why }), limit(HOUR, null, { why })]) {
    const facts = [PREPARED, turn(null), SAVED, reply, SAVED];
    assert.equal(phaseAfter(facts, { verify: "make" }).is, "checking");
  }
});

test("a missing or contradicted verdict is asked for, until a question goes unanswered", () => {
  const plan = { verify: "make", fixRounds: 1 };
  const QUESTION = { is: "turn", why: "verdict" };
  for (const first of [turn(null), turn("DONE", { otherVerdict: "FAILED" })]) {
    assert.deepEqual(phaseAfter([PREPARED, first, SAVED], plan), QUESTION);
  }
  assert.equal(phaseAfter([PREPARED, turn("free text"), SAVED], plan).is, "checking");
  const afterRound = (reply) =>
    phaseAfter([
      ...[PREPARED, turn(null), SAVED, turn(reply, { why: "verdict" }), SAVED],
      ...[check(1), SAVED, turn(null, { why: "check" }), SAVED],
    ], plan);
  assert.deepEqual([afterRound("DONE"), afterRound(null)], [QUESTION, { is: "checking" }]);
});

test("a blocked child gets no fix round", () => {
  const after = (verdict) =>
    phaseAfter([PREPARED, turn(verdict), SAVED, check(1), SAVED], { verify: "make", fixRounds: 2 });
  assert.deepEqual([after("BLOCKED: no database").is, after("FAILED").is], ["closing", "turn"]);
});

test("a limit is waited out once, and only with a session", () => {
  const first = [PREPARED, limit(20 * HOUR), SAVED];
  assert.deepEqual(phaseAfter(first), { is: "waiting", until: 20 * HOUR });
  assert.deepEqual(phaseAfter([...first, { is: "waited" }]), { is: "turn", why: "limit" });
  const session = { unavailable: "gone", tokens: null };
  const stops = [
    phaseAfter([...first, { is: "waited" }, limit(30 * HOUR, null, { why: "limit" }), SAVED]),
    phaseAfter(first, { waitsForLimit: false }),
    phaseAfter([...first, stop("cancelled")]),
    phaseAfter([PREPARED, limit(null), SAVED]),
    phaseAfter([PREPARED, limit(HOUR, null, { session }), SAVED]),
    next({ ...stateAfter(first), sessionId: null }),
  ];
  assert.deepEqual(stops.map(({ is }) => is), Array(6).fill("closing"));
});

test("a setup runs where the worktree needs one, and no child follows a failed one", () => {
  const prepared = (needsSetup) => ({ is: "prepared", place: { worktree: { needsSetup } } });
  const setup = (exitCode) => ({ ...check(exitCode), is: "setup" });
  const phases = [[prepared(true)], [prepared(false)], [prepared(true), setup(0)], [
    prepared(true),
    setup(1),
  ]].map((facts) => phaseAfter(facts, { setup: "make" }).is);
  assert.deepEqual(phases, ["setup", "turn", "turn", "closing"]);
});

test("turns and checks share one time limit, and a wait uses none of it", () => {
  const facts = [limit(HOUR, null, { workedMs: 100 }), { is: "waited" }, check(1, 20)];
  const left = (timeoutMs) => remainingMs(stateAfter(facts, { timeoutMs }));
  assert.deepEqual([1000, 110, 0].map(left), [880, 1, 0]);
});
