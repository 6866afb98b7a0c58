/** What the setup and the check change in a worktree. None of it is work. */
import fs from "node:fs";
import { dirname, join, posix } from "node:path";
import { orUndefined } from "../../errors.ts";
import { linkStatus, makePrivateFolder, remove, renamePatiently } from "../../system/files.ts";
import {
  foldersAbove,
  type GitPath,
  isReachable,
  onDisk,
  sortedText,
  within,
} from "../git/paths.ts";
import { treeChanges } from "../snapshot/compare.ts";
import { changedAt, Disk } from "../snapshot/disk.ts";
import { type Change, isWhole, pathsOf } from "../snapshot/entry.ts";
import { writeFiles } from "../snapshot/write-files.ts";
import type { Worktree } from "./worktree.ts";

/** The first setup's files become part of the start, and of the last commit. */
export async function adoptSetup(worktree: Worktree): Promise<void> {
  const { child, work, state } = worktree;
  const { tree, ignored } = await worktree.snapshot();
  const changes = await treeChanges(work.store.git, state.baseline ?? tree, tree);
  const message = "Files from the setup command";
  const startCommit = await child.commit(work.store, changes, state.startCommit, message);
  work.noteSnapshot(tree);
  work.save();
  worktree.update({
    startCommit,
    baseline: tree,
    madeBySetup: pathsOf(changes.filter(({ from }) => !from)),
    ignoredAtStart: ignored,
  });
  worktree.disown(ignored);
}

/** Gives the child's ignored files a second name, since a command may run `git clean -x`. */
export function secureIgnored(worktree: Worktree): void {
  const spare = spareFolder(worktree);
  remove(spare);
  for (const path of worktree.state.ignored.filter(isReachable)) {
    const [from, to] = [onDisk(worktree.path, path), onDisk(spare, path)];
    if (!linkStatus(from)) continue;
    makePrivateFolder(dirname(to));
    try {
      fs.linkSync(from, to);
    } catch {
      fs.cpSync(from, to, { verbatimSymlinks: true, recursive: true });
    }
  }
}

/**
 * Takes back what a check or a later setup has changed. Its ignored files stay, as nobody's. After a
 * crash, so does whatever changed after the last sign of life: a person may have done that.
 */
export async function putBack(worktree: Worktree, lastSeenAt = Infinity): Promise<void> {
  const { undoing, ignored } = await commandsChanges(worktree);
  const disk = new Disk(worktree.path);
  const own = undoing.filter(({ path }) => changedAt(disk, path) <= lastSeenAt + 1);
  await writeFiles(worktree.work.store, worktree.path, own);
  restoreIgnored(worktree);
  worktree.disown(ignored);
}

/** The changes that lead back to the saved files, and the places that are ignored. */
export async function commandsChanges(
  worktree: Worktree,
): Promise<{ undoing: Change[]; ignored: GitPath[] }> {
  const { work: { store, folder, snapshot }, state } = worktree;
  // A copy, or the command's files would count from then on even if they are ignored.
  const tracker = worktree.tracker.copyTo(join(folder, "command-tracker"));
  const { tree, ignored } = await worktree.snapshot(tracker);
  remove(tracker.folder);
  // A command that changes an ignore rule has not made the files that the rule covered.
  const wasIgnored = within(state.ignored);
  const undoing = (await treeChanges(store.git, tree, snapshot ?? tree))
    .filter((change) => isWhole(change) && !wasIgnored(change.path));
  return { undoing, ignored };
}

/**
 * Of the changes that take back a check's, the files on which its pass may rest: those that it
 * rewrote or deleted, and new ones of a type that `work` has. Other new ones pass for its output.
 */
export function writtenByCheck(undoing: Change[], work: Change[]): string[] {
  const types = new Set(work.map(({ path }) => posix.extname(path)).filter(Boolean));
  return sortedText(
    pathsOf(undoing.filter(({ path, to }) => to || types.has(posix.extname(path)))),
  );
}

function restoreIgnored(worktree: Worktree): void {
  const spare = spareFolder(worktree);
  const disk = new Disk(worktree.path);
  for (const path of worktree.state.ignored.filter(isReachable)) {
    const [from, to] = [onDisk(spare, path), onDisk(worktree.path, path)];
    const isBlocked = foldersAbove(path)
      .some((folder) => orUndefined(() => disk.status(folder))?.isDirectory() === false);
    if (isBlocked || linkStatus(to) || !linkStatus(from)) continue;
    fs.mkdirSync(dirname(to), { recursive: true });
    renamePatiently(from, to);
  }
  remove(spare);
}

function spareFolder({ work }: Worktree): string {
  return join(work.folder, "ignored");
}
