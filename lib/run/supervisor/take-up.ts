/** Gives a run that is waiting or queued, and that nobody watches, a process again. */
import { orUndefined } from "../../errors.ts";
import { inspect, type Inspection, lastSignOfLife, takeCustody } from "../../store/custody.ts";
import { hadValue, restoreEnvironment } from "../../store/environment.ts";
import { isInsideARun } from "../../store/lookup.ts";
import type { RunRecord } from "../../store/record.ts";
import { listAsUnfinished } from "../../store/run-index.ts";
import type { Host } from "../../system/host.ts";
import { envFileVariables } from "../../system/run-secrets.ts";
import { oneLine } from "../../text/display.ts";
import { handOver } from "./background.ts";
import { isAtRest } from "../next.ts";
import { recover, recoverIfCut } from "./recover.ts";
import { MOST_LATE_MS, notLaunched, tooLate } from "../stops.ts";

/** The run as it is now. If it was cut short, it is ended instead. */
export async function takeUp(host: Host, seen: RunRecord): Promise<Inspection> {
  const found = await recoverIfCut(host, seen);
  const { record, isUnwatched, term } = found;
  const { plan, phase } = record;
  if (!isUnwatched || !isAtRest(phase) || plan.reviewOf !== null || isInsideARun(host)) {
    return found;
  }
  if (whyNotTakenUp(host, record)) return found;
  const custody = orUndefined(() => takeCustody(host, plan.id, term));
  if (!custody) return await inspect(host, record);
  // The entry may have been lost in a power cut, and earlier releases made none.
  orUndefined(() => listAsUnfinished(host, record));
  // A wait knows when it was due, and checks that as it wakes. The queue has no such time.
  const lateMs = phase.is === "queued" ? host.clock.now() - lastSignOfLife(host, record, term) : 0;
  const taken = lateMs > MOST_LATE_MS
    ? await recover(host, record, custody, notLaunched(phase, tooLate(lateMs)))
    : await handOver(host, record, custody);
  return await inspect(host, taken);
}

/** What a run must not go without is not stored, so only the right shell can give it. */
export function whyNotTakenUp({ env }: Host, record: RunRecord): string | undefined {
  const { essential, missing } = restoreEnvironment(record, env);
  const [lacking, harm] = essential.length > 0
    ? [essential, "the task would go to another provider or account"]
    : [overridingEnvFiles(record, missing), "the project's .env would stand in for it"];
  if (lacking.length === 0) return undefined;
  return `this shell cannot take the run up: it lacks the ${oneLine(lacking.join(", "), 300)} ` +
    `with which the run was launched, and ${harm}. Wait for the run from a shell that has the ` +
    "same value, or cancel and resume it";
}

/** Without these, a check that had the test database would get the one that `.env` names. */
function overridingEnvFiles({ plan, environment }: RunRecord, missing: string[]): string[] {
  if (!environment || missing.length === 0) return [];
  const files = envFileVariables(plan.project, environment.values);
  return missing.filter((name) => {
    const values = files.flatMap((file) => file[name] ?? []);
    return values.some((value) => !hadValue(environment, name, value));
  });
}
