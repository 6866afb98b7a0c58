/** The run in which one reviewer reviews another run's present work. */
import { briefFromText } from "../../capture/brief.ts";
import { FILE } from "../../capture/run-directory.ts";
import { adapterOf } from "../../registry/clis.ts";
import { resumesAfter } from "../../request/session.ts";
import { newRunId, statePath } from "../../store/home.ts";
import type { Plan, PlannedCli } from "../../store/plan.ts";
import { type RunRecord, sessionOf } from "../../store/record.ts";
import { loadRecord } from "../../store/records.ts";
import type { Review } from "../../store/review-step.ts";
import { realPathOfFuture } from "../../system/files.ts";
import { budgetLeft } from "../budget.ts";
import type { Material } from "../create.ts";
import { remainingMs } from "../next.ts";
import { REVIEW_AGAIN, REVIEW_TASK } from "../prompts/review.ts";
import { wasUnheard } from "../resume/restart.ts";
import { presentSnapshot, reviewsBy } from "./policy.ts";
import type { Run } from "../run.ts";
import { backgroundOfReview, DIFF_LIMIT } from "./submission.ts";
import { imagesIn, runsOfTask } from "../task.ts";

/** The run that a review belongs to does the checking, the queueing and the waiting. */
const NOT_FOR_REVIEWERS = {
  callId: null,
  rivals: [],
  setup: null,
  verify: null,
  verifyShown: null,
  verifyIn: null,
  reviewers: [],
  fixRounds: 0,
  failedCheck: null,
  keepsAnswer: false,
  schema: null,
  addDirs: [],
  web: false,
  opensSession: false,
  waitsForLimit: false,
  after: [],
  parallel: null,
  notify: null,
  replaces: null,
} satisfies Partial<Plan>;

export interface ReviewRequest {
  /** Its place among the plan's reviewers. */
  reviewer: number;
  plan: Plan;
  material: Material;
}

export async function reviewRequest(
  run: Run,
  reviewer: number,
  cli: PlannedCli,
  diff: string,
): Promise<ReviewRequest> {
  const earlier = earlierReviews(run, reviewer, cli);
  const session = sessionToContinue(run, earlier);
  const judged = session && earlier.findLast(({ conclusion }) => conclusion !== null);
  const since = judged ? await diffSince(run, judged) : undefined;
  const shown = run.redact(diff);
  return {
    reviewer,
    plan: reviewPlan(run, cli, session, shown !== diff),
    material: {
      brief: briefFromText(judged ? REVIEW_AGAIN : REVIEW_TASK),
      background: backgroundOfReview(run.host, run.record, { sinceLastReview: since }),
      files: { [FILE.diff]: shown },
    },
  };
}

/** This reviewer's reviews in all runs of the task. A resume may have named others, or reordered them. */
function earlierReviews({ host, record }: Run, reviewer: number, cli: PlannedCli): Review[] {
  return runsOfTask(host, record).flatMap((each) => {
    const same = each.plan.reviewers[reviewer];
    return same?.backend === cli.backend && same.model === cli.model
      ? reviewsBy(each, reviewer)
      : [];
  });
}

/** The last review, if its session has had the task and can go on. */
function sessionToContinue({ host }: Run, earlier: readonly Review[]): RunRecord | undefined {
  const last = loadRecord(host, earlier.at(-1)?.id ?? "");
  if (!last || sessionOf(last).unavailable !== null) return undefined;
  return last.plan.resumes || !wasUnheard(last) ? last : undefined;
}

/** `undefined` if it is unknown, as after a resume in place. The whole diff is there in any case. */
async function diffSince(run: Run, { snapshot }: Review): Promise<string | undefined> {
  if (snapshot === presentSnapshot(run.record)) return "";
  const diff = await run.workspace.diffText(DIFF_LIMIT, snapshot).catch(() => undefined);
  return diff && run.redact(diff);
}

function reviewPlan(
  run: Run,
  cli: PlannedCli,
  earlier: RunRecord | undefined,
  isMasked: boolean,
): Plan {
  const { host, plan: owner } = run;
  const startedAt = host.clock.now();
  const id = newRunId(startedAt);
  return {
    ...owner,
    ...NOT_FOR_REVIEWERS,
    agent: undefined,
    ...cli,
    id,
    title: `Review of ${owner.title}`,
    startedAt,
    directory: realPathOfFuture(statePath(host, "runs", id)),
    ownsDirectory: true,
    images: !earlier && adapterOf(cli).takesImages ? imagesIn(runsOfTask(host, run.record)) : [],
    readOnly: true,
    // A session cannot leave its folder, so each copy is made at the path of the first.
    worktree: earlier?.plan.worktree ?? { id, throwaway: true },
    review: { base: owner.id, isRun: true, isNew: true, isMasked },
    reviewOf: owner.id,
    budget: budgetLeft(run.record),
    timeoutMs: remainingMs(run.record),
    follows: earlier?.plan.id ?? null,
    resumes: earlier ? resumesAfter(earlier, earlier.plan.id) : null,
  };
}
