/** What a child takes from the project's history, and how that counts as work. */
import fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { Git } from "../git/git.ts";
import { lfsFileOf, lfsHashOf, LONGEST_POINTER } from "../git/lfs.ts";
import { type GitPath, nulSeparated } from "../git/paths.ts";
import { isStillThere } from "../git/repository.ts";
import { FileMerger, placed, unplaced } from "../merge/merge-file.ts";
import { blobsNamed, contentsOf, isMostlyLost } from "../merge/user-changes.ts";
import { treeChanges } from "../snapshot/compare.ts";
import { type Change, isKept, isRegular, isSame, pathsOf, sideOf } from "../snapshot/entry.ts";
import type { Store } from "../snapshot/store.ts";
import type { ChildRepository } from "./child-repository.ts";

/**
 * A child that goes to an older commit or another branch loses the user's changes since the commit
 * `fork`. That is not work, so its own changes are moved from there onto `baseline`.
 */
export async function rebased(
  store: Store,
  child: ChildRepository,
  { baseline, fork }: { baseline: string; fork: string | null },
  changes: Change[],
): Promise<Change[]> {
  const git = store.git.borrowing(join(child.gitDirectory, "objects"));
  const start = fork ?? store.add(new Uint8Array(), "tree");
  const atFork = sideOf(await treeChanges(git, start, baseline), "from");
  const merger = new FileMerger(store, "work");
  const moved: Change[] = [];
  for (const change of changes) {
    const { path, from, to } = change;
    const old = atFork.get(path);
    if (old === undefined || !isKept(old)) moved.push(change);
    else if (!isSame(old, to)) {
      await store.import(git, [old]);
      const merged = await merger.merge(placed(path, old), placed(path, from), placed(path, to));
      if (!merged.conflict) moved.push({ path, from, to: unplaced(merged.result) });
      else {
        // Where it seems to have written in place of the user's changes, `apply` has to conflict.
        const [atStart, users, childs] = await contentsOf(store.git, [old?.id, from?.id, to?.id]);
        moved.push(isMostlyLost(atStart, users, childs) ? { path, from: old, to } : change);
      }
    }
  }
  return moved;
}

/**
 * No filter runs in a worktree, so a file from the history arrives as it was committed: as a pointer,
 * or encrypted. A pointer is replaced by its content if LFS has that. The others are returned.
 */
export async function withFilteredContent(
  store: Store,
  changes: Change[],
): Promise<{ changes: Change[]; unfiltered: GitPath[] }> {
  const { repository, env } = store;
  const written = changes.filter(({ to }) => isRegular(to));
  if (written.length === 0 || !isStillThere(repository)) return { changes, unfiltered: [] };
  const git = Git.at(repository.root, env);
  const fields = await git.list(
    ["check-attr", "-z", "--stdin", "filter"],
    nulSeparated(pathsOf(written)),
  )
    .catch(() => []);
  const filtered = written.filter((_, at) =>
    !/^(unspecified|unset)$/.test(fields[3 * at + 2] ?? "unset")
  );

  const replaced = new Map<GitPath, Change>();
  const unfiltered: GitPath[] = [];
  for (const change of filtered) {
    const { path, from, to } = change;
    const small = await store.git.readUpTo(["cat-file", "blob", to?.id ?? ""], LONGEST_POINTER);
    const hash = small && lfsHashOf(small);
    const [wasCommitted, isCommitted] = await blobsNamed(git, [from?.id ?? "", to?.id ?? ""]);
    // The project itself may have the committed form: its filter changes nothing, or is off.
    if (wasCommitted || !to || !(hash || (from && isCommitted))) continue;
    const file = hash && lfsFileOf(repository, hash);
    const content = file && fs.existsSync(file) &&
      (await store.keep(dirname(file), [basename(file)])).get(basename(file));
    if (content) replaced.set(path, { path, from, to: { ...to, id: content.id } });
    else unfiltered.push(path);
  }
  return { changes: changes.map((change) => replaced.get(change.path) ?? change), unfiltered };
}
