/** Tells a caller that waiting for a queued run is pointless for now. */
import { inspect } from "../../store/custody.ts";
import { hasTicket } from "../../store/queue-files.ts";
import type { RunRecord } from "../../store/record.ts";
import { loadUnfinished } from "../../store/run-index.ts";
import type { Host } from "../../system/host.ts";
import { isAtRest } from "../next.ts";
import { standings } from "./predecessors.ts";
import { whyNotTakenUp } from "../supervisor/take-up.ts";

/** The ids of the queued runs whose every way forward is held by runs that rest past `deadline`. */
export async function heldUntil(host: Host, deadline: number): Promise<Set<string>> {
  const runs = loadUnfinished(host);
  const isInQueue = ({ phase, plan }: RunRecord): boolean =>
    phase.is === "queued" && !hasTicket(host, plan.id);
  const [queued, started] = [runs.filter(isInQueue), runs.filter((run) => !isInQueue(run))];
  const held = new Set<string>();
  for (const run of started) if (await restsUntil(host, run, deadline)) held.add(run.plan.id);
  const standingOf = standings(host, runs);
  // A run mostly comes after older ones, so those have been decided. If not, it is waited for.
  for (const { plan } of queued) {
    const { id, backend, parallel } = plan;
    const { awaited } = standingOf(plan);
    const places = started.filter(({ plan }) => plan.backend === backend && held.has(plan.id));
    const isHeld = awaited.length > 0
      ? awaited.every((each) => held.has(each))
      : places.length >= (parallel ?? Infinity);
    if (isHeld) held.add(id);
  }
  return held;
}

async function restsUntil(host: Host, run: RunRecord, deadline: number): Promise<boolean> {
  const { phase } = run;
  if (phase.is === "waiting" && phase.until > deadline) return true;
  return isAtRest(phase) && (await inspect(host, run)).isUnwatched &&
    whyNotTakenUp(host, run) !== undefined;
}
