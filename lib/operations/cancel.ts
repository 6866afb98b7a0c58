import type { RunResult } from "../capture/result.ts";
import { CommandError } from "../errors.ts";
import { advanceQueue } from "../run/queue/advance.ts";
import { recover, recoverIfCut } from "../run/supervisor/recover.ts";
import { CANCELLED } from "../run/stops.ts";
import { type Inspection, SILENCE_MS, takeCustody } from "../store/custody.ts";
import { sharesProcesses } from "../store/location.ts";
import { findRecord } from "../store/lookup.ts";
import { hasTicket, ringBell } from "../store/queue-files.ts";
import type { RunRecord } from "../store/record.ts";
import { checkWritable, loadRecord, requestCancel } from "../store/records.ts";
import { markShown } from "../store/run-index.ts";
import { readTerm } from "../store/terms.ts";
import { countdown } from "../system/clock.ts";
import type { Host } from "../system/host.ts";
import { ProcessTree } from "../system/process-tree.ts";
import { SECOND } from "../text/duration.ts";

const PATIENCE_MS = 30 * SECOND;
const POLL_MS = 100;

export interface Cancelling {
  result: RunResult;
  hadEnded: boolean;
}

/** Stops runs and every process that they started. An unknown run refuses the whole call. */
export async function cancelRuns(host: Host, runs: readonly string[]): Promise<Cancelling[]> {
  const named = runs.map((run) => findRecord(host, run));
  const records = [...new Map(named.map((record) => [record.plan.id, record])).values()];
  const unfinished = records.filter(({ phase }) => phase.is !== "ended").map(({ plan }) => plan.id);
  for (const id of unfinished) checkWritable(host, id);
  // All are asked first, so that the end of one does not start the next in the queue.
  for (const id of unfinished) requestCancel(host, id);
  const outcomes: Cancelling[] = [];
  const errors: unknown[] = [];
  for (const record of records) {
    await cancelOne(host, record).then(
      (each) => outcomes.push(each),
      (error) => errors.push(error),
    );
  }
  if (errors.length > 0) throw errors[0];
  for (const { result } of outcomes) markShown(host, result.id);
  if (unfinished.length > 0) await advanceQueue(host);
  return outcomes;
}

async function cancelOne(host: Host, record: RunRecord): Promise<Cancelling> {
  if (record.phase.is === "ended") {
    await new ProcessTree(record.tree).end();
    return { result: record.result, hadEnded: true };
  }
  for (const timeLeft = countdown(PATIENCE_MS, host.clock);; await host.clock.sleep(POLL_MS)) {
    const isOverdue = timeLeft() === 0;
    const found = await recoverIfCut(host, record);
    const isUnanswered = found.record.phase.is !== "ended" && willNotAnswer(host, found, isOverdue);
    record = isUnanswered ? await endTerm(host, found) : found.record;
    if (record.phase.is === "ended") return { result: record.result, hadEnded: false };
    if (isOverdue) break;
  }
  await new ProcessTree(record.tree).end();
  throw new CommandError(
    `the processes of run ${record.plan.id} were ended, but its supervisor (pid ` +
      `${record.supervisor.pid}) is still in the phase "${record.phase.is}": wait for it, or if ` +
      "it is suspended, let it continue",
  );
}

/** Whether to end the run without its supervisor. One that is busy saving the work is left to it. */
function willNotAnswer(host: Host, { record, term }: Inspection, isOverdue: boolean): boolean {
  const { plan: { id }, phase } = record;
  // A waiter does not listen for `cancel`.
  if (phase.is === "queued" && !hasTicket(host, id)) return true;
  const { holder, heartbeatAt } = readTerm(host, id, term);
  // An earlier release would not notice that its term has ended.
  if (!holder) return false;
  const isSilent = Date.now() - heartbeatAt >= SILENCE_MS;
  return sharesProcesses(holder.location) ? isSilent && isOverdue : isSilent || isOverdue;
}

async function endTerm(host: Host, { record, term }: Inspection): Promise<RunRecord> {
  const { id } = record.plan;
  const custody = takeCustody(host, id, term);
  if (!custody) return record;
  ringBell(host, id);
  return await recover(host, loadRecord(host, id) ?? record, custody, CANCELLED);
}
