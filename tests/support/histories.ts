/** Plans and steps for tests of the policy and the result, which need no files. */
import { firstState } from "../../lib/run/create.ts";
import { advance } from "../../lib/run/next.ts";
import { planSchema } from "../../lib/store/plan.ts";

export const PLAN = planSchema.parse({
  id: "20261231-000000-aaaaaa",
  callId: null,
  title: "Fix it",
  startedAt: 0,
  directory: "/run",
  ownsDirectory: true,
  recorded: true,
  self: ["hs"],
  project: "/project",
  backend: "codex",
  program: "/bin/codex",
  model: null,
  modelArgument: null,
  effort: null,
  price: null,
  images: [],
  readOnly: false,
  readOnlyArgs: [],
  worktree: null,
  setup: null,
  verify: null,
  fixRounds: 0,
  failedCheck: null,
  review: null,
  schema: null,
  addDirs: [],
  web: false,
  extraArgs: [],
  opensSession: false,
  timeoutMs: 0,
  idleTimeoutMs: 0,
  waitsForLimit: true,
  resumes: null,
});

export const PREPARED = { is: "prepared", place: { cwd: "/project", worktree: null } };
export const SAVED = { is: "saved", work: null };
export const CLOSED = { is: "closed", changedMeanwhile: null, report: null };

/** A turn that ended cleanly, with this verdict or without one. */
export function turn(verdict = "done", changes = {}) {
  return {
    is: "turn",
    why: "task",
    directory: "/run",
    outcome: verdict === null ? "no-verdict" : "reported",
    exitCode: verdict === null ? 1 : 0,
    cliExitCode: 0,
    evidence: null,
    verdict: verdict === null ? null : { result: verdict, source: "report" },
    messages: [],
    wasHeard: true,
    wasInterrupted: false,
    resetAt: null,
    resumeAt: null,
    usage: null,
    isWhole: true,
    denials: [],
    session: { unavailable: null, tokens: null },
    workedMs: 0,
    ...changes,
  };
}

export function limit(resumeAt, draft = null, changes = {}) {
  const facts = { outcome: "usage-limit", exitCode: 1, evidence: "limit", resetAt: resumeAt };
  return turn(draft, { ...facts, resumeAt, ...changes });
}

export function check(exitCode, workedMs = 0) {
  return { is: "check", command: "make", exitCode, failure: exitCode ? "broke" : "", workedMs };
}

export function stop(outcome, reason = outcome) {
  return { is: "stop", outcome, exitCode: outcome === "cancelled" ? 143 : 1, reason };
}

export function withFacts(state, facts) {
  const at = state.history.length;
  return advance(state, facts.map((fact) => ({ at, warnings: [], ...fact })));
}

export function stateAfter(facts, plan = {}) {
  return withFacts({ ...firstState({ ...PLAN, ...plan }), sessionId: "session" }, facts);
}

/** Its sleeps take no time. */
export function fakeClock(time = Date.parse("2026-12-31T00:00:00Z")) {
  return { now: () => time, sleep: (milliseconds) => Promise.resolve(void (time += milliseconds)) };
}
