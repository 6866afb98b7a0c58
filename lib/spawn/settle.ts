/** Ends a run whose supervisor is gone, from its record and the output that reached the disk. */
import type { Stop } from "../capture/judge.ts";
import { isUnfinished } from "../capture/result.ts";
import { FILE, RunDirectory } from "../capture/run-directory.ts";
import { Transcript } from "../capture/transcript.ts";
import { EXIT } from "../errors.ts";
import { inspect, LOST_REASON, lostResult } from "../store/lookup.ts";
import type { RunRecord } from "../store/record.ts";
import { checkWritable, loadRecord } from "../store/records.ts";
import { chunksOf } from "../system/files.ts";
import { concludeAttempt, type Conclusion } from "./conclude.ts";
import { finishRun } from "./finish.ts";
import { recoverWorkspace } from "./run-workspace.ts";
import { Run } from "./run.ts";
import { gatherEvidence } from "./supervisor.ts";

export const LOST: Stop = { outcome: "lost", exitCode: EXIT.failed, reason: LOST_REASON };

export async function settleIfLost(seen: RunRecord): Promise<RunRecord> {
  const { record, state } = await inspect(seen);
  if (state !== "lost") return record;
  try {
    checkWritable(record.plan.id);
  } catch {
    return { ...record, result: lostResult(record) };
  }
  return await settle(record, LOST);
}

/** Safe to do twice, even at once: every step ends in the same state. */
export async function settle(record: RunRecord, stop: Stop): Promise<RunRecord> {
  const run = new Run(record);
  // A supervisor forgets the root when it exits, so it was ours for as long as that one lived.
  const { tree: { root }, supervisor } = record;
  if (root) root.until = Math.max(root.until, supervisor.seenAt);
  run.requestStop(stop);
  await run.tree.end();
  const stored = record.stored ? loadRecord(record.plan.id) : undefined;
  if (stored && !isUnfinished(stored.result)) return stored;

  const attempts: Conclusion[] = [];
  for (const attempt of record.attempts) {
    const directory = new RunDirectory(attempt.directory);
    const transcript = new Transcript(run.adapter, attempt.resumedId);
    if (directory.isIntact()) {
      for (const chunk of chunksOf(directory.file(FILE.events))) transcript.readStdout(chunk);
    }
    attempts.push(await concludeAttempt(run, attempt, transcript, null));
  }
  await gatherEvidence(run, async () => {
    const workspace = await recoverWorkspace(run);
    // Once the check has begun, the work is saved and any further change is the check's.
    if (!run.result.verify) await workspace?.recordChanges();
    await workspace?.leave();
  });
  finishRun(run, attempts);
  return run.record;
}
