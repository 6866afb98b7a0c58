/** A folder's files as git sees them: nothing lies behind a link. */
import fs from "node:fs";
import { basename } from "node:path";
import { hasCode, orUndefined } from "../../errors.ts";
import { namesIn } from "../../system/files.ts";
import { foldersAbove, type GitPath, onDisk, parentOf, toGitPath, toText } from "../git/paths.ts";

/** It remembers which folders exist, so make a new one after a change. */
export class Disk {
  readonly #folders = new Map<GitPath, boolean>([["", true]]);

  constructor(readonly root: string) {}

  /** `undefined` only if nothing is there; any other failure throws. */
  status(path: GitPath): fs.Stats | undefined {
    if (!this.isFolder(parentOf(path))) return undefined;
    try {
      return fs.lstatSync(`${this.root}/${toText(path)}`, { throwIfNoEntry: false });
    } catch (error) {
      if (hasCode(error, "ENOTDIR")) return undefined;
      throw error;
    }
  }

  /** The status of a regular file or a link, which is all that git stores. */
  file(path: GitPath): fs.Stats | undefined {
    const status = this.status(path);
    return status?.isFile() || status?.isSymbolicLink() ? status : undefined;
  }

  isFolder(path: GitPath): boolean {
    const isFolder = this.#folders.get(path) ?? this.status(path)?.isDirectory() === true;
    this.#folders.set(path, isFolder);
    return isFolder;
  }

  /** Where case is ignored, a file also answers to names that are not its own. */
  isSpelled(path: GitPath): boolean {
    return [path, ...foldersAbove(path)].every((each) => {
      const name = basename(toText(each)).normalize();
      return namesIn(onDisk(this.root, parentOf(each))).some((own) => own.normalize() === name);
    });
  }

  /** The files at or below a path, and any folder that cannot be listed. `skips` prunes folders. */
  *walk(path: GitPath, skips: (folder: GitPath) => boolean = () => false): Generator<GitPath> {
    const isFolder = orUndefined(() => this.isFolder(path));
    const names = isFolder &&
      orUndefined(() => skips(path) ? [] : fs.readdirSync(onDisk(this.root, path)));
    if (!names) yield path;
    for (const name of names || []) yield* this.walk(`${path}/${toGitPath(name)}`, skips);
  }
}

/** Changes whenever the file is written or replaced. */
export function stampOf(status: fs.Stats | undefined): string {
  return status ? `${status.mode} ${status.size} ${status.mtimeMs} ${status.ino}` : "";
}

/**
 * When a path was last written, moved or deleted, at the latest. A deletion leaves its time only on
 * the folder above.
 */
export function changedAt(disk: Disk, path: GitPath): number {
  for (const each of [path, ...foldersAbove(path), ""]) {
    const status = orUndefined(() => disk.status(each));
    if (status) return touchedAt(status);
  }
  return Infinity;
}

/** Deno gives the time of a change in whole seconds, and only that of a write exactly. */
export function touchedAt({ ctimeMs, mtimeMs }: fs.Stats): number {
  return Math.max(ctimeMs, mtimeMs);
}
