/** The phases in which nothing runs. The world moves on meanwhile, so each checks it as it wakes. */
import { hasTicket } from "../../store/queue-files.ts";
import type { Fact } from "../../store/steps.ts";
import { sleep, waitUntil } from "../../system/clock.ts";
import { changeOfBranch } from "../supervisor/branch.ts";
import { standingOf } from "../queue/admission.ts";
import { keepOwnDirectory } from "../run-files.ts";
import type { Run } from "../run.ts";
import { MOST_LATE_MS, notLaunched, tooLate } from "../stops.ts";

const POLL_MS = 200;

export async function waitForReset(run: Run, until: number): Promise<Fact[]> {
  const { clock } = run.host;
  await waitUntil(until, run.stopSignal, clock);
  keepOwnDirectory(run, "after a wait");
  if (run.stop) return [];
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
  const [badPredecessor] = plan.after.flatMap((id) => {
    const { fault } = standingOf(host, id);
    return fault ? [`it comes after run ${id}, which ${fault}`] : [];
  });
  const obstacle = badPredecessor ?? await changeOfBranch(host, run.record);
  return [obstacle ? stopFor(run, obstacle) : { is: "admitted" }];
}

function stopFor(run: Run, obstacle: string): Fact {
  return { is: "stop", ...notLaunched(run.record.phase, obstacle) };
}
