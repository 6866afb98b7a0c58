/**
 * Worktrees of 0.1.0. They are linked worktrees of the user's repository until a child enters one.
 * Their snapshots are git trees, from which the work that was not yet applied is taken over.
 */
import fs from "node:fs";
import { basename, join } from "node:path";
import * as z from "zod/mini";
import { readOrEmpty, remove, renamePatiently } from "../system/files.ts";
import type { Environment } from "../system/platform.ts";
import { parseJson } from "../text/json.ts";
import { Baseline } from "./snapshot/baseline.ts";
import { ChildRepository, commitsOf, readRefs } from "./worktree/child-repository.ts";
import { idsOf, isSame, sideOf } from "./snapshot/entry.ts";
import { Git } from "./git/git.ts";
import { treeChanges } from "./snapshot/compare.ts";
import { freeze, pinObjects, UNTRACKED } from "./git/private-git.ts";
import { NO_LIMITS, readFiles } from "./snapshot/read-files.ts";
import { repositorySchema } from "./git/repository.ts";
import { SavedWork } from "./saved-work.ts";
import { RAW_ATTRIBUTES } from "./snapshot/store.ts";
import { Worktree } from "./worktree/worktree.ts";
import { gitEntryOf, NEW_WORKTREE } from "./worktree/state.ts";
import { writeFiles } from "./snapshot/write-files.ts";

const stateSchema = z.object({
  format: z.literal(1),
  repository: repositorySchema,
  /** The files at the last look. */
  seen: z.string(),
  /** The same, without what a check left behind. */
  saved: z.string(),
  /** The part of `saved` that the project has. */
  applied: z.string(),
});

export function readFormat1(folder: string): z.infer<typeof stateSchema> | undefined {
  return parseJson(readOrEmpty(join(folder, "state.json")), stateSchema);
}

/** Until its last step the old state holds, so after a kill it starts again. */
export async function upgrade(folder: string, env: Environment): Promise<void> {
  const old = readFormat1(folder);
  if (!old) return;
  const { repository } = old;
  const work = SavedWork.begin(folder, env, { repository, uncommitted: [], isInPlace: false });
  const { store } = work;
  const changes = await treeChanges(store.git, old.applied, old.saved);
  await store.fetch(store.git, idsOf(changes));
  work.advance(changes);
  const worktree = new Worktree(work, { ...NEW_WORKTREE, seen: [...sideOf(changes, "to")] });

  const baseline = new Baseline(join(folder, "baseline"), env, {
    parts: [{ prefix: "", repository: { ...repository, root: worktree.path }, hasHidden: false }],
    known: [...sideOf(changes, "from")],
    watched: [],
    ignored: [],
    ours: [],
    uncommitted: [],
  });
  const gitDirectory = baseline.gitDirectoryOf(0);
  baseline.remove();
  freeze(repository, gitDirectory, [join(store.folder, "objects")]);
  fs.writeFileSync(join(gitDirectory, "info", "attributes"), RAW_ATTRIBUTES);
  remove(join(gitDirectory, "index"));
  await baseline.gitOf(0).run(["read-tree", old.applied]);
  baseline.save();

  if (worktree.isIntact) {
    const leftByCheck = await treeChanges(store.git, old.seen, old.saved);
    const now = await readFiles(store, worktree.path, sideOf(leftByCheck, "to").keys(), NO_LIMITS);
    const untouched = leftByCheck.filter(({ path, from }) => isSame(now.get(path), from));
    await writeFiles(store, worktree.path, untouched);
  }
  worktree.update({});
  work.save();
}

/** Gives a linked worktree a repository of its own, with all its files in the last commit. */
export async function detach(worktree: Worktree): Promise<void> {
  const { child, path, work: { folder, repository, env, store } } = worktree;
  const entry = registeredEntry(folder);
  if (!entry || child.exists) return;
  const [refs, head] = await Promise.all([
    readRefs(repository, env),
    Git.at(path, env).with({ GIT_DIR: entry }).line(["rev-parse", "--verify", "HEAD"]),
  ]);
  const [incoming, history] = [join(folder, "incoming"), join(folder, "history")];
  const draft = new ChildRepository(incoming, { ...repository, gitDirectory: entry, head }, env);
  remove(incoming);
  pinObjects(repository, history);
  draft.create({ ...refs, branch: undefined }, history);
  const git = worktree.baseline().gitOf(0)
    .with({ GIT_INDEX_FILE: join(draft.gitDirectory, "index") });
  const uncommitted = await git.list([...UNTRACKED, "--modified"]);
  const files = await readFiles(store, path, uncommitted, NO_LIMITS);
  const startCommit = await draft.commit(git, files, head, "Uncommitted changes");
  worktree.update({ startCommit, knownCommits: commitsOf(refs) });
  remove(child.gitDirectory);
  renamePatiently(draft.gitDirectory, child.gitDirectory);
}

/** Deletes git's entry for such a worktree. `git worktree prune` would take the user's too. */
export function unregister(folder: string): void {
  const entry = registeredEntry(folder);
  if (entry) remove(entry);
}

function registeredEntry(folder: string): string | undefined {
  const entry = gitEntryOf(folder);
  // git gives a pruned entry's name to the next worktree.
  const target = entry && readOrEmpty(join(entry, "gitdir"));
  return target.includes(`/${basename(folder)}/tree/`) ? entry : undefined;
}
