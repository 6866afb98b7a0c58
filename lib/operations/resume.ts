import fs from "node:fs";
import { type Brief, titleOf } from "../capture/brief.ts";
import type { RunResult } from "../capture/result.ts";
import { Refusal } from "../errors.ts";
import { say, suggest } from "../message.ts";
import { type Choice, resolveEffort } from "../registry/choice.ts";
import { adapterOf } from "../registry/clis.ts";
import { chooseModels } from "../request/choices.ts";
import type { ResumeOptions, SpawnOptions } from "../request/launch-options.ts";
import { checkProject } from "../request/places.ts";
import { planRuns } from "../request/plan.ts";
import {
  keptOptions,
  resolve,
  type Resolved,
  tableFolder,
  withSource,
} from "../request/resolve.ts";
import { readSchema } from "../request/schema.ts";
import { choiceOf, newSessionAfter, type Session, sessionAfter } from "../request/session.ts";
import { readSettings, type Settings } from "../request/settings.ts";
import { refuseOnOtherBranch } from "../run/supervisor/branch.ts";
import { forHandOver, forResume, lacksOnlyReview } from "../run/resume/carry-over.ts";
import { recoverIfCut } from "../run/supervisor/recover.ts";
import { needsRestart, neverBegan, wasUnheard } from "../run/resume/restart.ts";
import { hostForResume } from "../run/resume/environment.ts";
import { siteOf } from "../run/site.ts";
import { imagesIn, instructionsIn, runsOfTask } from "../run/task.ts";
import { findRecord } from "../store/lookup.ts";
import type { RunRecord } from "../store/record.ts";
import { checkWritable } from "../store/records.ts";
import { refuseIfUnfinished } from "../store/sessions.ts";
import { latestOfTask, successionKey } from "../store/succession.ts";
import type { Host } from "../system/host.ts";
import { runSecrets } from "../system/run-secrets.ts";
import { someOf } from "../text/display.ts";
import { redact } from "../text/secrets.ts";
import { gitRootAbove, Workspace } from "../work/index.ts";
import type { Caller } from "./caller.ts";
import { type Launch, launch, rejoin, requestKey } from "./launch.ts";
import { listModels } from "./models.ts";
import { refuseInsideARun } from "./nesting.ts";
import { renewSubject, withSubject } from "./review-subject.ts";

interface Call {
  settings: Settings;
  /** The run that the caller named. A later one may have followed it. */
  named: RunRecord;
  brief: Brief | undefined;
  given: ResumeOptions;
}

export interface Planned {
  /** With the variables that the run is to have. */
  host: Host;
  launch: Launch;
}

/**
 * Continues a run's task as a new run: in its session or, given a model, in a new one of that
 * model's. Without a brief, the child is told to finish.
 */
export async function resume(
  host: Host,
  run: string,
  brief: Brief | undefined,
  given: ResumeOptions,
  caller: Caller = {},
): Promise<RunResult[]> {
  refuseInsideARun(host);
  const settings = readSettings(host.env);
  const named = findRecord(host, run);
  const { id, reviewOf } = named.plan;
  if (reviewOf !== null) {
    throw new Refusal(
      say`run ${id} is a review inside run ${reviewOf}, and counts only there: ${
        suggest("resume", reviewOf)
      }`,
    );
  }
  // While the first of two equal calls runs, the second could not even be planned.
  const key = requestKey({ ...successionKey(named), task: brief?.text, ...given, wait: undefined });
  const { wait } = resolve({ wait: given.wait }, {
    layers: settings.layersFor(named.plan.project),
    isInGit: false,
  }).values;
  return await rejoin(host, key, wait, caller) ??
    await planResume(host, { settings, named, brief, given }, caller)
      .then((planned) => launch(planned.host, { ...planned.launch, key }, wait, caller));
}

async function planResume(host: Host, call: Call, { signal }: Caller): Promise<Planned> {
  const { settings, named, brief, given } = call;
  const latest = await lastRunOfTask(host, named);
  refuseWithoutWorktree(host, latest);
  const project = checkProject(host.cwd, latest.plan.project);
  if (!brief && !given.model) await refuseOnOtherBranch(host, latest);
  // Whoever names a read-only run expects one, whatever its session has done since.
  const readOnly = !given.write && (latest.plan.readOnly || named.plan.readOnly);
  const { effort: _, write: __, schema: ___, ...options } = given;
  const resolved = resolve(options, {
    layers: settings.layersFor(project),
    isInGit: gitRootAbove(project) !== undefined,
    kept: {
      ...keptOptions(named.plan),
      ...safeguardsOf(latest),
      after: stillAwaited(host, latest),
      "read-only": readOnly,
    },
  });

  const session = sessionFor(host, call, latest, readOnly);
  const subject = session.review && await renewSubject(host, project, session.review);
  const isHandOver = session.backend !== latest.plan.backend;
  const { host: resuming, warnings } = hostForResume(host, latest, { isHandOver });
  const runs = runsOfTask(host, latest);
  const images = imagesFor(session, runs);
  const plans = await planRuns(resuming, {
    ...settings,
    options: { ...resolved.values, image: images.image },
    title: titleFor(host, call),
    project,
    session,
    review: subject?.review,
    schema: await schemaFor(host, call),
    verifyIn: verifyFolder(resolved, latest.plan.verify === null ? named : latest),
    signal,
  }).catch((error) => Promise.reject(withSource(error, resolved)));

  const { failedCheck, ...material } = given.model
    ? await forHandOver(host, latest, brief)
    : forResume(host, latest, brief, session.resumes === null);
  const seemsReadOnly = latest.plan.readOnly || (latest.plan.opensSession && wasUnheard(latest));
  const opensSession = seemsReadOnly && !readOnly && session.resumes !== null;
  const keepsAnswer = !brief && session.resumes !== null &&
    plans[0]?.schema === latest.plan.schema && await lacksOnlyReview(host, latest);
  const { rivals } = latest.plan;
  return {
    host: resuming,
    launch: {
      plans: plans.map((each) => ({ ...each, failedCheck, keepsAnswer, opensSession, rivals })),
      warnings: [...warnings, ...images.warnings],
      earlierInstructions: instructionsIn(host, runs),
      ...withSubject(material, subject),
    },
  };
}

function titleFor({ env }: Host, { named: { plan }, brief, given }: Call): string {
  if (!brief || given.model) return plan.title;
  return titleOf(redact(brief.text, runSecrets({ env, project: plan.project, commands: [] })));
}

async function schemaFor({ cwd }: Host, { named, given }: Call): Promise<string | null> {
  if (given.schema === undefined) return named.plan.schema;
  return given.schema === "" ? null : await readSchema(cwd, given.schema);
}

/** The last run of this run's task. Refuses while that one is still running. */
export async function lastRunOfTask(host: Host, run: RunRecord): Promise<RunRecord> {
  const { record, isUnwatched } = await recoverIfCut(host, latestOfTask(host, run));
  if (isUnwatched) checkWritable(host, record.plan.id);
  refuseIfUnfinished(record);
  return record;
}

function refuseWithoutWorktree(host: Host, latest: RunRecord): void {
  const { id, worktree } = latest.plan;
  if (!worktree || worktree.throwaway) return;
  if (new Workspace(siteOf(host, latest)).isDiscarded) {
    throw new Refusal(`the worktree of run ${id} was discarded: start the task as a new run`);
  }
  const path = latest.result.worktree?.path;
  if (path === undefined || fs.existsSync(path)) return;
  throw new Refusal(
    say`the worktree of run ${id} is gone: start a new run, and for the saved work: ${
      suggest("apply", id)
    }`,
  );
}

/** A caller who names an earlier run must not lose what a later one has added to judge or cap it. */
function safeguardsOf({ plan }: RunRecord): SpawnOptions {
  const kept = keptOptions(plan);
  const isJudged = plan.verify !== null || plan.reviewers.length > 0;
  return {
    ...(plan.verify !== null && { verify: kept.verify }),
    ...(plan.reviewers.length > 0 && { reviewer: kept.reviewer }),
    ...(isJudged && { "fix-rounds": kept["fix-rounds"] }),
    ...(plan.budget.usd !== null && { "max-usd": kept["max-usd"] }),
    ...(plan.budget.tokens !== null && { "max-tokens": kept["max-tokens"] }),
  };
}

/** The runs that the last run never got past. Work that the user has applied needs no waiting for. */
function stillAwaited(host: Host, latest: RunRecord): string[] {
  return (neverBegan(latest) ? latest.plan.after : [])
    .map((id) => latestOfTask(host, findRecord(host, id)))
    .filter(({ result }) => result.worktree?.state !== "applied").map(({ plan }) => plan.id);
}

/** The images that the session lacks, and a warning if its CLI cannot take them. */
function imagesFor(session: Session, runs: RunRecord[]): { image: string[]; warnings: string[] } {
  const image = imagesIn(session.resumes ? runs.slice(-1).filter(wasUnheard) : runs);
  if (image.length === 0 || adapterOf(session).takesImages) return { image, warnings: [] };
  return {
    image: [],
    warnings: [`${session.backend} takes no images, so it lacks: ${someOf(image, 5)}`],
  };
}

function verifyFolder(resolved: Resolved, { plan }: RunRecord): string | null {
  return resolved.sources.verify?.from === "run" ? plan.verifyIn : tableFolder(resolved, "verify");
}

function sessionFor(
  host: Host,
  { settings: { agents }, named, given: { model, effort, write } }: Call,
  latest: RunRecord,
  readOnly: boolean,
): Session {
  if (write && latest.plan.worktree?.throwaway) {
    throw new Refusal(
      say`--write cannot open this session: it lives in a copy of the project that is thrown away;
        start a new run, with its findings in the task`,
    );
  }
  const models = listModels(host);
  const [successor]: Choice[] = model
    ? chooseModels({ model }, models, host.env, latest.plan.project, agents)
    : needsRestart(latest)
    ? [choiceOf(latest.plan, agents)]
    : [];
  const session = successor
    ? newSessionAfter(latest, successor, neverBegan(latest))
    : sessionAfter(latest, named.plan.id, agents);
  return {
    ...session,
    effort: effort === undefined ? session.effort : resolveEffort(session, effort, models),
    readOnly,
    review: readOnly ? session.review : null,
  };
}
