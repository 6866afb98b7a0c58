/**
 * Worktrees of 0.1.0. They are linked worktrees of the user's repository until a child enters one.
 * Their snapshots are trees in a store of their own, and only what was not yet applied is work.
 */
import { basename, join } from "node:path";
import * as z from "zod/mini";
import { readOrEmpty, remove, renamePatiently } from "../../system/files.ts";
import { Git } from "../git/git.ts";
import { repositorySchema } from "../git/repository.ts";
import { type Location, SavedWork, WORK_FILE } from "../saved-work.ts";
import { treeChanges } from "../snapshot/compare.ts";
import { isSame, pathsOf, sideOf, versionsOf } from "../snapshot/entry.ts";
import { readFiles } from "../snapshot/read-files.ts";
import { Store } from "../snapshot/store.ts";
import { Tracker } from "../snapshot/tracker.ts";
import { writeFiles } from "../snapshot/write-files.ts";
import { expectState } from "../state-file.ts";
import { ChildRepository, commitsOf, readRefs } from "../worktree/child-repository.ts";
import { NEW_WORKTREE } from "../worktree/state.ts";
import { Worktree } from "../worktree/worktree.ts";

const stateSchema = z.object({
  repository: repositorySchema,
  /** The files at the last look. */
  seen: z.string(),
  /** The same, without what a check left behind. */
  saved: z.string(),
  /** The part of `saved` that the project has. */
  applied: z.string(),
});

export async function convertFormat1(location: Location, isFinal: boolean): Promise<Worktree> {
  const { folder, env } = location;
  const old = expectState(join(folder, WORK_FILE), stateSchema);
  const { repository } = old;
  const work = SavedWork.begin(location, { repository, isInPlace: false });
  const { store } = work;
  await store.open(folder);
  const git = new Store(join(folder, "store"), repository, env).git.borrowing(store.objects);
  const changes = await treeChanges(git, old.applied, old.saved);
  await store.import(git, versionsOf(changes));
  work.advance(changes);
  const worktree = new Worktree(work, NEW_WORKTREE);
  if (!worktree.isIntact) return worktree;

  const { path, tracker } = worktree;
  if (isFinal) {
    const leftByCheck = await treeChanges(git, old.seen, old.saved);
    await store.import(git, versionsOf(leftByCheck));
    const now = await readFiles(store, path, pathsOf(leftByCheck));
    await writeFiles(
      store,
      path,
      leftByCheck.filter(({ path, from }) => isSame(now.get(path), from)),
    );
  }
  const linked = { ...tracker.repository, gitDirectory: registeredEntry(folder) ?? folder };
  const { tree } = await worktree.snapshot(new Tracker(store, tracker.folder, linked));
  const sinceApplied = await treeChanges(git, old.applied, tree);
  await store.import(git, sinceApplied.map(({ from }) => from));
  work.state.start = await store.treeWith(tree, sideOf(sinceApplied, "from"));
  work.noteSnapshot(tree);
  worktree.state = { ...NEW_WORKTREE, baseline: work.state.start };
  return worktree;
}

/** Gives a linked worktree a repository of its own, with all its files in the last commit. */
export async function detach(worktree: Worktree): Promise<void> {
  const { child, path, tracker, work: { folder, repository, env, snapshot } } = worktree;
  const entry = registeredEntry(folder);
  if (!entry || child.exists || snapshot === null) return;
  const [refs, head] = await Promise.all([
    readRefs(repository, env),
    Git.at(path, env).with({ GIT_DIR: entry }).line(["rev-parse", "--verify", "HEAD"]),
  ]);
  const incoming = join(folder, "incoming");
  const project = { ...repository, gitDirectory: entry, head };
  const draft = new ChildRepository(path, project, env, child.history, incoming);
  remove(incoming);
  draft.create({ ...refs, branch: undefined });
  const startCommit = await draft.commitStart(tracker, snapshot, "Uncommitted changes");
  worktree.update({ startCommit, knownCommits: commitsOf(refs) });
  remove(child.gitDirectory);
  renamePatiently(incoming, child.gitDirectory);
}

/** Deletes git's entry for such a worktree. `git worktree prune` would take the user's too. */
export function unregister(folder: string): void {
  const entry = registeredEntry(folder);
  if (entry) remove(entry);
}

/** Its folder in the user's git directory. */
function registeredEntry(folder: string): string | undefined {
  const entry = readOrEmpty(join(folder, "git-entry"));
  // git gives a pruned entry's name to the next worktree.
  const target = entry && readOrEmpty(join(entry, "gitdir"));
  return target.includes(`/${basename(folder)}/tree/`) ? entry : undefined;
}
