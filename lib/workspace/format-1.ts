/**
 * Worktrees of 0.1.0. They are linked worktrees of the user's repository, and stay so; their
 * snapshots are git trees, from which the work that was not yet applied is taken over.
 */
import fs from "node:fs";
import { basename, join } from "node:path";
import * as z from "zod/mini";
import { readOrEmpty, remove } from "../system/files.ts";
import type { Environment } from "../system/platform.ts";
import { parseJson } from "../text/json.ts";
import { Baseline } from "./baseline.ts";
import { type Change, idsOf, isSame, sideOf, type Version } from "./entry.ts";
import { freeze } from "./private-git.ts";
import { NO_LIMITS, readFiles } from "./read-files.ts";
import { repositorySchema } from "./repository.ts";
import { SavedWork } from "./saved-work.ts";
import { RAW_ATTRIBUTES, type Store } from "./store.ts";
import { Worktree } from "./worktree.ts";
import { gitEntryOf, NEW_WORKTREE } from "./worktree-state.ts";
import { writeFiles } from "./write-files.ts";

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
  const changes = await changesOf(store, old.applied, old.saved);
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
    const leftByCheck = await changesOf(store, old.seen, old.saved);
    const now = await readFiles(store, worktree.path, sideOf(leftByCheck, "to").keys(), NO_LIMITS);
    const untouched = leftByCheck.filter(({ path, from }) => isSame(now.get(path), from));
    await writeFiles(store, worktree.path, untouched);
  }
  worktree.update({});
  work.save();
}

async function changesOf(store: Store, before: string, after: string): Promise<Change[]> {
  const output = await store.git.run(["diff-tree", "-r", "-z", "--raw", before, after]);
  const version = (mode = "", id = ""): Version => Number(mode) === 0 ? null : { mode, id };
  return Array.from(
    output.toString("latin1").matchAll(/:(\d+) (\d+) (\w+) (\w+) \w\0([^\0]+)\0/g),
    ([, oldMode, newMode, oldId, newId, path = ""]) => ({
      path,
      from: version(oldMode, oldId),
      to: version(newMode, newId),
    }),
  );
}

/** Deletes git's entry for such a worktree. `git worktree prune` would take the user's too. */
export function unregister(folder: string): void {
  const entry = gitEntryOf(folder);
  // git gives a pruned entry's name to the next worktree.
  const target = entry && readOrEmpty(join(entry, "gitdir"));
  if (target.includes(`/${basename(folder)}/tree/`)) remove(entry);
}
