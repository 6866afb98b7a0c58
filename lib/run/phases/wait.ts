/** The phases in which nothing runs. The world moves on meanwhile, so each checks it as it wakes. */
import { hasTicket, ticketFile } from "../../store/queue-files.ts";
import { hasRecord } from "../../store/records.ts";
import type { Fact } from "../../store/steps.ts";
import { sleep, waitUntil } from "../../system/clock.ts";
import { remove } from "../../system/files.ts";
import { changeOfBranch } from "../supervisor/branch.ts";
import { admitRuns } from "../queue/admission.ts";
import { standingOf, undoneWork } from "../queue/predecessors.ts";
import { keepOwnDirectory } from "../run-files.ts";
import type { Run } from "../run.ts";
import { MOST_LATE_MS, notLaunched, tooLate } from "../stops.ts";

const POLL_MS = 200;

export async function waitForReset(run: Run, until: number): Promise<Fact[]> {
  const { clock } = run.host;
  await waitUntil(until, run.stopSignal, clock);
  keepOwnDirectory(run, "after a wait");
  if (run.stop) return [];
  // Without its record, `status` would not show the run and `cancel` could not stop it.
  if (!hasRecord(run.host, run.plan.id)) return [stopFor(run, "its record has been deleted")];
  const lateMs = clock.now() - until;
  const obstacle = lateMs > MOST_LATE_MS
    ? tooLate(lateMs)
    : await changeOfBranch(run.host, run.record);
  return [obstacle ? stopFor(run, obstacle) : { is: "waited" }];
}

export async function waitInQueue(run: Run): Promise<Fact[]> {
  const { host, plan } = run;
  while (!run.stop && !hasTicket(host, plan.id)) await sleep(POLL_MS, run.stopSignal);
  keepOwnDirectory(run, "after a wait");
  if (run.stop) return [];
  const { awaited, fault } = standingOf(host, plan);
  if (!fault && awaited.length > 0) {
    // One of them was resumed just after the ticket came, so the run stays in the queue.
    remove(ticketFile(host, plan.id));
    await admitRuns(host).catch(() => {});
    await sleep(POLL_MS, run.stopSignal);
    return [];
  }
  const obstacle = fault ?? await undoneWork(host, plan) ?? await changeOfBranch(host, run.record);
  return [obstacle ? stopFor(run, obstacle) : { is: "admitted" }];
}

function stopFor(run: Run, obstacle: string): Fact {
  return { is: "stop", ...notLaunched(run.record.phase, obstacle) };
}
