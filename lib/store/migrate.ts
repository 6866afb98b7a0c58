/** Reads a record of any released format as one of the present format. Nothing here writes. */
import { join, relative } from "node:path";
import * as z from "zod/mini";
import { concludedBy } from "../capture/conclusion.ts";
import { isUnfinished, resultSchema, type RunResult } from "../capture/result.ts";
import { EXIT } from "../errors.ts";
import { spokenSelf } from "../system/self.ts";
import { gitRootAbove } from "../work/index.ts";
import { planSchema, tokensSchema } from "./plan.ts";
import { RECORD_FORMAT, recordSchema, type RunRecord } from "./record.ts";
import type { Fact } from "./steps.ts";
import { launchSchema, type SessionState } from "./turn-step.ts";

/** What format 1's plan lacks. */
const LATER_PLAN_FIELDS = {
  callId: null,
  readOnlyArgs: [],
  setup: null,
  fixRounds: 0,
  failedCheck: null,
  review: null,
  schema: null,
  addDirs: [],
  web: false,
  extraArgs: [],
  opensSession: false,
};

const format1Schema = z.object({
  plan: z.looseObject({ project: z.string(), background: z.boolean() }),
  stored: z.boolean(),
  supervisor: z.omit(recordSchema.shape.supervisor, { term: true, detached: true }),
  tree: recordSchema.shape.tree,
  /** The launch, and a second one after a limit. */
  attempts: z.array(launchSchema),
  sessionUnavailable: z.nullable(z.string()),
  sessionTokens: z.nullable(tokensSchema),
  result: resultSchema,
});
type Format1 = z.infer<typeof format1Schema>;

/** Format 3 only adds to format 2, and each new field has a default. */
const format2Schema = z.extend(recordSchema, { format: z.literal(2) });

export function migrate(stored: unknown): RunRecord | "later" | "damaged" {
  const format = z.object({ format: z.number() }).safeParse(stored).data?.format ?? 0;
  if (format > RECORD_FORMAT) return "later";
  if (format === RECORD_FORMAT) return recordSchema.safeParse(stored).data ?? "damaged";
  const old = format === 1 && format1Schema.safeParse(stored).data;
  const record = old ? fromFormat1(old) : format2Schema.safeParse(stored).data;
  if (!record) return "damaged";
  const history = record.history.map((step) =>
    step.is === "imported" ? { ...step, result: withConclusion(step.result) } : step
  );
  return {
    ...record,
    format: RECORD_FORMAT,
    plan: { ...record.plan, follows: record.plan.resumes?.runId ?? null },
    history,
    result: withConclusion(record.result),
  };
}

function withConclusion(result: RunResult): RunResult {
  const { verdict, other_verdict: otherVerdict, data } = result;
  return { ...result, conclusion: concludedBy({ verdict, otherVerdict, hasData: data !== null }) };
}

function fromFormat1(old: Format1): RunRecord | undefined {
  const { result, supervisor } = old;
  const plan = planSchema.safeParse({
    ...LATER_PLAN_FIELDS,
    ...old.plan,
    title: result.title,
    startedAt: Date.parse(result.started_at),
    recorded: old.stored,
    self: spokenSelf(),
  }).data;
  if (!plan) return undefined;
  const { facts, phase, launch } = progressOf(old);
  return {
    format: RECORD_FORMAT,
    plan,
    phase,
    history: facts.map((fact, index) => (
      { ...fact, at: supervisor.seenAt, warnings: index === 0 ? result.warnings : [] }
    )),
    sessionId: result.session_id,
    launch,
    command: null,
    activity: { action: result.last_action, at: instant(result.last_action_at) },
    supervisor: { ...supervisor, term: 0, detached: old.plan.background },
    tree: old.tree,
    result,
  };
}

function instant(iso: string | null): number | null {
  return iso === null ? null : Date.parse(iso);
}

/** For a run that goes on, the history that takes it to the same point. */
function progressOf(old: Format1): { facts: Fact[] } & Pick<RunRecord, "phase" | "launch"> {
  const { result, attempts } = old;
  const session: SessionState = {
    unavailable: old.sessionUnavailable,
    tokens: old.sessionTokens,
  };
  if (!isUnfinished(result)) {
    const turnDirectories = attempts.map(({ directory }) => directory);
    const facts: Fact[] = [{ is: "imported", result, session, turnDirectories }];
    return { facts, phase: { is: "ended" }, launch: null };
  }
  const [first, second] = attempts;
  if (!first) return { facts: [], phase: { is: "preparing" }, launch: null };

  const facts: Fact[] = [prepared(old)];
  const until = instant(result.resume_at);
  if (until !== null || second) facts.push(limitTurn(old, session), { is: "saved", work: null });
  if (until !== null) return { facts, phase: { is: "waiting", until }, launch: null };
  if (second) facts.push({ is: "waited" });
  // Format 1 kept no judgement, so a turn is judged again even if its check had begun.
  if (result.verify) {
    const { command, exit_code: exitCode } = result.verify;
    facts.push({ is: "check", command, exitCode, failure: "", workedMs: 0 });
  }
  const exitCode = second && !result.verify ? null : result.cli_exit_code;
  const phase = { is: "turn", why: second ? "limit" : "task" } as const;
  return { facts, phase, launch: { ...second ?? first, exitCode } };
}

function prepared({ plan, result: { worktree } }: Format1): Fact {
  const subfolder = relative(gitRootAbove(plan.project) ?? plan.project, plan.project);
  const place = {
    cwd: worktree ? join(worktree.path, subfolder) : plan.project,
    worktree: worktree && { path: worktree.path, leftOut: worktree.left_out, needsSetup: false },
    warnings: [],
  };
  return { is: "prepared", place };
}

function limitTurn({ result, attempts }: Format1, session: SessionState): Fact {
  return {
    is: "turn",
    why: "task",
    directory: attempts[0]?.directory ?? result.run,
    outcome: "usage-limit",
    exitCode: EXIT.failed,
    cliExitCode: result.cli_exit_code,
    evidence: result.evidence,
    verdict: null,
    messages: [],
    wasHeard: true,
    wasInterrupted: false,
    resetAt: instant(result.reset_at),
    resumeAt: instant(result.resume_at) ?? 0,
    usage: null,
    isWhole: false,
    denials: result.denials,
    session,
    workedMs: 0,
  };
}
