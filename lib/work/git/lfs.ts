/** Git LFS commits a short pointer in place of a file, and keeps the content beside the objects. */
import type { Buffer } from "node:buffer";
import { join } from "node:path";
import type { Repository } from "./repository.ts";

const POINTER = /^version https:\/\/git-lfs\S+\noid sha256:([0-9a-f]{64})\n/;
export const LONGEST_POINTER = 1024;

/** The hash of the content that a pointer stands for; `undefined` for any other file. */
export function lfsHashOf(bytes: Buffer): string | undefined {
  return POINTER.exec(bytes.toString("latin1", 0, LONGEST_POINTER))?.[1];
}

export function lfsFileOf({ commonDirectory }: Repository, hash: string): string {
  return join(commonDirectory, "lfs", "objects", hash.slice(0, 2), hash.slice(2, 4), hash);
}
