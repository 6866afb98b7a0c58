/** Follows each file through a chain of snapshots, also where it is renamed. */
import { changesBetween, type Files, sideOf } from "../snapshot/entry.ts";
import type { Placed } from "./merge-file.ts";
import { Comparison } from "../snapshot/compare.ts";
import type { GitPath } from "../git/paths.ts";
import type { Store } from "../snapshot/store.ts";

export interface Track {
  /** Every path that the file has had. */
  paths: GitPath[];
  /** One for each snapshot. */
  versions: Placed[];
}

export function trackOf(chain: Files[], paths: GitPath[]): Track {
  const versions = chain.map((files) => placedAt(files, paths)[0] ?? null);
  return { paths, versions };
}

/** The files that exist at these paths. */
export function placedAt(files: Files, paths: GitPath[]): NonNullable<Placed>[] {
  return paths.flatMap((path) => {
    const entry = files.get(path);
    return entry ? [{ ...entry, path }] : [];
  });
}

/** The paths in the chain, grouped by file. */
export async function groupByFile(store: Store, chain: Files[]): Promise<GitPath[][]> {
  const groups = new Map(chain.flatMap((files) => [...files.keys()]).map((path) => [path, [path]]));
  for (const [at, after] of chain.slice(1).entries()) {
    const changes = changesBetween(chain[at] ?? after, after);
    const gone = sideOf(changes.filter(({ to }) => !to), "from");
    const added = sideOf(changes.filter(({ from }) => !from), "to");
    for (const [from, to] of await findRenames(store, gone, added)) {
      const joined = [...new Set([...groups.get(from) ?? [], ...groups.get(to) ?? []])];
      // A path that is used again belongs to two files, which are then merged path by path.
      if (chain.some((files) => placedAt(files, joined).length > 1)) continue;
      for (const path of joined) groups.set(path, joined);
    }
  }
  return [...new Set(groups.values())];
}

export async function findRenames(
  store: Store,
  gone: Files,
  added: Files,
): Promise<Map<GitPath, GitPath>> {
  if (gone.size === 0 || added.size === 0) return new Map();
  return await new Comparison(store, gone, added).renames();
}
