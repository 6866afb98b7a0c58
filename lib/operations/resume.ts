import { type Brief, briefFromText, titleOf } from "../capture/brief.ts";
import type { RunResult } from "../capture/result.ts";
import type { ResumeOptions } from "../request/launch-options.ts";
import { checkProject } from "../request/places.ts";
import { planRuns, refuseInsideARun } from "../request/plan.ts";
import { type Session, sessionAfter } from "../request/session.ts";
import { CONTINUE_TASK } from "../run/prompt.ts";
import { recoverIfCut } from "../run/recover.ts";
import { findRecord } from "../store/lookup.ts";
import type { RunRecord } from "../store/record.ts";
import { checkWritable } from "../store/records.ts";
import { latestRunOf, refuseIfUnfinished } from "../store/sessions.ts";
import type { Host } from "../system/host.ts";
import { redact, secretsIn } from "../text/secrets.ts";
import type { Caller } from "./caller.ts";
import { launch } from "./launch.ts";

/** Continues a run's session as a new run. Without a brief, the child is told to finish. */
export async function resume(
  host: Host,
  run: string,
  brief: Brief | undefined,
  options: ResumeOptions,
  caller: Caller = {},
): Promise<RunResult[]> {
  refuseInsideARun(host);
  const earlier = findRecord(host, run);
  const { plan } = earlier;
  const session = await sessionOfRun(host, earlier);
  const plans = await planRuns(host, {
    options: {
      verify: plan.verify ?? undefined,
      timeout: plan.timeoutMs,
      "idle-timeout": plan.idleTimeoutMs,
      ...options,
    },
    title: brief ? titleOf(redact(brief.text, secretsIn(host.env))) : plan.title,
    project: checkProject(host.cwd, session.project),
    session,
    signal: caller.signal,
  });
  const task = brief ?? briefFromText(CONTINUE_TASK);
  return await launch(host, { plans, brief: task }, options.wait, caller);
}

/** The session of this run, as the last run that used it left it. */
export async function sessionOfRun(host: Host, run: RunRecord): Promise<Session> {
  const { sessionId, plan: { backend, id } } = run;
  const latest = sessionId === null ? run : latestRunOf(host, { backend, sessionId }) ?? run;
  const { record, isUnwatched } = await recoverIfCut(host, latest);
  if (isUnwatched) checkWritable(host, record.plan.id);
  refuseIfUnfinished(record);
  return sessionAfter(record, id);
}
