/** Hands a run to a supervisor that outlives the command, and waits for runs from outside. */
import fs from "node:fs";
import process from "node:process";
import { isUnfinished } from "../capture/result.ts";
import { EXIT } from "../errors.ts";
import type { RunRecord } from "../store/record.ts";
import { loadRecord } from "../store/records.ts";
import { sleep } from "../system/clock.ts";
import { selfCommand } from "../system/self.ts";
import { SECOND } from "../text/duration.ts";
import type { NewRun } from "./create.ts";
import { startHelper } from "./helper-process.ts";
import { settle, settleIfLost } from "./settle.ts";

const HANDOVER_MS = 30 * SECOND;
const POLL_MS = 100;

/** Starts us again in a session of our own. */
export function startDetached(...args: string[]): void {
  startHelper([...selfCommand(), ...args], "ignore");
}

/**
 * Resolves once the supervisor has signed the record. It is started through a process that exits
 * at once: some agents end a command by walking its descendants, and it must not be one.
 */
export async function handOver({ record, lifeline }: NewRun): Promise<RunRecord> {
  startDetached("internal-detach", record.plan.id);
  for (const deadline = Date.now() + HANDOVER_MS; Date.now() < deadline; await sleep(POLL_MS / 5)) {
    const stored = loadRecord(record.plan.id) ?? record;
    if (stored.supervisor.pid === process.pid) continue;
    if (lifeline !== undefined) fs.closeSync(lifeline);
    return stored;
  }
  const reason = "the background supervisor did not start: try without --wait";
  return await settle(record, { outcome: "failed", exitCode: EXIT.failed, reason });
}

/** Returns when all have ended, at the deadline, or when only waits that outlast it remain. */
export async function waitForRuns(
  initial: RunRecord[],
  waitMs: number,
  observe: (records: RunRecord[]) => void,
): Promise<RunRecord[]> {
  const deadline = Date.now() + waitMs;
  for (let records = initial;; await sleep(POLL_MS)) {
    records = await Promise.all(records.map(settleIfLost));
    observe(records);
    const mayEndInTime = records.some(({ result }) =>
      isUnfinished(result) &&
      (result.resume_at === null || Date.parse(result.resume_at) <= deadline)
    );
    if (!mayEndInTime || Date.now() >= deadline) return records;
  }
}
