/** Frees the parts of a worktree that can be made again, and makes them again. */
import { basename, dirname, join } from "node:path";
import { linkStatus, namesIn, remove } from "../../system/files.ts";
import {
  foldersAbove,
  type GitPath,
  isReachable,
  nulSeparated,
  onDisk,
  toGitPath,
  withoutSlash,
} from "../git/paths.ts";
import { isDependency } from "../snapshot/dependencies.ts";
import { Disk } from "../snapshot/disk.ts";
import { pathsOf } from "../snapshot/entry.ts";
import { recordSize, sizeOnDisk } from "../usage.ts";
import { Copier, freeCopies } from "./copies.ts";
import type { Worktree } from "./worktree.ts";

/**
 * Takes a snapshot, then deletes all but the repository and the child's ignored files. With
 * `keepsWork` the changed files stay too, for a person to read or edit.
 */
export async function freeSpace(worktree: Worktree, keepsWork: boolean): Promise<void> {
  const snapshot = await worktree.save();
  if (!snapshot) return;
  const { work, path: root, state: { copies, ignored, unfiltered } } = worktree;
  const own = [
    ...ignored,
    ...snapshot.foreign,
    ...snapshot.nested.map(([path]) => `${path}/.git`),
    ...unfiltered,
    ...keepsWork ? pathsOf(work.changesSince(0)) : [],
  ];
  const holdsOwn = new Set(own.flatMap((path) => [path, ...foldersAbove(path)]));
  const installed = [...copies, ...snapshot.ignored.filter(isDependency).map(withoutSlash)];
  // A resume brings a copy back only if it is missing as a whole.
  const stays = new Set([".git", ...own, ...copies.filter((path) => holdsOwn.has(path))]);
  worktree.update({ files: "freed", setup: "due" });
  const freed = [...new Set(installed)].filter((path) => !holdsOwn.has(path));
  freeCopies(root, freed, join(work.folder, "incoming"));

  const empty = (folder: GitPath): void => {
    for (const name of namesIn(onDisk(root, folder))) {
      const path = folder + toGitPath(name);
      // Without their rules, the ignored files would count as new.
      if (stays.has(path) || name === ".gitignore") continue;
      const isFolder = linkStatus(onDisk(root, path))?.isDirectory();
      if (isFolder && holdsOwn.has(path)) empty(`${path}/`);
      else remove(onDisk(root, path));
    }
  };
  empty("");
  // The environment that was made for the copy.
  for (const name of namesIn(dirname(root))) {
    if (name !== basename(root)) remove(join(dirname(root), name));
  }
  recordSize(work.store.home, work.folder, sizeOnDisk(root));
}

/** Writes the files of the last snapshot that `freeSpace` has deleted. */
export async function refill(worktree: Worktree): Promise<void> {
  const { files } = worktree.state;
  if (files === "present") return;
  const { git } = worktree.tracker;
  const disk = new Disk(worktree.path);
  const missing = (await git.list(["ls-files", "-z"]))
    .filter((path) => files === "filling" || !isReachable(path) || !disk.status(path));
  worktree.update({ files: "filling" });
  const checkOut = ["checkout-index", "--index", "--force", "-z", "--stdin"];
  await git.with({}, ["checkout.workers=0"]).run(checkOut, nulSeparated(missing));
  worktree.update({ files: "present" });
}

/** Copies those of the project's ignored files that the worktree lacks. Returns warnings. */
export async function restoreCopies(worktree: Worktree, wanted: GitPath[]): Promise<string[]> {
  const disk = new Disk(worktree.path);
  const missing = wanted.filter((path) => !disk.status(path));
  if (missing.length === 0) return [];
  worktree.update({ copies: [...new Set([...worktree.state.copies, ...missing])] });
  const roots = { from: worktree.work.repository.root, to: worktree.path };
  const copier = new Copier(roots, join(worktree.work.folder, "incoming"));
  await copier.fetch(missing);
  copier.moveIn();
  worktree.disown(missing);
  return copier.warnings;
}
