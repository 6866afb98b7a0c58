import { CommandError } from "../errors.ts";
import { noteDelivery } from "../run/amend.ts";
import { recoverIfCut } from "../run/recover.ts";
import { statePath } from "../store/home.ts";
import { findRecord } from "../store/lookup.ts";
import { checkWritable, loadRecords } from "../store/records.ts";
import type { Host } from "../system/host.ts";
import { suggestedCommand } from "../system/self.ts";
import { applyWork } from "../workspace/apply.ts";
import { Worktree } from "../workspace/worktree.ts";

/** Brings a worktree's work into the project, and returns the paths that it changed. */
export async function apply(host: Host, run: string): Promise<string[]> {
  const { id, worktree } = findRecord(host, run).plan;
  if (!worktree || worktree.throwaway) {
    const why = worktree ? "was read-only" : "worked in the project itself, not in a worktree";
    throw new CommandError(`nothing to apply: run ${id} ${why}`);
  }
  checkWritable(host, id);
  const { records } = loadRecords(host, ({ plan }) => plan.worktree?.id === worktree.id);
  const sharing = await Promise.all(records.map((record) => recoverIfCut(host, record)));
  const live = sharing.find(({ record }) => record.phase.is !== "ended");
  if (live) {
    const wait = suggestedCommand("wait", live.record.plan.id);
    throw new CommandError(`nothing was applied: the worktree is in use; first: ${wait}`);
  }
  const copy = Worktree.open(statePath(host, "worktrees", worktree.id));
  const paths = copy ? await applyWork(copy) : [];
  for (const { record } of sharing) noteDelivery(host, record, false);
  return paths;
}
