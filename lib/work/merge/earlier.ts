/** The work of the runs that another run comes after. */
import type { RunRef, Site } from "../site.ts";
import { isSame } from "../snapshot/entry.ts";
import { WorkFolder } from "../work-folder.ts";
import type { Worktree } from "../worktree/worktree.ts";
import { ProjectFiles } from "./project-files.ts";

export interface EarlierWork {
  run: RunRef;
  /** `undefined` if it was discarded before it was applied. */
  worktree: Worktree | undefined;
  /** The position in its chain of the version that has been applied. */
  applied: number;
}

type Place = Pick<Site, "home" | "env">;

/** The runs with a worktree, each after those that it came after, and no worktree twice. */
export async function withTheirEarlier(runs: RunRef[], place: Place): Promise<RunRef[]> {
  const byFolder = new Map<string, RunRef>();
  for (const run of runs) {
    const folder = new WorkFolder({ ...place, ...run });
    const earlier = run.worktree && folder.hasState ? (await folder.open()).work.state.earlier : [];
    for (const { runId, worktree } of [...earlier, run]) {
      // Work in place is in the project already, and a read-only run has none.
      if (worktree) byFolder.set(worktree.id, { runId, worktree: { id: worktree.id } });
    }
  }
  return [...byFolder.values()];
}

/**
 * Those of these runs whose last version has not been applied. What the user has made of applied
 * work is their business, unless they have taken all of it out again.
 */
export async function notYetApplied(runs: RunRef[], place: Place): Promise<EarlierWork[]> {
  const lacking: EarlierWork[] = [];
  const builtUpon = new Set<string | undefined>();
  for (const run of runs.toReversed()) {
    const folder = new WorkFolder({ ...place, ...run });
    if (folder.isGivenUp) lacking.unshift({ run, worktree: undefined, applied: 0 });
    // `clean` deletes only work that the project has.
    if (folder.isEmpty) continue;
    const worktree = await folder.openWorktree();
    const { state, last } = worktree.work;
    const latest = state.applications?.at(-1);
    const isThere = latest?.lacking.length === 0 &&
      (builtUpon.has(run.worktree?.id) || !await isTakenOut(worktree));
    const applied = isThere ? latest.version : 0;
    if (applied < last) lacking.unshift({ run, worktree, applied });
    if (applied > 0) { for (const earlier of state.earlier) builtUpon.add(earlier.worktree?.id); }
  }
  return lacking;
}

/** Whether every file that the work wrote is as it was found. */
function isTakenOut({ work }: Worktree): Promise<boolean> {
  const found = new Map(work.written.toReversed().map(({ path, from }) => [path, from]));
  return work.store.withScratch(async (scratch) => {
    const project = new ProjectFiles(scratch);
    await project.read([...found.keys()]);
    return found.size > 0 &&
      [...found].every(([path, from]) => isSame(project.planned.get(path), from));
  });
}
