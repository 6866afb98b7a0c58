/** Makes a worktree, or opens one again for a resume. */
import fs from "node:fs";
import { join, relative } from "node:path";
import { messageOf, orUndefined } from "../../errors.ts";
import { makePrivateFolder, realPath, remove } from "../../system/files.ts";
import { someOf } from "../../text/display.ts";
import { detach } from "../formats/index.ts";
import { sortedText, toText, withoutSlash } from "../git/paths.ts";
import type { Repository } from "../git/repository.ts";
import { notYetApplied, withTheirEarlier } from "../merge/earlier.ts";
import { planMerge } from "../merge/merge.ts";
import { findMoves } from "../merge/moves.ts";
import { recordOf } from "../merge/pending.ts";
import { ProjectFiles } from "../merge/project-files.ts";
import { SavedWork } from "../saved-work.ts";
import { ownPaths, type RunRef, type Site } from "../site.ts";
import { Disk } from "../snapshot/disk.ts";
import { sideOf } from "../snapshot/entry.ts";
import { LIMITS } from "../snapshot/limits.ts";
import { ProjectStore, withProjectLock } from "../snapshot/project-store.ts";
import type { Snapshot } from "../snapshot/tracker.ts";
import { watchProject } from "../snapshot/watch.ts";
import type { Place } from "../summary.ts";
import { recordSize } from "../usage.ts";
import { WorkFolder } from "../work-folder.ts";
import { commitsOf } from "./child-repository.ts";
import { putBack } from "./commands.ts";
import { chooseCopies, isEnvironment } from "./copies.ts";
import { type Contents, fillFolder } from "./fill.ts";
import { contentsOfRun } from "./scratch.ts";
import { refill, restoreCopies } from "./space.ts";
import { NEW_WORKTREE } from "./state.ts";
import { Worktree } from "./worktree.ts";

const MOST_LEFT_OUT = 20;

/** The work of the runs in `Site.after` cannot be combined. */
export class WorkConflict extends Error {}

interface Entered {
  worktree: Worktree;
  project: Snapshot;
  warnings: string[];
}

export async function enterWorktree(site: Site, repository: Repository): Promise<Place> {
  const { project, runId, hasSetup, home } = site;
  const folder = new WorkFolder(site);
  const isNew = site.worktree?.throwaway || site.worktree?.id === runId;
  const entered = await (isNew ? create : reopen)(site, folder, repository);
  const { worktree, warnings } = entered;
  const needsSetup = hasSetup && worktree.state.setup !== "done";
  const starts = { ...worktree.state.starts, [runId]: worktree.work.last };
  worktree.update({ starts, setup: needsSetup ? "running" : "done" });
  if (!needsSetup) worktree.beginTurn();
  recordSize(home, folder.path, worktree.state.bytes);
  const cwd = join(worktree.path, relative(repository.root, project));
  fs.mkdirSync(cwd, { recursive: true });
  const disk = new Disk(worktree.path);
  const leftOut = entered.project.ignored
    .filter((path) => !disk.status(withoutSlash(path)) && !isEnvironment(repository.root, path))
    .slice(0, MOST_LEFT_OUT).map(toText);
  return { cwd, worktree: { path: worktree.path, leftOut, needsSetup }, warnings };
}

async function create(site: Site, folder: WorkFolder, repository: Repository): Promise<Entered> {
  const { env, home, copyOf, after = [] } = site;
  folder.remove();
  makePrivateFolder(folder.path);
  try {
    const store = new ProjectStore(home, repository, env);
    const ours = ownPaths(site, repository);
    const earlier = await withTheirEarlier(after, site);
    const project = await watchProject(folder.watchPath, store, ours, copyOf ? LIMITS : undefined);
    const contents: Contents = copyOf
      ? await contentsOfRun(
        await new WorkFolder({ ...site, ...copyOf }).open(),
        site.project,
        project,
      )
      : {
        snapshot: await withWorkOf(earlier, site, store, project.tree),
        copies: await chooseCopies(repository, env, project.ignored, site.project),
        source: repository.root,
        takesUnkept: false,
      };
    const { snapshot, commit, refs, bytes, warnings } = await fillFolder(
      folder.path,
      store,
      contents,
    );
    const work = SavedWork.begin({ env, home, folder: realPath(folder.path) }, {
      repository,
      branch: refs.branch?.replace(/^refs\/heads\//, "") ?? null,
      isInPlace: false,
      earlier,
      start: contents.snapshot,
    });
    work.noteSnapshot(snapshot);
    const worktree = new Worktree(work, {
      ...NEW_WORKTREE,
      startCommit: commit,
      knownCommits: commitsOf(refs),
      baseline: snapshot,
      copies: contents.copies,
      bytes,
    });
    worktree.disown(contents.copies);
    // Last, because it marks the worktree as whole.
    work.save();
    return { worktree, project, warnings: [...project.warnings, ...warnings] };
  } catch (error) {
    for (const path of [folder.path, folder.watchPath]) orUndefined(() => remove(path));
    if (error instanceof WorkConflict) throw error;
    throw new Error(`the worktree could not be made: ${messageOf(error)}`);
  }
}

async function reopen(site: Site, folder: WorkFolder, repository: Repository): Promise<Entered> {
  const { env, home } = site;
  // An apply or a discard that is under way ends first. A later one sees that this run has begun.
  await withProjectLock(home, repository.root, () => Promise.resolve());
  const worktree = await folder.openIntactWorktree();
  if (worktree.state.setup === "running") await putBack(worktree);
  await worktree.save();
  await refill(worktree);
  await detach(worktree);
  const store = new ProjectStore(home, repository, env);
  const project = await watchProject(folder.watchPath, store, ownPaths(site, repository), LIMITS);
  const wanted = await chooseCopies(repository, env, project.ignored, site.project);
  return { worktree, project, warnings: await restoreCopies(worktree, wanted) };
}

/** The project's snapshot, with what it lacks of these runs' work. */
async function withWorkOf(
  runs: RunRef[],
  site: Site,
  store: ProjectStore,
  snapshot: string,
): Promise<string> {
  if (runs.length === 0) return snapshot;
  const project = new ProjectFiles(store);
  const lacking = await withProjectLock(site.home, store.repository.root, async () => {
    for (const run of runs) {
      const folder = new WorkFolder({ ...site, ...run });
      if (!folder.hasState) continue;
      const held = await folder.open();
      await held.catchUp();
      held.work.state.isBuiltOn = true;
      held.work.save();
    }
    return await notYetApplied(runs, site);
  });
  const laid: string[] = [];
  for (const { run: { runId }, worktree, applied } of lacking) {
    if (!worktree) throw new WorkConflict(`the work of run ${runId} was discarded`);
    const { work } = worktree;
    const { steps } = await planMerge(project, work.chain.slice(applied), {
      label: runId,
      record: { ...recordOf(work), applications: [] },
      findMoves: (missing, taken) => findMoves(work, project, missing, taken),
    });
    const conflicts = steps.flatMap(({ conflict, result }) => conflict && result?.path || []);
    const paths = sortedText([...conflicts, ...project.blockedPaths()]);
    if (paths.length > 0) {
      const others = ["the project", ...laid].join(" or ");
      throw new WorkConflict(
        `the work of run ${runId} conflicts in ${someOf(paths, 10)} with ${others}`,
      );
    }
    laid.push(`run ${runId}`);
  }
  return await store.treeWith(snapshot, sideOf(project.changes, "to"));
}
