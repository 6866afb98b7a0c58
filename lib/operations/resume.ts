import fs from "node:fs";
import { type Brief, titleOf } from "../capture/brief.ts";
import type { RunResult } from "../capture/result.ts";
import { FILE } from "../capture/run-directory.ts";
import { Refusal } from "../errors.ts";
import { say } from "../message.ts";
import { type Choice, resolveEffort } from "../registry/choice.ts";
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
import { forHandOver, forResume } from "../run/carry-over.ts";
import { recoverIfCut } from "../run/recover.ts";
import { needsRestart, neverBegan, wasUnheard } from "../run/restart.ts";
import { siteOf } from "../run/site.ts";
import { findRecord } from "../store/lookup.ts";
import type { RunRecord } from "../store/record.ts";
import { checkWritable } from "../store/records.ts";
import { refuseIfUnfinished } from "../store/sessions.ts";
import { latestOfTask, successionKey } from "../store/succession.ts";
import type { Host } from "../system/host.ts";
import { runSecrets } from "../system/run-secrets.ts";
import { redact } from "../text/secrets.ts";
import { gitRootAbove, Workspace } from "../work/index.ts";
import type { Caller } from "./caller.ts";
import { launch, rejoin, requestKey } from "./launch.ts";
import { listModels } from "./models.ts";
import { refuseInsideARun } from "./nesting.ts";
import { renewSubject } from "./review-subject.ts";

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
  // While the first of two equal calls runs, the second could not even be planned.
  const key = requestKey({ ...successionKey(named), task: brief?.text, ...given, wait: undefined });
  const { wait } = resolve({ wait: given.wait }, {
    layers: settings.layersFor(named.plan.project),
    isInGit: false,
  }).values;
  const repeated = await rejoin(host, key, wait, caller);
  if (repeated) return repeated;

  const latest = await lastRunOfTask(host, named);
  refuseIfDiscarded(host, latest);
  const project = checkProject(host.cwd, latest.plan.project);
  // Whoever names a read-only run expects one, whatever its session has done since.
  const readOnly = !given.write && (latest.plan.readOnly || named.plan.readOnly);
  const { effort: _, write: __, schema, ...options } = given;
  const resolved = resolve(options, {
    layers: settings.layersFor(project),
    isInGit: gitRootAbove(project) !== undefined,
    kept: { ...keptOptions(named.plan), ...placeOf(host, latest), "read-only": readOnly },
  });
  try {
    const session = sessionFor(host, settings, { named, latest }, given, readOnly);
    const subject = session.review && await renewSubject(host, project, session.review);
    const isHandOver = given.model !== undefined;
    const { failedCheck, ...material } = isHandOver
      ? await forHandOver(host, latest, brief)
      : forResume(host, latest, brief, session.resumes === null);
    const secrets = runSecrets({ env: host.env, project, commands: [] });
    const plans = await planRuns(host, {
      options: resolved.values,
      title: brief && !isHandOver ? titleOf(redact(brief.text, secrets)) : named.plan.title,
      project,
      session,
      review: subject?.review,
      schema: schema === undefined
        ? named.plan.schema
        : schema
        ? await readSchema(host.cwd, schema)
        : null,
      verifyIn: verifyFolder(resolved, named),
      ...settings,
      signal: caller.signal,
    });
    const seemsReadOnly = latest.plan.readOnly || (latest.plan.opensSession && wasUnheard(latest));
    const opensSession = seemsReadOnly && !readOnly && session.resumes !== null;
    return await launch(
      host,
      {
        plans: plans.map((each) => ({
          ...each,
          failedCheck,
          opensSession,
          rivals: latest.plan.rivals,
        })),
        key,
        ...material,
        ...(subject && {
          files: { [FILE.diff]: subject.diff },
          background: subject.background ?? material.background,
        }),
      },
      wait,
      caller,
    );
  } catch (error) {
    throw withSource(error, resolved);
  }
}

/** The last run of this run's task. Refuses while that one is still running. */
export async function lastRunOfTask(host: Host, run: RunRecord): Promise<RunRecord> {
  const { record, isUnwatched } = await recoverIfCut(host, latestOfTask(host, run));
  if (isUnwatched) checkWritable(host, record.plan.id);
  refuseIfUnfinished(record);
  return record;
}

function refuseIfDiscarded(host: Host, latest: RunRecord): void {
  const { id, worktree } = latest.plan;
  if (!worktree || worktree.throwaway || !new Workspace(siteOf(host, latest)).isDiscarded) return;
  throw new Refusal(`the worktree of run ${id} was discarded: start the task as a new run`);
}

/** What the task's last run never got to is asked for again. */
function placeOf(host: Host, latest: RunRecord): SpawnOptions {
  const { after, images } = latest.plan;
  return {
    after: neverBegan(latest)
      ? after.map((id) => latestOfTask(host, findRecord(host, id)).plan.id)
      : [],
    image: wasUnheard(latest) ? images.filter((image) => fs.existsSync(image)) : [],
  };
}

function verifyFolder(resolved: Resolved, { plan }: RunRecord): string | null {
  return resolved.sources.verify?.from === "run" ? plan.verifyIn : tableFolder(resolved, "verify");
}

function sessionFor(
  host: Host,
  { agents }: Settings,
  { named, latest }: { named: RunRecord; latest: RunRecord },
  { model, effort, write }: ResumeOptions,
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
    : needsRestart(latest, latest.result.outcome)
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
