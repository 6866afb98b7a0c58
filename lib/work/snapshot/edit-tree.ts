/** Makes a snapshot from another in which a few files have new content, without rewriting an index. */
import { Buffer } from "node:buffer";
import fs from "node:fs";
import { foldersAbove, type GitPath, onDisk } from "../git/paths.ts";
import { isOn } from "../git/repository.ts";
import { type Entry, isRegular, MODE } from "./entry.ts";
import { MB } from "./read-files.ts";
import { readBlobs, type Store } from "./store.ts";

const MOST = { files: 50, bytes: MB };

/**
 * `files` are those that were touched, and `entries` what `tree` has for them. `undefined` unless
 * they are few, small and regular, and keep their modes.
 */
export async function withEdits(
  store: Store,
  root: string,
  tree: string,
  files: Map<GitPath, fs.Stats>,
  entries: Map<GitPath, Entry>,
): Promise<string | undefined> {
  const hasRunBit = isOn(store.repository, "core.filemode", true);
  const isPlain = ([path, status]: [GitPath, fs.Stats]): boolean => {
    const entry = entries.get(path) ?? null;
    return isRegular(entry) && status.isFile() && !path.includes("\n") &&
      (!hasRunBit || (entry.mode === MODE.executable) === Boolean(status.mode & 0o100));
  };
  const bytes = [...files.values()].reduce((sum, { size }) => sum + size, 0);
  if (files.size > MOST.files || bytes > MOST.bytes || ![...files].every(isPlain)) return undefined;

  const ids = new Map<GitPath, string>();
  for (const path of files.keys()) {
    const id = store.add(fs.readFileSync(onDisk(root, path)));
    if (id !== entries.get(path)?.id) ids.set(path, id);
  }
  if (ids.size === 0) return tree;
  // The deepest come first, and the root last.
  const folders = [...new Set([...ids.keys()].flatMap(foldersAbove)), ""]
    .sort((one, other) => other.length - one.length);
  const objects = await readBlobs(store.git, folders.map((folder) => `${tree}:${folder}`));
  for (const [at, folder] of folders.entries()) {
    const object = Buffer.from(objects[at] ?? []);
    const prefix = folder && `${folder}/`;
    // Each record is a mode, a space, a name, a NUL and an id.
    for (let start = 0; start < object.length;) {
      const end = object.indexOf(0, start);
      const id = ids.get(prefix + object.toString("latin1", object.indexOf(" ", start) + 1, end));
      if (id) object.write(id, end + 1, "hex");
      start = end + 1 + tree.length / 2;
    }
    ids.set(folder, store.add(object, "tree"));
  }
  return ids.get("");
}
