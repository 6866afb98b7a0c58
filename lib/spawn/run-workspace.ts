/** Where the child works, and the evidence of what it changed there. */
import fs from "node:fs";
import { join, relative } from "node:path";
import { FILE, RETRY_PREFIX } from "../capture/run-directory.ts";
import { messageOf } from "../errors.ts";
import { findHome, statePath } from "../store/home.ts";
import { pathWithin } from "../system/platform.ts";
import { findRepository, type Repository } from "../workspace/repository.ts";
import type { Worktree } from "../workspace/worktree.ts";
import { realPathOfFuture } from "./places.ts";
import type { Run } from "./run.ts";

export interface Workspace {
  cwd: string;
  /** Puts the changed files in the result, and a worktree's work in the patch. */
  recordChanges(): Promise<void>;
  /** After the check, if there is one. */
  leave(): Promise<void>;
}

const nothing = (): Promise<void> => Promise.resolve();

export async function enterWorkspace(run: Run): Promise<Workspace> {
  const { project, worktree } = run.plan;
  const repository = await findRepository(project);
  if (!worktree) {
    return { cwd: project, recordChanges: await watchProject(run, repository), leave: nothing };
  }

  const { Worktree } = await import("../workspace/worktree.ts");
  const folder = statePath("worktrees", worktree.id);
  let copy = worktree.throwaway ? undefined : Worktree.open(folder);
  if (copy && !copy.isIntact) {
    throw new Error(`the worktree ${copy.path} is gone: apply its saved work and start a new run`);
  }
  if (!copy) {
    if (!repository) throw new Error(`${project} is no longer in a git repository`);
    copy = await Worktree.create(folder, repository, ownFolders(run));
  }
  run.record.startSnapshot = await copy.saveWork();
  const workspace = inWorktree(run, copy);
  fs.mkdirSync(workspace.cwd, { recursive: true });
  return workspace;
}

/** For a run whose supervisor died. What it knew of the project itself died with it. */
export async function recoverWorkspace(run: Run): Promise<Workspace | undefined> {
  if (!run.plan.worktree) return undefined;
  const { Worktree } = await import("../workspace/worktree.ts");
  const copy = Worktree.open(statePath("worktrees", run.plan.worktree.id));
  return copy && inWorktree(run, copy);
}

function inWorktree(run: Run, copy: Worktree): Workspace {
  const isThrowaway = run.plan.worktree?.throwaway;
  const describe = (): void =>
    run.update({
      worktree: {
        path: copy.path,
        left_out: copy.state.leftOut,
        unapplied: !isThrowaway && copy.hasUnappliedWork,
      },
    });
  describe();
  return {
    cwd: join(copy.path, relative(copy.state.repository.root, run.plan.project)),
    async recordChanges() {
      if (!copy.isIntact) throw new Error(`the worktree ${copy.path} is gone`);
      const end = await copy.saveWork();
      describe();
      const start = run.record.startSnapshot ?? end;
      run.update({ changed_files: await copy.snapshots.changedPaths(start, end) });
      if (!isThrowaway) run.directory.copyIn(FILE.patch, await copy.writePatch());
    },
    async leave() {
      if (isThrowaway) (await import("../workspace/worktree.ts")).removeWorktree(copy.folder);
      // Unless the child's work was saved first, this would disregard it too.
      else if (run.result.verify && run.result.changed_files) await copy.disregardChanges();
    },
  };
}

async function watchProject(run: Run, repository?: Repository): Promise<() => Promise<void>> {
  if (!repository) return nothing;
  // The child cannot write, so whatever changes meanwhile is the parent's own work.
  if (run.plan.readOnly) return () => Promise.resolve(run.update({ changed_files: [] }));
  const { watchChanges } = await import("../workspace/changes.ts");
  try {
    const listChanges = await watchChanges(repository);
    return async () => {
      const isOurs = ownFileTest(run, repository.root);
      run.update({ changed_files: (await listChanges()).filter((path) => !isOurs(path)) });
    };
  } catch (error) {
    run.warn(`the changed files are unknown: ${messageOf(error)}`);
    return nothing;
  }
}

/** Our folders, unless one is the project itself or holds it. */
function ownFolders({ plan }: Run): string[] {
  const home = findHome();
  return [plan.directory, ...(home ? [realPathOfFuture(home)] : [])]
    .filter((folder) => pathWithin(folder, plan.project) === undefined);
}

function ownFileTest(run: Run, root: string): (path: string) => boolean {
  const inRun = (name: string): string => join(run.plan.directory, name);
  const below = (path: string): string[] => [pathWithin(root, path) ?? []].flat();
  const files = new Set(Object.values(FILE).map(inRun).flatMap(below));
  const prefixes = [
    ...ownFolders(run).flatMap(below).map((folder) => `${folder}/`),
    ...below(inRun(RETRY_PREFIX)),
  ];
  return (path) => files.has(path) || prefixes.some((prefix) => path.startsWith(prefix));
}
