/** Makes a worktree: the project's files, a repository of their own, and the dependencies. */
import fs from "node:fs";
import { join } from "node:path";
import { makePrivateFolder } from "../../system/files.ts";
import type { Environment } from "../../system/platform.ts";
import { someOf } from "../../text/display.ts";
import { Baseline } from "../snapshot/baseline.ts";
import { checkOutProject } from "./checkout.ts";
import { ChildRepository, commitsOf, NO_FILTERS, readRefs } from "./child-repository.ts";
import { chooseCopies, Copier } from "./copies.ts";
import { type GitPath, sortedText } from "../git/paths.ts";
import { copyIndex, freeze, pinObjects } from "../git/private-git.ts";
import { NO_LIMITS } from "../snapshot/read-files.ts";
import type { Repository } from "../git/repository.ts";
import { SavedWork } from "../saved-work.ts";
import { readIndex } from "../snapshot/tracked-files.ts";
import { disown } from "../upkeep.ts";
import { Worktree } from "./worktree.ts";
import { NEW_WORKTREE, treePath } from "./state.ts";

interface Origin {
  env: Environment;
  repository: Repository;
  /** Our own files in the project. */
  ours: GitPath[];
  /** Where to keep the project's baseline. */
  baselineFolder: string;
}

export interface Created {
  worktree: Worktree;
  project: Baseline;
  warnings: string[];
}

/** `folder` does not exist yet. */
export async function createWorktree(given: string, origin: Origin): Promise<Created> {
  const { env, repository, ours, baselineFolder } = origin;
  makePrivateFolder(given);
  const folder = fs.realpathSync(given);
  const tree = treePath(folder, repository.root);
  fs.mkdirSync(tree, { recursive: true });
  const work = SavedWork.begin(folder, env, { repository, uncommitted: [], isInPlace: false });
  const store = work.store.create();
  const project = await Baseline.take(baselineFolder, repository, ours, {
    store,
    limits: NO_LIMITS,
  });
  work.state.uncommitted = project.state.uncommitted.map(([path]) => path);

  const [copies, index, refs] = await Promise.all([
    chooseCopies(project),
    readIndex(project.gitOf(0)),
    readRefs(repository, env),
  ]);
  const baseline = new Baseline(join(folder, "baseline"), env, {
    ...project.state,
    parts: project.state.parts.slice(0, 1)
      .map((part) => ({ ...part, repository: { ...repository, root: tree } })),
    known: [],
    watched: [],
    ignored: copies,
    ours: [],
  });
  const gitDirectory = baseline.gitDirectoryOf(0);
  const child = new ChildRepository(tree, repository, env);
  const history = join(folder, "history");
  freeze(repository, gitDirectory, [history]);
  fs.appendFileSync(join(gitDirectory, "info", "attributes"), NO_FILTERS);
  copyIndex(project.gitDirectoryOf(0), gitDirectory);
  pinObjects(repository, history);
  child.create(refs, history);

  const git = baseline.gitOf(0);
  const copier = new Copier({ from: repository.root, to: tree }, join(folder, "incoming"));
  const steps = [checkOutProject(project, index, git, store), copier.fetch(copies)] as const;
  // After a failure the folder is deleted, so nothing may still be writing in it.
  await Promise.allSettled(steps);
  const [{ copied, committed, unreadable }] = await Promise.all(steps);
  const message = "Uncommitted changes in the project";
  const startCommit = await child.commit(git, copied, repository.head, message);
  child.takeIndex(gitDirectory);
  copier.deliver();

  baseline.adopt(copied);
  baseline.state.uncommitted = committed;
  baseline.save();
  const knownCommits = commitsOf(refs);
  const worktree = new Worktree(work, { ...NEW_WORKTREE, startCommit, knownCommits, copies });
  disown(worktree, copies);
  // Last, because it marks the worktree as whole.
  work.save();
  const names = sortedText(unreadable);
  const lacking = names.length > 0
    ? [`unreadable, so not in the worktree: ${someOf(names, 5)}`]
    : [];
  return { worktree, project, warnings: [...project.warnings, ...lacking, ...copier.warnings] };
}
