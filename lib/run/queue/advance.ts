/** Keeps the queue moving, also past runs whose processes have died. */
import { hasTicket } from "../../store/queue-files.ts";
import type { RunRecord } from "../../store/record.ts";
import { loadRecord } from "../../store/records.ts";
import { loadUnfinished, unfinishedEntries } from "../../store/run-index.ts";
import type { Host } from "../../system/host.ts";
import { SECOND } from "../../text/duration.ts";
import type { Run } from "../run.ts";
import { supervise } from "../supervisor/supervise.ts";
import { takeUp } from "../supervisor/take-up.ts";
import { admitRuns } from "./admission.ts";
import { standings } from "./predecessors.ts";
import { PATROL_SECONDS } from "./waiter.ts";

/** It never throws: a failure here is no failure of the caller's run, and the next patrol retries. */
export async function advanceQueue(host: Host): Promise<void> {
  try {
    if (!unfinishedEntries(host).some(({ usesQueue }) => usesQueue)) return;
    for (const record of runsInTheWay(host)) await takeUp(host, record);
    for (const id of await admitRuns(host)) {
      const record = loadRecord(host, id);
      if (record) await takeUp(host, record);
    }
  } catch {
    return;
  }
}

/** The runs that have a ticket, or a place or a result that a queued run is waiting for. */
function runsInTheWay(host: Host): RunRecord[] {
  const runs = loadUnfinished(host);
  const queued = runs.filter(({ phase }) => phase.is === "queued").map(({ plan }) => plan);
  const capped = new Set(queued.filter(({ parallel }) => parallel).map(({ backend }) => backend));
  const standingOf = standings(host, runs);
  const awaited = new Set(queued.flatMap((plan) => standingOf(plan).awaited));
  const listed = runs.filter(({ plan: { id, backend }, phase }) => {
    const isAwaited = awaited.delete(id);
    return phase.is === "queued" ? hasTicket(host, id) : isAwaited || capped.has(backend);
  });
  // The other awaited runs were started by a release that kept no list.
  return [...listed, ...[...awaited].flatMap((id) => loadRecord(host, id) ?? [])];
}

/** Supervises a run, and does its part for the queue. `caller` has this process's environment. */
export async function superviseAndAdvance(
  caller: Host,
  run: Run,
  signal?: AbortSignal,
): Promise<void> {
  const patrol = setInterval(() => {
    if (run.record.phase.is === "queued") advanceQueue(caller);
  }, PATROL_SECONDS * SECOND);
  try {
    await supervise(run, signal);
  } finally {
    clearInterval(patrol);
  }
  if (!run.isShuttingDown) await advanceQueue(caller);
}
