/** What a run's result says of its files. */
import type { RunResult } from "../capture/result.ts";
import type { RunState } from "../store/record.ts";
import { lastStep, stepsOf } from "../store/steps.ts";

export function filesOf(
  state: RunState,
): Pick<RunResult, "changed_files" | "changed_meanwhile" | "work" | "worktree"> {
  const work = stepsOf(state, "saved").findLast((step) => step.work)?.work;
  const worktree = lastStep(state, "prepared")?.place.worktree;
  return {
    changed_files: work?.changed ?? null,
    changed_meanwhile: lastStep(state, "closed")?.changedMeanwhile ?? null,
    work: work && !state.plan.readOnly
      ? {
        files: work.files,
        lines_added: work.linesAdded,
        lines_removed: work.linesRemoved,
        ignored: work.ignored,
        commits: work.commits,
        thrown_away: work.thrownAway,
        not_kept: work.notKept,
      }
      : null,
    worktree: worktree
      ? { path: worktree.path, left_out: worktree.leftOut, unapplied: work?.unapplied ?? false }
      : null,
  };
}
