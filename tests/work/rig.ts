/** A run's workspace without a run: the test plays the child. */
import { land } from "../../lib/work/landing.ts";
import { Shelf } from "../../lib/work/shelf.ts";
import { Workspace } from "../../lib/work/workspace.ts";

let runs = 0;

function fail(warning) {
  throw new Error(warning);
}

export async function begin(box, { inWorktree, readOnly = false }) {
  const runId = `run-${++runs}`;
  const site = {
    env: box.env,
    home: box.state,
    runId,
    runDirectory: box.folder("runs", runId),
    project: box.project,
    readOnly,
    worktree: inWorktree ? { id: runId, throwaway: false } : null,
    hasSetup: false,
  };
  // A new one for each step, as after a restart.
  const workspace = () => new Workspace(site);
  const { cwd, warnings } = await workspace().prepare();
  warnings.forEach(fail);
  const deliver = async (action) => {
    const shelf = new Shelf(site);
    const { work } = await shelf.open();
    const journal = shelf.journalOf(box.project);
    return journal.exclusively(() => land(work, journal, { action, runId, marksConflicts: false }));
  };
  return {
    cwd,
    workspace,
    save: () => workspace().saveWork(fail),
    leave: () => workspace().leave(fail),
    apply: () => deliver("apply"),
    undo: () => deliver("undo"),
  };
}
