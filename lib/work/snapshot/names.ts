/** Compares the paths in an index with those that it should have. */
import { orUndefined } from "../../errors.ts";
import { foldCase, type GitPath, isReachable } from "../git/paths.ts";
import type { Disk } from "./disk.ts";

export function compareLists(
  indexed: GitPath[],
  listed: GitPath[],
): Record<"added" | "unlisted", GitPath[]> {
  // Most of both lists is the same, and in the same order.
  let same = 0;
  while (same < indexed.length && indexed[same] === listed[same]) same++;
  const [isIndexed, isListed] = [new Set(indexed.slice(same)), new Set(listed.slice(same))];
  // A file with a merge conflict is listed once for each side.
  isListed.delete(indexed[same - 1] ?? "");
  return {
    added: [...isListed].filter((path) => !isIndexed.has(path)),
    unlisted: [...isIndexed].filter((path) => !isListed.has(path)),
  };
}

/** Where the disk ignores case, the paths that lead to a file which is spelled in another way. */
export function aliases(disk: Disk, indexed: GitPath[], added: GitPath[]): GitPath[] {
  if (added.length === 0) return [];
  const counts = new Map<string, number>();
  const paths = indexed.concat(added);
  const folded = paths.map(foldCase);
  for (const name of folded) counts.set(name, (counts.get(name) ?? 0) + 1);
  return paths.filter((path, at) =>
    counts.get(folded[at] ?? "") !== 1 && isReachable(path) &&
    orUndefined(() => disk.file(path)) && !disk.isSpelled(path)
  );
}
