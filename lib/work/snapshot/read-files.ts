/** Reads files from a folder into a store. */
import fs from "node:fs";
import { messageOf } from "../../errors.ts";
import { Disk, stampOf } from "./disk.ts";
import { type Files, MODE } from "./entry.ts";
import { type GitPath, isReachable, onDisk, toText } from "../git/paths.ts";
import type { Store } from "./store.ts";

export const MB = 1024 * 1024;

/** In bytes. The smallest files are kept first. */
export interface Limits {
  file: number;
  total: number;
}

export const NO_LIMITS: Limits = { file: Infinity, total: Infinity };

/** A file that is past the limits, or cannot be read, is marked as not kept. */
export async function readFiles(
  store: Store,
  root: string,
  paths: Iterable<GitPath>,
  limits: Limits,
): Promise<Files> {
  const disk = new Disk(root);
  const files: Files = new Map();
  const readable = new Map<GitPath, fs.Stats>();
  const skip = (path: GitPath, id: string): void =>
    void files.set(path, { mode: MODE.notKept, id });

  for (const path of paths) {
    files.set(path, null);
    if (!isReachable(path)) continue;
    try {
      const status = disk.file(path);
      // One file that git cannot open would fail all of them.
      if (status?.isFile()) fs.closeSync(fs.openSync(onDisk(root, path), "r"));
      if (status) readable.set(path, status);
    } catch (error) {
      skip(path, messageOf(error));
    }
  }
  let total = 0;
  for (const [path, status] of [...readable].sort(([, one], [, other]) => one.size - other.size)) {
    total += status.size;
    if (status.size <= limits.file && total <= limits.total) continue;
    readable.delete(path);
    skip(path, stampOf(status));
  }

  const unreachable = [...files.keys()].filter((path) => !isReachable(path));
  const kept = await store.keep(root, [...readable.keys(), ...unreachable]);
  for (const path of unreachable) files.set(path, kept.get(path) ?? null);
  for (const [path, status] of readable) {
    const entry = kept.get(path);
    if (entry) files.set(path, { ...entry, permissions: status.mode & 0o7777 });
    // git passes over a name that it holds to be unsafe.
    else if (disk.file(path)) skip(path, stampOf(status));
  }
  return files;
}

export function unreadable(root: string, path: GitPath): Error {
  return new Error(`${toText(path)} in ${root} cannot be read`);
}
