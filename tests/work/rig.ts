/** A run's workspace without a run: the test plays the child. */
import {
  DeliveryPlan,
  lockingProject,
  reasonToKeep,
  WorkFolder,
  Workspace,
} from "../../lib/work/index.ts";
import { sh } from "../support/work.ts";

let runs = 0;

function fail(warning) {
  throw new Error(warning);
}

/** Any other option goes into the run's `Site`. */
export async function begin(box, { inWorktree, warn = fail, ...others }) {
  const runId = `run-${++runs}`;
  const site = {
    env: box.env,
    home: box.state,
    runId,
    runDirectory: box.folder("runs", runId),
    project: box.project,
    readOnly: false,
    worktree: inWorktree ? { id: runId, throwaway: false } : null,
    hasSetup: false,
    ...others,
  };
  // A new one for each step, as after a restart.
  const workspace = () => new Workspace(site);
  const { cwd, warnings } = await workspace().prepare();
  warnings.forEach(warn);
  const open = () => new WorkFolder(site).open();
  const deliver = (makePlan, merge) =>
    lockingProject(site, box.project, async (transaction) => {
      const plan = await makePlan({ site, held: await open() });
      const { conflicts, unmerged, blocked, moves } = plan;
      const isWritten = blocked.length === 0 && (merge || conflicts.length + unmerged.length === 0);
      const changes = isWritten ? Object.values(plan.changes).flat().sort() : [];
      if (isWritten) await plan.commit(transaction);
      return { isWritten, changes, conflicts, unmerged, blocked, moves };
    });
  return {
    site,
    cwd,
    workspace,
    open,
    save: () => workspace().saveWork(fail),
    leave: () => workspace().leave(fail),
    /** Runs `command` as the check, and returns what the workspace says before and after. */
    async check(command) {
      const outsideWork = await workspace().beforeCheck();
      command();
      return { outsideWork, work: await workspace().finishCheck(fail) };
    },
    apply: ({ merge } = {}) => deliver((target) => DeliveryPlan.toApply([target]), merge),
    undo: ({ merge, paths } = {}) => deliver((target) => DeliveryPlan.toUndo(target, paths), merge),
    /** The files that `diff` shows. */
    async pending() {
      const { files } = await workspace().diff({ stat: true, pathspecs: () => [] });
      return files.map(({ path }) => path);
    },
    reasonToKeep: async () => reasonToKeep(await open()),
  };
}

/** A turn in which the child runs this script. Returns the work. */
export async function turn(box, run, script) {
  sh(box, script, run.cwd);
  return await run.save();
}
