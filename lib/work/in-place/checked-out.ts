/** Files that a child in place only checks out: those of a submodule, or outside a sparse checkout. */
import { Git } from "../git/git.ts";
import { type GitPath, onDisk } from "../git/paths.ts";
import { blobsNamed } from "../merge/user-changes.ts";
import { type Change, isKept, isSame } from "../snapshot/entry.ts";
import type { Store } from "../snapshot/store.ts";

/**
 * Such a file is not new, so its change counts from the committed version. `folders` were not wholly
 * checked out at the start, when the project was at the commit `head`.
 */
export async function fromCommitted(
  store: Store,
  changes: Change[],
  folders: GitPath[],
  head: string | null,
): Promise<Change[]> {
  const corrected = new Map<Change, Change>();
  for (const folder of folders) {
    const prefix = folder && `${folder}/`;
    const added = changes.filter(({ path, from, to }) =>
      !from && isKept(to) && path.startsWith(prefix)
    );
    if (added.length === 0) continue;
    const git = Git.at(onDisk(store.repository.root, folder), store.env);
    const commit = folder === "" ? head : "HEAD";
    const ids = await blobsNamed(
      git,
      added.map(({ path }) => `${commit}:${path.slice(prefix.length)}`),
    );
    for (const [at, change] of added.entries()) {
      const id = ids[at];
      if (id && change.to) corrected.set(change, { ...change, from: { ...change.to, id } });
    }
    const edited = added.flatMap((change) => corrected.get(change) ?? []).filter(({ from, to }) =>
      !isSame(from, to)
    );
    await store.import(git, edited.map(({ from }) => from));
  }
  return changes.map((change) => corrected.get(change) ?? change).filter(({ from, to }) =>
    !isSame(from, to)
  );
}
