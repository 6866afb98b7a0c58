/** Adds to the history of a run that has ended. */
import { RunDirectory } from "../capture/run-directory.ts";
import type { RunRecord } from "../store/record.ts";
import { saveRecord } from "../store/records.ts";
import { lastStep } from "../store/steps.ts";
import type { Host } from "../system/host.ts";
import { advance } from "./next.ts";
import { holdsThisRun } from "./run-files.ts";
import { toResult } from "./to-result.ts";

/** Notes whether the run's worktree now holds work that the project lacks, or is gone. */
export function noteDelivery(
  host: Host,
  record: RunRecord,
  fate: "unapplied" | "applied" | "discarded",
): void {
  const { worktree } = record.result;
  if (!worktree || (worktree.state === fate && lastStep(record, "delivered"))) return;
  const state = advance(record, [{
    is: "delivered",
    unapplied: fate === "unapplied",
    isDiscarded: fate === "discarded",
    at: host.clock.now(),
    warnings: [],
  }]);
  const result = toResult(state);
  saveRecord(host, { ...state, result });
  const directory = new RunDirectory(result.run);
  if (directory.isIntact() && holdsThisRun(state)) directory.writeResult(result);
}
