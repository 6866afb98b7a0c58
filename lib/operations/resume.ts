import { type Brief, titleOf } from "../capture/brief.ts";
import type { RunResult } from "../capture/result.ts";
import { Refusal } from "../errors.ts";
import { resolveEffort } from "../registry/choice.ts";
import type { ResumeOptions, SpawnOptions } from "../request/launch-options.ts";
import { checkProject } from "../request/places.ts";
import { planRuns, refuseInsideARun } from "../request/plan.ts";
import { readSchema } from "../request/schema.ts";
import { type Session, sessionAfter } from "../request/session.ts";
import { defaultsFor, readSettings } from "../request/settings.ts";
import { carryOver, wasUnheard } from "../run/carry-over.ts";
import { recoverIfCut } from "../run/recover.ts";
import { findRecord } from "../store/lookup.ts";
import type { Plan } from "../store/plan.ts";
import type { RunRecord } from "../store/record.ts";
import { checkWritable } from "../store/records.ts";
import { latestRunOf, refuseIfUnfinished } from "../store/sessions.ts";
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
  const session = changed(
    host,
    sessionAfter(latest, plan.id, settings.agents),
    plan,
    effort,
    write,
  );
  const project = checkProject(host.cwd, session.project);
  const seemsReadOnly = latest.plan.readOnly || (latest.plan.opensSession && wasUnheard(latest));
  const opensSession = seemsReadOnly && !session.readOnly;
  const defaults = defaultsFor({ ...given, "read-only": false }, settings.layersFor(project));
  // A check from the settings applies to writing runs, which this one now is.
  const { verify, "fix-rounds": rounds } = plan.readOnly && write && plan.verify === null
    ? defaults
    : { verify: plan.verify ?? undefined, "fix-rounds": plan.fixRounds };
  const options: SpawnOptions = {
    verify,
    "fix-rounds": given.verify === "" || session.readOnly ? 0 : rounds,
    wait: defaults.wait,
    timeout: plan.timeoutMs,
    "idle-timeout": plan.idleTimeoutMs,
    ...given,
  };
  const { failedCheck, ...material } = brief
    ? { brief, failedCheck: null }
    : carryOver(host, latest);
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
      ...material,
      messages: session.undelivered,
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
