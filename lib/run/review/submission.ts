/** A run's work as another model is shown it: the diff, and what the task was. */
import { checkEvidence } from "../../check/wording.ts";
import { Refusal } from "../../errors.ts";
import type { RunRecord } from "../../store/record.ts";
import type { Host } from "../../system/host.ts";
import { Workspace } from "../../work/index.ts";
import { aboutTheWork, type Submission } from "../prompts/review.ts";
import { presentSnapshot } from "./policy.ts";
import { siteOf } from "../site.ts";
import { instructionsIn, lastReportOf, runsOfTask } from "../task.ts";

/** More than any model can read. */
export const DIFF_LIMIT = 4 * 1024 * 1024;

/** All that the task's runs have changed. `last` is the latest of them that had a folder. */
export async function diffOfTask(host: Host, last: RunRecord): Promise<string> {
  const diff = await new Workspace(siteOf(host, last)).diffText(DIFF_LIMIT);
  if (diff !== undefined) return diff;
  throw new Refusal("the diff is over 4 MB, which no model can read: ignore generated files");
}

/** Takes in what a person has edited in a finished run's worktree. Says whether that outdates its check. */
export async function catchUpWith(host: Host, record: RunRecord): Promise<boolean> {
  const snapshot = await new Workspace(siteOf(host, record)).catchUp();
  const saved = presentSnapshot(record);
  // Runs from before format 3 have another kind of id, and no check that is tied to one.
  return record.result.check !== null && saved !== undefined && snapshot !== saved;
}

export function backgroundOfReview(
  host: Host,
  record: RunRecord,
  more: Pick<Submission, "sinceLastReview" | "isCheckStale">,
): string {
  return aboutTheWork({
    instructions: instructionsIn(host, runsOfTask(host, record)),
    report: lastReportOf(host, record),
    check: checkEvidence(record.result) ?? "",
    ...more,
  });
}
