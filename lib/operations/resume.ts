import { Buffer } from "node:buffer";
import { type Brief, briefFromFile, briefFromText, titleOf } from "../capture/brief.ts";
import { TEXT_LIMIT } from "../capture/report.ts";
import type { RunResult } from "../capture/result.ts";
import { FILE, RunDirectory } from "../capture/run-directory.ts";
import { Refusal } from "../errors.ts";
import { resolveEffort } from "../registry/choice.ts";
import { resolveAdapter } from "../registry/clis.ts";
import type { ResumeOptions, SpawnOptions } from "../request/launch-options.ts";
import { checkProject } from "../request/places.ts";
import { planRuns, refuseInsideARun } from "../request/plan.ts";
import { readSchema } from "../request/schema.ts";
import { type Session, sessionAfter } from "../request/session.ts";
import { defaultsFor, readSettings } from "../request/settings.ts";
import type { Material } from "../run/create.ts";
import { CONTINUE_TASK } from "../run/prompt.ts";
import { recoverIfCut } from "../run/recover.ts";
import { holdsThisRun } from "../run/run-files.ts";
import { findRecord } from "../store/lookup.ts";
import type { Plan } from "../store/plan.ts";
import type { RunRecord } from "../store/record.ts";
import { checkWritable } from "../store/records.ts";
import { latestRunOf, refuseIfUnfinished } from "../store/sessions.ts";
import { lastStep, stepsOf } from "../store/steps.ts";
import { chunksOf, linkStatus } from "../system/files.ts";
import type { Host } from "../system/host.ts";
import { redact, secretsIn } from "../text/secrets.ts";
import type { Caller } from "./caller.ts";
import { launch } from "./launch.ts";
import { listModels } from "./models.ts";

/** Continues a run's session as a new run. Without a brief, the child is told to finish. */
export async function resume(
  host: Host,
  run: string,
  brief: Brief | undefined,
  { effort, write = false, schema, ...given }: ResumeOptions,
  caller: Caller = {},
): Promise<RunResult[]> {
  refuseInsideARun(host);
  const settings = readSettings(host.env);
  const named = findRecord(host, run);
  const { plan } = named;
  const latest = await lastRunOfSession(host, named);
  const session = changed(host, sessionAfter(latest, plan.id), plan, effort, write);
  const project = checkProject(host.cwd, session.project);
  const opensSession = latest.plan.readOnly && !session.readOnly;
  // A check from the settings applies to writing runs, which this one now is.
  const { verify, "fix-rounds": rounds } = plan.readOnly && write && plan.verify === null
    ? defaultsFor({ ...given, "read-only": false }, settings.layersFor(project))
    : { verify: plan.verify ?? undefined, "fix-rounds": plan.fixRounds };
  const options: SpawnOptions = {
    verify,
    "fix-rounds": given.verify === "" || session.readOnly ? 0 : rounds,
    timeout: plan.timeoutMs,
    "idle-timeout": plan.idleTimeoutMs,
    ...given,
  };
  const failedCheck = brief ? null : failedCheckOf(latest);
  const plans = await planRuns(host, {
    options,
    title: brief ? titleOf(redact(brief.text, secretsIn(host.env))) : plan.title,
    project,
    session,
    schema: schema === undefined ? plan.schema : schema ? await readSchema(host.cwd, schema) : null,
    cliArgs: settings.cliArgs,
    signal: caller.signal,
  });
  return await launch(
    host,
    {
      plans: plans.map((each) => ({ ...each, failedCheck, opensSession })),
      brief: brief ?? await forgottenBrief(latest) ?? briefFromText(CONTINUE_TASK),
      files: failedCheck ? checkLogOf(latest) : {},
      messages: latest.result.undelivered ?? [],
    },
    options.wait,
    caller,
  );
}

/** The last run that used this run's session. Refuses while that one goes on. */
export async function lastRunOfSession(host: Host, run: RunRecord): Promise<RunRecord> {
  const { sessionId, plan: { backend } } = run;
  const latest = sessionId === null ? run : latestRunOf(host, { backend, sessionId }) ?? run;
  const { record, isUnwatched } = await recoverIfCut(host, latest);
  if (isUnwatched) checkWritable(host, record.plan.id);
  refuseIfUnfinished(record);
  return record;
}

/** Whoever names a read-only run expects one, whatever its session has done since. */
function changed(
  host: Host,
  session: Session,
  named: Plan,
  spokenEffort: string | undefined,
  write: boolean,
): Session {
  if (write && session.worktree?.throwaway) {
    throw new Refusal(
      "--write cannot open this session: it lives in a copy of the project that is thrown away; " +
        "start a new run, with its findings in the task",
    );
  }
  const effort = spokenEffort === undefined
    ? session.effort
    : resolveEffort(session, spokenEffort, listModels(host));
  const readOnly = !write && (session.readOnly || named.readOnly);
  return { ...session, effort, readOnly, review: readOnly ? session.review : null };
}

/** What the run asked for, if the model never got it and the CLI has not kept it. */
async function forgottenBrief(record: RunRecord): Promise<Brief | undefined> {
  const { forgetsUnansweredPrompts } = resolveAdapter(record.plan.backend);
  const wasHeard = stepsOf(record, "turn").some((turn) => turn.wasHeard);
  if (!forgetsUnansweredPrompts || wasHeard) return undefined;
  const file = new RunDirectory(record.result.run).file(FILE.brief);
  if (holdsThisRun(record) && linkStatus(file)?.isFile()) return await briefFromFile(file);
  throw new Refusal(
    "the model never got the last task, and its brief is gone: pass it with --task",
  );
}

function failedCheckOf(record: RunRecord): Plan["failedCheck"] {
  const { verify, evidence } = record.result;
  if (!verify?.exit_code) return null;
  // A run from format 1 has the failure in its result only.
  return {
    exitCode: verify.exit_code,
    failure: lastStep(record, "check")?.failure ?? evidence ?? "",
  };
}

/** Of a huge log, the end. */
function checkLogOf(record: RunRecord): Material["files"] {
  const log = new RunDirectory(record.result.run).file(FILE.verifyLog);
  const size = holdsThisRun(record) ? linkStatus(log)?.size : undefined;
  if (!size) return {};
  return { [FILE.failedCheck]: Buffer.concat([...chunksOf(log, Math.max(size - TEXT_LIMIT, 0))]) };
}
