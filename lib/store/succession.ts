/** Which run follows which. A resume claims its session, and a hand-over the one that it replaces. */
import type { Host } from "../system/host.ts";
import type { RunRecord } from "./record.ts";
import { latestRunOf, type SessionKey } from "./sessions.ts";

/** What the run's successor claims. For a run without a session, its own id stands in. */
export function successionKey({ plan, sessionId }: RunRecord): SessionKey {
  return { backend: plan.backend, sessionId: sessionId ?? plan.id };
}

/** The last run of this run's task, over all resumes and hand-overs. */
export function latestOfTask(host: Host, run: RunRecord): RunRecord {
  const seen = new Set<string>();
  let latest = run;
  while (!seen.has(latest.plan.id)) {
    seen.add(latest.plan.id);
    latest = latestRunOf(host, successionKey(latest)) ?? latest;
  }
  return latest;
}
