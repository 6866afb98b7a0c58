/**
 * The size of the state directory, without a walk through it. Whoever fills or frees one of its
 * folders adds a line to one file, and the last line for each folder counts.
 */
import fs from "node:fs";
import { join, relative } from "node:path";
import { orUndefined } from "../errors.ts";
import { linkStatus, namesIn, readOrEmpty, writeAtomically } from "../system/files.ts";

const FILE = "sizes";

export function recordedBytes(home: string): number {
  return [...readSizes(home).values()].reduce((sum, bytes) => sum + bytes, 0);
}

/** The figure only serves a hint, so a failure to write it is no error. */
export function recordSize(home: string, folder: string, bytes: number): void {
  orUndefined(() => fs.appendFileSync(join(home, FILE), `${bytes} ${relative(home, folder)}\n`));
}

/** Drops the lines that no longer count. */
export function compactSizes(home: string): void {
  const lines = [...readSizes(home)].filter(([folder]) => fs.existsSync(join(home, folder)))
    .map(([folder, bytes]) => `${bytes} ${folder}\n`);
  orUndefined(() => writeAtomically(join(home, FILE), lines.join("")));
}

export function sizeOnDisk(path: string): number {
  const status = linkStatus(path);
  if (!status?.isDirectory()) return status?.size ?? 0;
  return namesIn(path).reduce((sum, name) => sum + sizeOnDisk(join(path, name)), 0);
}

function readSizes(home: string): Map<string, number> {
  const lines = readOrEmpty(join(home, FILE)).matchAll(/^(\d+) (.+)$/gm);
  return new Map(Array.from(lines, ([, bytes, folder = ""]) => [folder, Number(bytes)]));
}
