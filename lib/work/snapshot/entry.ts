/** One version of one file, and sets of them. */
import * as z from "zod/mini";
import type { GitPath } from "../git/paths.ts";

export const MODE = {
  file: "100644",
  executable: "100755",
  link: "120000",
  /**
   * We hold no copy, and the id only tells one version from another. It is the mode of a submodule,
   * the one kind of entry whose object git never looks for.
   */
  notKept: "160000",
} as const;

export const entrySchema = z.object({
  mode: z.string(),
  /** The blob in our store that has the file's exact bytes. */
  id: z.string(),
  /** As found on disk. They serve to restore a file, and never count as a change. */
  permissions: z.optional(z.number()),
});
export type Entry = z.infer<typeof entrySchema>;

/** `null` where there is no file. */
export type Version = Entry | null;
export type Files = Map<GitPath, Version>;

/** Stored as pairs, because an object cannot have every file's name as a key. */
export const filesSchema = z.array(z.tuple([z.string(), z.nullable(entrySchema)]));

export const changeSchema = z.object({
  path: z.string(),
  from: z.nullable(entrySchema),
  to: z.nullable(entrySchema),
});
export type Change = z.infer<typeof changeSchema>;

export function isSame(one: Version | undefined, other: Version | undefined): boolean {
  return one?.id === other?.id && one?.mode === other?.mode;
}

export function isKept(version: Version): boolean {
  return version?.mode !== MODE.notKept;
}

export function isRegular(version: Version): version is Entry {
  return version?.mode === MODE.file || version?.mode === MODE.executable;
}

export function reversed({ path, from, to }: Change): Change {
  return { path, from: to, to: from };
}

export function sideOf(changes: Change[], side: "from" | "to"): Files {
  return new Map(changes.map((change) => [change.path, change[side]]));
}

/** The changes that lead from one set to the other. A path that a set lacks has no file there. */
export function changesBetween(before: Files, after: Files): Change[] {
  return [...new Set([...before.keys(), ...after.keys()])].sort()
    .map((path) => ({ path, from: before.get(path) ?? null, to: after.get(path) ?? null }))
    .filter(({ from, to }) => !isSame(from, to));
}

/** Whether we hold both sides. */
export function isWhole({ from, to }: Change): boolean {
  return isKept(from) && isKept(to);
}

export function pathsOf(items: { path: GitPath }[]): GitPath[] {
  return items.map(({ path }) => path);
}

export function versionsOf(changes: Change[]): Version[] {
  return changes.flatMap(({ from, to }) => [from, to]);
}
