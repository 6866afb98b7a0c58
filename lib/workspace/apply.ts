/** Brings a worktree's unapplied work into the project, wholly or not at all. */
import fs from "node:fs";
import { dirname, join } from "node:path";
import { CommandError, hasCode, messageOf, orUndefined } from "../errors.ts";
import { linkStatus, remove } from "../system/files.ts";
import { lastLines, someOf } from "../text/display.ts";
import { GitError } from "./git.ts";
import type { Worktree } from "./worktree.ts";

const APPLY = ["apply", "--whitespace=nowarn"];

/** Returns the paths that it changed. The user's index is not touched. */
export async function applyWork(worktree: Worktree): Promise<string[]> {
  await worktree.saveWork();
  if (!worktree.hasUnappliedWork) return [];
  const { repository: { root }, applied, saved } = worktree.state;
  const paths = await worktree.snapshots.changedPaths(applied, saved);
  const patch = await worktree.writePatch();
  const git = worktree.snapshots.gitFor(root);
  await git.run([...APPLY, "--check", patch]).catch((error) => {
    throw error instanceof GitError ? conflict(error, paths, worktree.path) : error;
  });

  // git can still fail halfway, on a read-only folder or a full disk.
  const backup = join(worktree.folder, "backup");
  const restore = backUp(root, paths, backup);
  try {
    await git.run([...APPLY, patch]);
  } catch (error) {
    restore();
    remove(backup);
    throw new CommandError(`nothing was applied: ${messageOf(error)}`);
  }
  worktree.update({ applied: saved });
  remove(backup);
  return paths;
}

function conflict({ stderr }: GitError, paths: string[], tree: string): CommandError {
  const named = new Set(
    Array.from(stderr.matchAll(/^error: (?:patch failed: )?(.+?):(?:\d+$| )|'(.+?)'/gm))
      .map(([, plain, quoted]) => plain ?? quoted),
  );
  const conflicts = paths.filter((path) => named.has(path));
  const cause = conflicts.length > 0 ? `conflicts in ${someOf(conflicts, 50)}` : lastLines(stderr);
  return new CommandError(`nothing was applied: ${cause}\nMerge by hand from ${tree}`);
}

/** Returns a function that puts every path back as it is now. */
function backUp(root: string, paths: string[], backup: string): () => void {
  if (fs.existsSync(backup)) {
    throw new CommandError(
      `another apply is running or was cut short; your files from before it are in ${backup}: ` +
        "check them, delete that folder and try again",
    );
  }
  fs.mkdirSync(backup);
  const isFile = (path: string): boolean => linkStatus(path)?.isDirectory() === false;
  const existing = new Set(paths.filter((path) => isFile(join(root, path))));
  try {
    for (const path of existing) copyEntry(join(root, path), join(backup, path));
  } catch (error) {
    remove(backup);
    throw error;
  }
  return () => {
    for (const path of paths.filter((path) => isFile(join(root, path)))) {
      // What cannot be deleted, git could not replace either.
      orUndefined(() => fs.unlinkSync(join(root, path)));
    }
    for (const path of existing) {
      if (!isFile(join(root, path))) copyEntry(join(backup, path), join(root, path));
    }
  };
}

function copyEntry(from: string, to: string): void {
  fs.mkdirSync(dirname(to), { recursive: true });
  try {
    fs.rmdirSync(to);
  } catch (error) {
    if (!hasCode(error, "ENOENT")) throw error;
  }
  if (fs.lstatSync(from).isSymbolicLink()) fs.symlinkSync(fs.readlinkSync(from), to);
  else fs.copyFileSync(from, to);
}
