/** File access for folders that a child can write in: atomic, and never through a link. */
import { Buffer } from "node:buffer";
import fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { hasCode, orUndefined } from "../errors.ts";
import { isWindows, randomHex } from "./platform.ts";

/** The mode of a file that only its owner can read. */
export const PRIVATE = 0o600;

const RENAME_TRIES = 100;
const RENAME_PAUSE_MS = 50;

export function linkStatus(path: string): fs.Stats | undefined {
  return orUndefined(() => fs.lstatSync(path));
}

/**
 * The path without links, spelled as the disk stores it. Where a disk ignores case, Node's plain
 * `realpathSync` keeps the caller's spelling, which then differs from git's.
 */
export function realPath(path: string): string {
  return fs.realpathSync.native(path);
}

/** Whether the path exists and has no link in it. */
export function isRealPath(path: string): boolean {
  return orUndefined(() => fs.realpathSync(path)) === path;
}

/** The path without links, though its last parts may not exist yet. */
export function realPathOfFuture(path: string): string {
  if (linkStatus(path) || dirname(path) === path) return realPath(path);
  return join(realPathOfFuture(dirname(path)), basename(path));
}

export function makePrivateFolder(path: string): void {
  fs.mkdirSync(path, { recursive: true, mode: 0o700 });
}

/** Removes a file or a whole folder, read-only ones too, without following links. */
export function remove(path: string): void {
  const options = { recursive: true, force: true, maxRetries: 5 };
  try {
    fs.rmSync(path, options);
  } catch {
    unlockFolders(path);
    fs.rmSync(path, options);
  }
}

function unlockFolders(path: string): void {
  if (!linkStatus(path)?.isDirectory()) return;
  orUndefined(() => fs.chmodSync(path, 0o700));
  for (const name of namesIn(path)) unlockFolders(join(path, name));
}

/** For files that no child can reach; empty if the file cannot be read. */
export function readOrEmpty(path: string): string {
  return orUndefined(() => fs.readFileSync(path, "utf8")) ?? "";
}

export function namesIn(folder: string): string[] {
  return orUndefined(() => fs.readdirSync(folder)) ?? [];
}

/** Has `write` create a new file beside `path`, then renames it: readers see old or new, whole. */
export function replaceFile(path: string, write: (draft: string) => void): void {
  const draft = join(dirname(path), `.${basename(path)}.${randomHex(4)}.tmp`);
  try {
    write(draft);
    if (linkStatus(path)?.isDirectory()) fs.renameSync(path, `${path}.${randomHex(2)}`);
    renamePatiently(draft, path);
  } catch (error) {
    orUndefined(() => fs.unlinkSync(draft));
    throw error;
  }
}

/** A copy that only its owner can read. `to` must not exist. */
export function copyPrivately(from: string, to: string): void {
  // `copyFile` would give it the source's mode before we could change that.
  const descriptor = fs.openSync(to, "wx", PRIVATE);
  try {
    for (const chunk of chunksOf(realPath(from))) appendAll(descriptor, chunk);
  } finally {
    fs.closeSync(descriptor);
  }
}

export function writeAtomically(path: string, content: string | Uint8Array, mode?: number): void {
  replaceFile(path, (draft) => fs.writeFileSync(draft, content, { flag: "wx", mode }));
}

/** Windows refuses a rename while a reader or a virus scanner has the target open. */
export function renamePatiently(from: string, to: string): void {
  for (let tries = 1;; tries++) {
    try {
      return fs.renameSync(from, to);
    } catch (error) {
      const busy = isWindows && hasCode(error, "EPERM", "EACCES", "EBUSY");
      if (!busy || tries === RENAME_TRIES) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, RENAME_PAUSE_MS);
    }
  }
}

export function appendAll(descriptor: number, bytes: Uint8Array): void {
  for (let done = 0; done < bytes.length;) done += fs.writeSync(descriptor, bytes, done);
}

/** Opens a regular file; `undefined` for anything else, such as a link or a pipe. */
function openRegular(path: string): number | undefined {
  const before = linkStatus(path);
  if (!before?.isFile()) return undefined;
  const descriptor = fs.openSync(path, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
  // Deno ignores O_NOFOLLOW, so check that this is still the file that was looked at.
  const opened = fs.fstatSync(descriptor);
  if (opened.isFile() && (isWindows || opened.ino === before.ino)) return descriptor;
  fs.closeSync(descriptor);
  return undefined;
}

/** Lets only its owner read a regular file. Anything else at that path is left alone. */
export function makePrivate(path: string): void {
  const descriptor = openRegular(path);
  if (descriptor === undefined) return;
  orUndefined(() => fs.fchmodSync(descriptor, PRIVATE));
  fs.closeSync(descriptor);
}

/** A regular file's bytes from `start` on; nothing for a missing file, a link or a pipe. */
export function* chunksOf(path: string, start = 0): Generator<Buffer> {
  const descriptor = openRegular(path);
  if (descriptor === undefined) return;
  try {
    for (let position = start;;) {
      const chunk = Buffer.allocUnsafe(64 * 1024);
      const count = fs.readSync(descriptor, chunk, 0, chunk.length, position);
      if (count === 0) return;
      position += count;
      yield chunk.subarray(0, count);
    }
  } finally {
    fs.closeSync(descriptor);
  }
}

export type FileReading =
  | { state: "read"; bytes: Buffer }
  | { state: "missing" | "not a regular file" | "too large" | "unreadable" };

export function readRegularFile(path: string, limit: number): FileReading {
  const status = linkStatus(path);
  if (!status) return { state: "missing" };
  if (!status.isFile()) return { state: "not a regular file" };
  if (status.size > limit) return { state: "too large" };
  const bytes = orUndefined(() => Buffer.concat([...chunksOf(path)]));
  return bytes ? { state: "read", bytes } : { state: "unreadable" };
}

/** The whole stream, or `undefined` as soon as it passes the limit. */
export async function readUpTo(
  stream: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
  limit: number,
): Promise<Buffer | undefined> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of stream) {
    size += chunk.length;
    if (size > limit) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
