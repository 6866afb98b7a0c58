/** Copies a repository's files as they stand: tracked, uncommitted and untracked, not ignored. */
import fs from "node:fs";
import { dirname, join } from "node:path";
import { REPORT_PREFIX } from "../capture/report.ts";
import { sleep } from "../system/clock.ts";
import { isRealPath, linkStatus } from "../system/files.ts";
import { pathWithin } from "../system/platform.ts";
import { freezeIndex, throughIndex, UNTRACKED } from "./private-git.ts";
import { type Repository, repositoryAt } from "./repository.ts";

const FILES_PER_TURN = 500;

export interface Copy {
  copied: string[];
  /** Ignored files and folders. */
  leftOut: string[];
}

/** Submodules and nested clones come along as plain files. `skipped` are absolute paths. */
export async function copyProject(from: Repository, to: string, skipped: string[]): Promise<Copy> {
  const [tracked, untracked, ignored] = await throughIndex(
    from,
    freezeIndex(from),
    (git) =>
      Promise.all([
        git.list(["ls-files", "-z", "--cached"]),
        git.list(UNTRACKED),
        git.list([...UNTRACKED, "--ignored", "--directory", "--no-empty-directory"]),
      ]),
  );
  const isSkipped = (path: string): boolean =>
    skipped.some((folder) => pathWithin(folder, join(from.root, path)) !== undefined);
  const copy: Copy = {
    copied: [],
    leftOut: ignored.filter((path) => !path.includes(REPORT_PREFIX) && !isSkipped(path)),
  };
  const usableFolders = new Map<string, boolean>();
  const prepare = (folder: string): boolean => {
    // A tracked folder that is now a link holds nothing of the project's.
    const isReal = isRealPath(join(from.root, folder));
    if (isReal) fs.mkdirSync(join(to, folder), { recursive: true });
    usableFolders.set(folder, isReal);
    return isReal;
  };

  for (const listed of new Set([...tracked, ...untracked.filter((path) => !isSkipped(path))])) {
    const path = listed.replace(/\/$/, "");
    const [source, target] = [join(from.root, path), join(to, path)];
    const status = linkStatus(source);
    if (!status || !(usableFolders.get(dirname(path)) ?? prepare(dirname(path)))) continue;
    if (status.isDirectory()) {
      fs.mkdirSync(target, { recursive: true });
      const inner = await repositoryAt(source);
      const { copied = [], leftOut = [] } = inner ? await copyProject(inner, target, skipped) : {};
      for (const file of copied) copy.copied.push(`${path}/${file}`);
      for (const file of leftOut) copy.leftOut.push(`${path}/${file}`);
      continue;
    }
    if (status.isSymbolicLink()) fs.symlinkSync(fs.readlinkSync(source), target);
    else if (status.isFile()) fs.copyFileSync(source, target);
    else continue;
    // Other runs of this process need their turn.
    if (copy.copied.push(path) % FILES_PER_TURN === 0) await sleep(0);
  }
  return copy;
}
