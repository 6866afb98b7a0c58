/** Random stories of a run, for the property tests of its policy. */
import assert from "node:assert/strict";
import * as fc from "fast-check";
import { undeliveredMessages } from "../../lib/run/messages.ts";
import { dueReviewers, presentSnapshot } from "../../lib/run/review/policy.ts";
import { totalUsage } from "../../lib/run/review/result.ts";
import { workSchema } from "../../lib/work/index.ts";
import { check, limit, PLAN, stop, turn } from "./histories.ts";

const TURNS = {
  done: () => [turn("DONE")],
  blocked: () => [turn("BLOCKED")],
  asks: () => [turn("NEEDS INPUT: which?")],
  silent: () => [turn(null)],
  torn: () => [turn("DONE", { otherVerdict: "FAILED" })],
  failed: () => [turn("early", { outcome: "failed", exitCode: 1 })],
  late: () => [turn("early", { outcome: "timeout", exitCode: 1 }), stop("timeout")],
  limit: (now) => [limit(now + 5000)],
  draft: (now) => [limit(now + 5000, "draft")],
  cap: () => [limit(null, "draft")],
};
const LIKELY_TURNS = [...Array(10).fill("done"), "silent", "silent", "draft", "limit"];
const REVIEWS = [
  ...Array(4).fill(["approve", "request-changes"]).flat(),
  "blocked",
  "error",
  "limit",
];

/** Each list is read round and round, so that it is the policy that has to end the run. */
const script = (choices) => fc.array(fc.constantFrom(...choices), { minLength: 6 });

export const stories = fc.record({
  plan: fc.record({
    verify: fc.constantFrom(null, "make"),
    waitsForLimit: fc.constantFrom(true, true, false),
    fixRounds: fc.integer({ min: 0, max: 3 }),
    schema: fc.constantFrom(null, null, null, "{}"),
    reviewers: fc.constantFrom([], [], [PLAN], [PLAN, PLAN]),
  }),
  turns: script([...Object.keys(TURNS), ...LIKELY_TURNS]),
  edits: script([true, true, false]),
  /** After which turns the parent sends a message. */
  messages: fc.uniqueArray(fc.integer({ min: 1, max: 6 }), { maxLength: 2 }),
  checks: script([0, 0, 1]),
  reviews: script(REVIEWS),
});

/** Plays a story's turns, checks and reviews, and counts what was launched. */
export class Actor {
  launched = { turns: 0, checks: 0, reviews: 0 };
  version = 0;

  constructor(story, directory = PLAN.directory) {
    Object.assign(this, { story, directory });
  }

  #next(kind) {
    return this.story[kind][this.launched[kind]++ % this.story[kind].length];
  }

  /** `undefined` for the phases that launch nothing. */
  factsFor(state, now) {
    const { phase } = state;
    if (phase.is === "checking") return [check(this.#next("checks"))];
    if (phase.is === "turn") return this.#turn(state, now);
    if (phase.is !== "reviewing") return undefined;
    const reviews = dueReviewers(state).map((reviewer) => {
      const said = this.#next("reviews");
      const outcome = { error: "failed", limit: "usage-limit" }[said] ?? "reported";
      const resumeAt = said === "limit" ? now + 5000 : null;
      return {
        ...{ reviewer, id: `r${this.launched.reviews}`, outcome, excerpt: said, resumeAt },
        ...{ snapshot: presentSnapshot(state), resetAt: resumeAt, usage: totalUsage([]) },
        conclusion: outcome === "reported" ? said : null,
      };
    });
    return [{ is: "reviewed", reviews, workedMs: 0 }];
  }

  #turn(state, now) {
    const { story: { plan, edits, messages }, directory } = this;
    const kind = this.#next("turns");
    const { turns } = this.launched;
    const { why } = state.phase;
    const [judged, ...more] = TURNS[kind](now);
    const data = { done: { data: 1 }, silent: { schemaFaults: ["no JSON"] } }[kind];
    const sent = why === "verdict" ? [] : undeliveredMessages(state).map(({ name }) => name);
    if (edits[turns % edits.length]) this.version++;
    return [
      { ...judged, ...(plan.schema && data), why, directory, messages: sent },
      ...more,
      // Only a review needs to know the files; otherwise the real phase saves them.
      ...(plan.reviewers.length > 0 ? [{ is: "saved", work: workAt(this.version) }] : []),
      ...(messages.includes(turns)
        ? [{ is: "told", messages: [{ name: `m${turns}`, text: "x" }] }]
        : []),
    ];
  }
}

function workAt(version) {
  const none = { changed: [], files: [], ignored: [], commits: [], thrownAway: [], notKept: [] };
  const size = { linesAdded: 0, linesRemoved: 0, unapplied: false };
  return workSchema.parse({ ...none, ...size, fingerprint: `v${version}` });
}

/** What holds for every ended run. Returns words for what happened, to show that the stories vary. */
export function checkEnding({ plan, history }, result, actor) {
  const steps = (kind) => history.filter(({ is }) => is === kind);
  const turns = steps("turn");
  const turnsFor = (reason) => turns.filter(({ why }) => why === reason).length;
  const reviews = steps("reviewed").flatMap(({ reviews }) => reviews);
  assert.equal(steps("closed").length, 1);
  assert.deepEqual(actor.launched, {
    turns: turns.length,
    checks: steps("check").length,
    reviews: reviews.length,
  });

  const reports = turns.length - turnsFor("verdict");
  assert.ok(turnsFor("task") <= 1 && turnsFor("schema") <= 1);
  assert.ok(turnsFor("limit") <= Number(plan.waitsForLimit));
  assert.ok(steps("waited").length <= (plan.waitsForLimit ? 1 + plan.reviewers.length : 0));
  assert.ok(turnsFor("check") + turnsFor("review") <= plan.fixRounds);
  assert.ok(turnsFor("message") <= steps("told").length);
  assert.ok(steps("check").length <= reports);
  assert.ok(reviews.length <= (reports + 1) * plan.reviewers.length);
  const questions = turns.filter(({ why }) => why === "verdict");
  assert.ok(questions.slice(0, -1).every(({ verdict }) => verdict));
  assert.ok(!turns.some(({ why }, at) => why === "verdict" && turns[at - 1].why === "verdict"));

  if (result.exit_code === 0 && result.conclusion !== "needs-input") {
    assert.equal(result.outcome, "reported");
    assert.ok(turns.slice(-2).some(({ verdict }) => verdict?.result === result.verdict));
    const lastProcess = history.findLast(({ is }) => is === "turn" || is === "check");
    if (plan.verify) assert.deepEqual([lastProcess.is, lastProcess.exitCode], ["check", 0]);
    for (const reviewer of plan.reviewers.keys()) {
      const { conclusion, snapshot } = reviews.findLast((each) => each.reviewer === reviewer);
      assert.deepEqual([conclusion, snapshot], ["approve", `v${actor.version}`]);
    }
  }
  return [
    `${result.outcome} ${result.exit_code} ${steps("waited").length}`,
    ...turns.map(({ why }) => `${why} ${result.exit_code}`),
  ];
}
