import assert from "node:assert/strict";
import { asSeen, toResult } from "../../lib/run/to-result.ts";
import { HOUR } from "../../lib/text/duration.ts";
import {
  check,
  CLOSED,
  limit,
  PREPARED,
  SAVED,
  stateAfter,
  stop,
  turn,
} from "../support/histories.ts";
import { testsOf } from "../support/module-test.ts";

const test = testsOf();
const ended = (facts, plan) => toResult(stateAfter([PREPARED, ...facts, SAVED, CLOSED], plan));
const gist = ({ outcome, exit_code, verdict }) => [outcome, exit_code, verdict];
const WAITED = [limit(HOUR, "draft"), SAVED, { is: "waited" }];

test("the ending is the last turn's, unless a check or a stop overrules it", () => {
  assert.deepEqual(
    [
      [turn()],
      [turn(), check(2)],
      [turn(), check(null), stop("cancelled")],
      [turn(), stop("failed"), stop("cancelled")],
      [stop("lost")],
    ].map((facts) => gist(ended(facts))),
    [
      ["reported", 0, "done"],
      ["reported", 1, "done"],
      ["cancelled", 143, "done"],
      ["failed", 1, "done"],
      ["lost", 1, null],
    ],
  );
  assert.deepEqual(ended([stop("cancelled"), stop("failed", "no room")]).warnings, ["no room"]);
});

test("a draft is the verdict only beside a limit", () => {
  assert.deepEqual(
    [[turn("final")], [turn(null)], [turn(null, { outcome: "failed" })], [limit(null)], [
      stop("lost"),
    ]].map((facts) => gist(ended([...WAITED, ...facts]))),
    [
      ["reported", 0, "final"],
      ["no-verdict", 1, null],
      ["failed", 1, null],
      ["usage-limit", 1, "draft"],
      ["lost", 1, null],
    ],
  );
});

test("a waiting run shows the limit and the changes so far, and no verdict", () => {
  const work = { changed: ["a"], files: ["a"] };
  const result = toResult(stateAfter([PREPARED, limit(HOUR, "draft"), { is: "saved", work }]));
  assert.deepEqual([...gist(result), result.resume_at, result.changed_files, result.evidence], [
    "waiting",
    null,
    null,
    "1970-01-01T01:00:00Z",
    ["a"],
    "limit",
  ]);
});

test("a cost is exact only if every turn reported its own", () => {
  const usage = { scope: "run", tokens: { input: 10, cached: 0, output: 1 }, costUsd: 0.5 };
  const cost = (second) => {
    const result = ended([limit(HOUR, null, { usage }), { is: "waited" }, turn("done", second)]);
    return [result.usage.cost_usd, result.usage.cost_estimated];
  };
  assert.deepEqual(cost({ usage }), [1, false]);
  assert.deepEqual(cost({ outcome: "timeout", isWhole: false }), [0.5, true]);
});

test("an unwatched run reads as lost only if taking it over would end it so", () => {
  const seen = (facts, plan) => {
    const state = stateAfter([PREPARED, ...facts], plan);
    const record = { ...state, supervisor: { seenAt: 0 }, result: toResult(state) };
    const { outcome, unwatched } = asSeen(record, { isUnwatched: true });
    return [outcome, unwatched];
  };
  assert.deepEqual(seen([]), ["lost", false]);
  assert.deepEqual(seen([turn()], { verify: "make" }), ["lost", false]);
  assert.deepEqual(seen([turn()]), ["running", true]);
  assert.deepEqual(seen([limit(HOUR), SAVED]), ["waiting", true]);
});
