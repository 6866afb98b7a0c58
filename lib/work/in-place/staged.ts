/** Versions of files that only git's index held, and that a run in place has dropped from it. */
import { join } from "node:path";
import { linkStatus, makePrivateFolder } from "../../system/files.ts";
import { oneLine } from "../../text/display.ts";
import { Git } from "../git/git.ts";
import { isReachable, toText } from "../git/paths.ts";
import { copyIndex } from "../git/private-git.ts";
import type { LostCommit } from "../git/refs.ts";
import { blobsNamed, contentsOf, isCheckoutOf } from "../merge/user-changes.ts";
import { rawChanges } from "../snapshot/compare.ts";
import { isKept } from "../snapshot/entry.ts";
import type { Store } from "../snapshot/store.ts";
import type { OpenInterval } from "./state.ts";

export function noteStaged({ repository }: Store, folder: string): void {
  makePrivateFolder(folder);
  copyIndex(repository.gitDirectory, folder);
}

/** `folder` is the one that `noteStaged` got. Like a lost commit, each stays until git prunes it. */
export async function lostFromIndex(
  store: Store,
  folder: string,
  { head, tree }: OpenInterval,
): Promise<LostCommit[]> {
  const { root, gitDirectory } = store.repository;
  const [before, now] = [folder, gitDirectory].map((each) => linkStatus(join(each, "index")));
  // The copy has the index's time, to the millisecond.
  const isSame = before?.size === now?.size &&
    Math.abs((before?.mtimeMs ?? 0) - (now?.mtimeMs ?? 0)) < 2;
  if (!before || isSame) return [];
  const git = Git.at(root, store.env);
  const start = head ?? store.hashOf("tree 0\0");
  const output = await git.with({ GIT_INDEX_FILE: join(folder, "index") })
    .run(["diff-index", "--cached", "-z", "--raw", "--ita-invisible-in-index", start, "--"]);
  const staged = rawChanges(output)
    .flatMap(({ path, to }) => to && isKept(to) && isReachable(path) ? { path, ...to } : []);
  if (staged.length === 0) return [];

  const idsIn = (each: Git, place: string): Promise<(string | undefined)[]> =>
    blobsNamed(each, staged.map(({ path }) => `${place}:${path}`));
  const [onDisk, ...inGit] = await Promise.all([
    idsIn(store.git, tree),
    idsIn(git, ":0"),
    idsIn(git, "HEAD"),
  ]);
  const dropped = staged.map((entry, at) => ({ ...entry, file: onDisk[at] }))
    .filter(({ id }, at) => [onDisk, ...inGit].every((ids) => ids[at] !== id));
  const [blobs, files] = await Promise.all([
    blobsNamed(git, dropped.map(({ id }) => id)).then((ids) => contentsOf(git, ids)),
    contentsOf(store.git, dropped.map(({ file }) => file)),
  ]);
  return dropped.filter((_, at) => !isCheckoutOf(blobs[at], files[at])).map(
    ({ path, mode, id }) => {
      const name = toText(path);
      const restore = ["git", "-C", root, "update-index", "--add", "--cacheinfo", mode, id, name];
      return { id, subject: oneLine(`your staged ${name}`), ref: "index", restore };
    },
  );
}
