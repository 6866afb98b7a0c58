import { isUnfinished } from "../capture/result.ts";
import { CommandError, EXIT } from "../errors.ts";
import { print } from "../output/print.ts";
import { keepOnly } from "../permissions.ts";
import { Run } from "../spawn/run.ts";
import { settleIfLost } from "../spawn/settle.ts";
import { statePath } from "../store/home.ts";
import { findRecord } from "../store/lookup.ts";
import type { RunRecord } from "../store/record.ts";
import { checkWritable, loadRecords } from "../store/records.ts";
import { suggestedCommand } from "../system/self.ts";
import { someOf } from "../text/display.ts";
import { applyWork } from "../workspace/apply.ts";
import { Worktree } from "../workspace/worktree.ts";
import { defineCommand } from "./command.ts";

export const apply = defineCommand({
  name: "apply",
  about: "Brings the work in a run's worktree into the project, wholly or not at all.\n" +
    "Nothing is staged or committed. A second apply brings only what is new.",
  examples: ["apply RUN"],
  operands: "RUN",
  options: {},
  async run(_options, [run = ""]) {
    keepOnly("spawn", "workspace");
    const { id, worktree } = findRecord(run).plan;
    if (!worktree || worktree.throwaway) {
      const why = worktree ? "was read-only" : "worked in the project itself, not in a worktree";
      throw new CommandError(`nothing to apply: run ${id} ${why}`);
    }
    checkWritable(id);
    const sharing = await Promise.all(
      loadRecords().records.filter(({ plan }) => plan.worktree?.id === worktree.id).map(
        settleIfLost,
      ),
    );
    const live = sharing.find(({ result }) => isUnfinished(result));
    if (live) {
      const wait = suggestedCommand("wait", live.plan.id);
      throw new CommandError(`nothing was applied: the worktree is in use; first: ${wait}`);
    }
    const copy = Worktree.open(statePath("worktrees", worktree.id));
    const paths = copy ? await applyWork(copy) : [];
    sharing.forEach(markApplied);
    print(paths.length === 0 ? "nothing new to apply" : `applied: ${someOf(paths, 20)}`);
    return EXIT.ok;
  },
});

function markApplied(record: RunRecord): void {
  const run = new Run(record);
  if (!run.result.worktree?.unapplied) return;
  run.update({ worktree: { ...run.result.worktree, unapplied: false } });
  run.save();
  if (run.directory.isIntact()) run.writeResult(run.directory);
}
