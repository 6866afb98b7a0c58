/** Hands a run to a supervisor of its own, which outlives the command. */
import { EXIT, orUndefined } from "../../errors.ts";
import { type Custody, endCustody, takeCustody } from "../../store/custody.ts";
import { hasTicket } from "../../store/queue-files.ts";
import type { RunRecord } from "../../store/record.ts";
import { loadRecord } from "../../store/records.ts";
import { sleep } from "../../system/clock.ts";
import type { Host } from "../../system/host.ts";
import { selfCommand } from "../../system/self.ts";
import { SECOND } from "../../text/duration.ts";
import { startHelper } from "./helper-process.ts";
import { startWaiter } from "../queue/waiter.ts";
import { recover } from "./recover.ts";

const HANDOVER_MS = 30 * SECOND;
const POLL_MS = 20;

/** Starts us again in a session of our own, for the run that is in the hands of `term`. */
export function startDetached(host: Host, command: string, id: string, term: number): void {
  startHelper(host, [...selfCommand(), command, id, String(term)], "ignore");
}

/**
 * Resolves once the supervisor has signed the record. It is started through a process that exits
 * at once: some agents end a command by walking its descendants, and it must not be one. A
 * queued run gets only a waiter, where the system can have one.
 */
export async function handOver(
  host: Host,
  record: RunRecord,
  custody: Custody,
): Promise<RunRecord> {
  const { id } = record.plan;
  const isInQueue = record.phase.is === "queued" && !hasTicket(host, id);
  if (isInQueue && startWaiter(host, id, custody)) {
    endCustody(custody);
    return record;
  }
  startDetached(host, "internal-detach", id, custody.term);
  let stored = record;
  for (let waited = 0; waited < HANDOVER_MS; waited += POLL_MS) {
    stored = loadRecord(host, id) ?? stored;
    const isLeavingQueue = stored.phase.is === "queued" && !isInQueue;
    if (stored.supervisor.term > custody.term && !isLeavingQueue) break;
    await sleep(POLL_MS);
  }
  // Taking the supervisor's term keeps it from starting late.
  const regained = stored.supervisor.term <= custody.term &&
    orUndefined(() => takeCustody(host, id, custody.term));
  endCustody(custody);
  if (!regained) return stored;
  const reason = "the background supervisor did not start; a run in the foreground needs none";
  const stop = { outcome: "failed", exitCode: EXIT.failed, reason, keepsWaiting: true } as const;
  return await recover(host, stored, regained, stop);
}
