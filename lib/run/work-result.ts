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
        deleted: work.deleted,
        reverted: work.reverted,
        changed_by_check: work.changedByCheck,
        uncertain: work.uncertain,
        concurrent_runs: work.concurrentRuns,
        lost_commits: work.lostCommits,
        switched_branch: work.switched,
      }
      : null,
    worktree: worktree
      ? { path: worktree.path, left_out: worktree.leftOut, ...fateOf(state, work?.unapplied) }
      : null,
  };
}

/** Work that is discarded after it was applied stays `applied`. */
export function fateOf(
  state: RunState,
  wasUnapplied = false,
): Pick<NonNullable<RunResult["worktree"]>, "unapplied" | "state"> {
  const deliveries = stepsOf(state, "delivered");
  const last = deliveries.findLast(({ isDiscarded }) => !isDiscarded);
  const unapplied = last?.unapplied ?? wasUnapplied;
  if (last && !unapplied) return { unapplied, state: "applied" };
  if (deliveries.at(-1)?.isDiscarded) return { unapplied: false, state: "discarded" };
  return { unapplied, state: unapplied ? "unapplied" : null };
}
