/** A run's work as another model is shown it: the diff, and what the task was. */
import { checkEvidence } from "../check/wording.ts";
import { Refusal } from "../errors.ts";
import type { RunRecord } from "../store/record.ts";
import { lastStep } from "../store/steps.ts";
import type { Host } from "../system/host.ts";
import { Workspace } from "../work/index.ts";
import { aboutTheWork } from "./prompts/review.ts";
import { siteOf } from "./site.ts";
import { instructionsIn, lastReportOf, runsOfTask } from "./task.ts";

/** More than any model can read. */
export const DIFF_LIMIT = 4 * 1024 * 1024;

/** All that the task's runs have changed. A worktree holds it as one; in place, each has its part. */
export async function diffOfTask(host: Host, last: RunRecord): Promise<string> {
  const runs = last.plan.worktree
    ? [last]
    : runsOfTask(host, last).filter((run) =>
      !run.plan.readOnly && (run === last || run.result.work?.files.length)
    );
  let diff = "";
  for (const run of runs.filter((run) => lastStep(run, "prepared") ?? lastStep(run, "imported"))) {
    const part = await new Workspace(siteOf(host, run)).diffText(DIFF_LIMIT - diff.length);
    if (part === undefined) {
      throw new Refusal("the diff is over 4 MB, which no model can read: ignore generated files");
    }
    diff += part;
  }
  return diff;
}

export function backgroundOfReview(
  host: Host,
  record: RunRecord,
  sinceLastReview?: string,
): string {
  return aboutTheWork({
    instructions: instructionsIn(host, runsOfTask(host, record)),
    report: lastReportOf(host, record),
    check: checkEvidence(record.result) ?? "",
    sinceLastReview,
  });
}
