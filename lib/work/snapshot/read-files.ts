/** Reads single files from a folder into a store. */
import fs from "node:fs";
import { orUndefined } from "../../errors.ts";
import { type GitPath, isReachable, onDisk, toText } from "../git/paths.ts";
import { Disk } from "./disk.ts";
import type { Files } from "./entry.ts";
import type { Store } from "./store.ts";

export const MB = 1024 * 1024;

/** Throws for a file that exists and cannot be read. */
export async function readFiles(store: Store, root: string, paths: GitPath[]): Promise<Files> {
  const disk = new Disk(root);
  const statuses = new Map(paths.map((path) => [path, isReachable(path) && disk.file(path)]));
  const present = paths.filter((path) => statuses.get(path) !== undefined);
  const closed = present.find((path) => isReachable(path) && !canRead(disk, path));
  if (closed) throw unreadable(root, closed);
  const kept = await store.keep(root, present);
  return new Map(paths.map((path) => {
    const [entry, status] = [kept.get(path), statuses.get(path)];
    // git passes over a name that it holds to be unsafe.
    if (status && !entry && disk.file(path)) throw unreadable(root, path);
    return [
      path,
      entry && status ? { ...entry, permissions: status.mode & 0o7777 } : entry ?? null,
    ];
  }));
}

export function canRead(disk: Disk, path: GitPath): boolean {
  return orUndefined(() => {
    if (disk.file(path)?.isFile()) fs.closeSync(fs.openSync(onDisk(disk.root, path), "r"));
    return true;
  }) ?? false;
}

export function unreadable(root: string, path: GitPath): Error {
  return new Error(`${toText(path)} in ${root} cannot be read`);
}
