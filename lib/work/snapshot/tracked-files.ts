/**
 * The bytes that tracked files had while git saw no change in them. They are not copied before a
 * run: afterwards the blob gives them, and the size that the index recorded tells in which form.
 */
import { Buffer } from "node:buffer";
import { join } from "node:path";
import { readRegularFile } from "../../system/files.ts";
import { type Files, MODE } from "./entry.ts";
import type { Git } from "../git/git.ts";
import { type GitPath, isAscii } from "../git/paths.ts";
import { MB } from "./read-files.ts";
import type { Repository } from "../git/repository.ts";
import { readBlobs, type Store } from "./store.ts";

export const SUBMODULE = "160000";

export interface IndexEntry {
  mode: string;
  id: string;
  /** Of the file on disk; 0 where git has not recorded it. */
  size: number;
  /** Marked so that git does not look at the file: assume-unchanged, or outside a sparse checkout. */
  isHidden: boolean;
  /** Hidden, though it is part of the checkout. */
  isAssumed: boolean;
}

const DEBUG_ENTRY = /(\S) (\d{6}) (\w+) \d\t([^\0]*)\0[^\0]*?size: (\d+)[^\n]*\n/g;
const LFS_POINTER = /^version https:\/\/git-lfs\S+\noid sha256:((..)(..)[0-9a-f]{60})\n/;
const MOST_ARGUMENTS = 50;
const BATCH_BYTES = 64 * MB;

/** At least the entries at these paths; without paths, all. */
export async function readIndex(git: Git, paths?: GitPath[]): Promise<Map<GitPath, IndexEntry>> {
  const named = paths && paths.length <= MOST_ARGUMENTS && paths.every(isAscii) ? paths : [];
  const listing = await git.with({ GIT_LITERAL_PATHSPECS: "1" })
    .run(["ls-files", "-z", "-v", "--stage", "--debug", "--", ...named]);
  const entries = new Map<GitPath, IndexEntry>();
  for (const match of listing.toString("latin1").matchAll(DEBUG_ENTRY)) {
    const [, tag = "", mode = "", id = "", path = "", size] = match;
    entries.set(path, {
      mode,
      id,
      size: Number(size),
      isHidden: /[a-zS]/.test(tag),
      isAssumed: tag === "h",
    });
  }
  if (listing.length > 0 && entries.size === 0) throw new Error("git's index cannot be understood");
  return entries;
}

/** Puts the files into the store as they were when `git`'s index was frozen. */
export async function recoverTracked(
  git: Git,
  repository: Repository,
  paths: GitPath[],
  store: Store,
  sizeLimit: number,
): Promise<Files> {
  const files: Files = new Map(paths.map((path) => [path, null]));
  const index = await readIndex(git, paths);
  const tracked = paths.flatMap((path) => {
    const entry = index.get(path);
    // A hidden file that existed was copied, and is not asked for here.
    return entry && !entry.isHidden && entry.mode !== SUBMODULE ? [{ path, ...entry }] : [];
  });
  const blobSizes = await sizesOf(git, tracked.map(({ id }) => id));
  const sharesFormat = repository.objectFormat === store.repository.objectFormat;
  const exact: string[] = [];
  const batches: (typeof tracked)[] = [];
  let batchBytes = Infinity;

  for (const [at, file] of tracked.entries()) {
    const blobSize = blobSizes[at] ?? NaN;
    files.set(file.path, { mode: MODE.notKept, id: file.id });
    if (!(Math.max(blobSize, file.size) <= sizeLimit)) continue;
    if (sharesFormat && fits(blobSize, file)) {
      exact.push(file.id);
      files.set(file.path, { mode: store.modeOnDisk(file.mode), id: file.id });
      continue;
    }
    batchBytes += blobSize;
    if (batchBytes > BATCH_BYTES) {
      batches.push([]);
      batchBytes = blobSize;
    }
    batches.at(-1)?.push(file);
  }
  await store.fetch(git, exact);
  for (const batch of batches) {
    const blobs = await readBlobs(git, batch.map(({ id }) => id));
    for (const [at, file] of batch.entries()) {
      const bytes = formsOf(blobs[at] ?? Buffer.of(), repository, sizeLimit)
        .find(({ length }) => fits(length, file));
      if (bytes) files.set(file.path, { mode: store.modeOnDisk(file.mode), id: store.add(bytes) });
    }
  }
  return files;
}

/** The index has 32 bits for a size. */
function fits(length: number, { size }: IndexEntry): boolean {
  return size === 0 || length % 2 ** 32 === size;
}

/** `NaN` for a blob that is missing. */
async function sizesOf(git: Git, ids: string[]): Promise<number[]> {
  if (ids.length === 0) return [];
  const sizes = await git.line(["cat-file", "--batch-check=%(objectsize)"], `${ids.join("\n")}\n`);
  return sizes.split("\n").map(Number);
}

/** What a checkout can make of a blob: the blob, the same with CRLF, or a file that LFS holds. */
function formsOf(blob: Buffer, { commonDirectory }: Repository, sizeLimit: number): Buffer[] {
  const text = blob.toString("latin1");
  const [, hash, first = "", second = ""] = LFS_POINTER.exec(text) ?? [];
  if (!hash) return [blob, Buffer.from(text.replace(/\r?\n/g, "\r\n"), "latin1")];
  const large = readRegularFile(
    join(commonDirectory, "lfs/objects", first, second, hash),
    sizeLimit,
  );
  return large.state === "read" ? [large.bytes, blob] : [blob];
}
