/** A copy of the project, and how a path that leads into the project is led into it. */
import fs from "node:fs";
import { join } from "node:path";
import { orUndefined } from "../errors.ts";
import { realPathOfFuture } from "../system/files.ts";
import { isWindows, pathWithin } from "../system/platform.ts";

/** A worktree, or a scratch copy. */
export interface Copy {
  /** The root of the project's repository. */
  from: string;
  /** The root of the copy. */
  to: string;
}

/** For what belongs to the copy but is none of its files. It is deleted with the copy. */
export function sideFolderOf({ to }: Copy): string {
  return `${to}.environment`;
}

/** The same place in the copy; `undefined` for a path outside the project, links resolved. */
export function counterpartOf({ from, to }: Copy, path: string): string | undefined {
  const real = orUndefined(() => realPathOfFuture(path)) ?? path;
  // The state directory may lie in the project.
  if ([to, sideFolderOf({ from, to })].some((own) => pathWithin(own, real) !== undefined)) {
    return undefined;
  }
  const inside = pathWithin(from, path) ?? pathWithin(from, real);
  return inside === undefined ? undefined : join(to, inside);
}

/** Says of a path in the project, given its place in the copy, whether it must stay as it is. */
export type Stays = (path: string, counterpart: string) => boolean;

export const onlyInProject: Stays = (path, counterpart) =>
  fs.existsSync(path) && !fs.existsSync(counterpart);

/** Matches any of the folders where it stands in a text as a whole path, or as the start of one. */
export function mentionsOf(...folders: string[]): RegExp {
  const patterns = folders.map((folder) =>
    folder.replace(
      /[.*+?^${}()|[\]\\/]/g,
      (sign) => isWindows && "\\/".includes(sign) ? "[\\\\/]+" : `\\${sign}`,
    )
  );
  const [before, after] = [
    /(?<=^|[^\p{L}\p{N}_.~-]|(?:^|[\s"'])-[A-Za-z])/u,
    /(?=$|[\s\\/:;,"'`)&|?#])/,
  ];
  return new RegExp(
    `${before.source}(?:${patterns.join("|")})${after.source}`,
    isWindows ? "giu" : "gu",
  );
}
