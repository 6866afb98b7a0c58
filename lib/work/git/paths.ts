/** Paths as git has them. A name need not be UTF-8, and Deno can only open those that are. */
import { Buffer, isUtf8 } from "node:buffer";
import { join } from "node:path";

/** A path from a repository's root, with forward slashes and one character for each byte. */
export type GitPath = string;

const NOT_ASCII = /[\x80-\xff]/;

export function isAscii(path: GitPath): boolean {
  return !NOT_ASCII.test(path);
}

export function toGitPath(text: string): GitPath {
  return Buffer.from(text).toString("latin1");
}

/** Whether `node:fs` can name the file. Only git can reach the others. */
export function isReachable(path: GitPath): boolean {
  return isAscii(path) || isUtf8(Buffer.from(path, "latin1"));
}

/** For people and for JSON. In a name that is not UTF-8, bytes are written as git does: `\351`. */
export function toText(path: GitPath): string {
  if (isAscii(path)) return path;
  if (isReachable(path)) return Buffer.from(path, "latin1").toString();
  return path.replace(/[\x80-\xff]/g, (byte) => `\\${byte.charCodeAt(0).toString(8)}`);
}

/** The same for all spellings of a name that a file system may take for one. */
export function foldCase(path: GitPath): string {
  return (isAscii(path) ? path : toText(path).normalize()).toLowerCase();
}

export function sortedText(paths: Iterable<GitPath>): string[] {
  return [...new Set(paths)].sort().map(toText);
}

export function onDisk(root: string, path: GitPath): string {
  return join(root, toText(path));
}

/** Empty at the root. */
export function parentOf(path: GitPath): GitPath {
  return path.slice(0, Math.max(0, path.lastIndexOf("/")));
}

/** The folders above a path, nearest first, without the root. */
export function foldersAbove(path: GitPath): GitPath[] {
  const parent = parentOf(path);
  return parent === "" ? [] : [parent, ...foldersAbove(parent)];
}

/** git lists a folder with a slash at its end. */
export function withoutSlash(path: GitPath): GitPath {
  return path.endsWith("/") ? path.slice(0, -1) : path;
}

/** A test for being one of these files or folders, or inside one. */
export function within(places: Iterable<GitPath>): (path: GitPath) => boolean {
  const all = new Set(Array.from(places, withoutSlash));
  return (path) => all.has(withoutSlash(path)) || foldersAbove(path).some((each) => all.has(each));
}

/** Input for a git command that was given `-z`. */
export function nulSeparated(records: Iterable<string>): Buffer {
  return Buffer.from(Array.from(records, (record) => `${record}\0`).join(""), "latin1");
}
