/**
 * Fills a new worktree with the project's files, byte for byte. git checks out those that it can
 * reproduce; the rest, such as uncommitted files, submodules and filtered files, are copied.
 */
import { Buffer } from "node:buffer";
import fs from "node:fs";
import { linkStatus } from "../../system/files.ts";
import type { Baseline } from "../snapshot/baseline.ts";
import { type Files, isKept, MODE } from "../snapshot/entry.ts";
import type { Git } from "../git/git.ts";
import { targetInCopy } from "./links.ts";
import { type GitPath, isReachable, nulSeparated, onDisk, toText } from "../git/paths.ts";
import { NO_LIMITS, readFiles } from "../snapshot/read-files.ts";
import type { Store } from "../snapshot/store.ts";
import { type IndexEntry, readIndex, SUBMODULE } from "../snapshot/tracked-files.ts";

export interface Checkout {
  /** The files that differ from the index's blobs, as they now are in the worktree. */
  copied: Files;
  /** For each of them, its blob in the project's last commit. */
  committed: [GitPath, string | null][];
  unreadable: GitPath[];
}

/** `git` works on the empty worktree, with a copy of the project's index, `theirs`. */
export async function checkOutProject(
  project: Baseline,
  theirs: Map<GitPath, IndexEntry>,
  git: Git,
  store: Store,
): Promise<Checkout> {
  const { root, known, state } = project;
  const deletedUnseen = [...theirs].filter(([, { isAssumed }]) => isAssumed).map(([path]) => path);
  const submodules = [...theirs].filter(([, { mode }]) => mode === SUBMODULE).map(([path]) => path);
  const skipped = [...known.keys(), ...deletedUnseen, ...submodules].filter((path) =>
    theirs.has(path)
  );
  if (skipped.length > 0) {
    await git.run(["update-index", "-z", "--force-remove", "--stdin"], nulSeparated(skipped));
  }
  const isSkipped = new Set(skipped);
  const plain = [...theirs].filter(([path, { isHidden }]) => !isHidden && !isSkipped.has(path));
  await git.with({}, ["checkout.workers=0"])
    .run(["checkout-index", "--index", "-z", "--stdin"], nulSeparated(plain.map(([path]) => path)));

  // A file of another size has other line endings in the project, or is held by LFS.
  const ours = await readIndex(git);
  const differing = [...ours].filter(([path, { size }]) => theirs.get(path)?.size !== size);
  const wanted = [...differing.map(([path]) => path), ...await nestedFiles(project)];
  const files = new Map([
    ...skipped.map((path) => [path, null] as const),
    ...await readFiles(store, root, wanted.filter((path) => !known.has(path)), NO_LIMITS),
    ...known,
  ]);
  const unreadable = [...files].filter(([, version]) => !isKept(version)).map(([path]) => path);
  for (const path of unreadable) {
    if (known.has(path)) files.set(path, null);
    else files.delete(path);
  }
  await store.checkOut(files, git.cwd, true);

  const links = [...ours, ...files].filter(([, entry]) => entry?.mode === MODE.link);
  for (const [path] of links.filter(([path]) => isReachable(path))) {
    const target = repoint(root, git.cwd, path);
    if (target) files.set(path, { mode: MODE.link, id: store.add(Buffer.from(target)) });
  }
  const uncommitted = new Map(state.uncommitted.filter(([path]) => project.partOf(path) === 0));
  const committed = (path: GitPath): string | null =>
    (uncommitted.has(path) ? uncommitted.get(path) : theirs.get(path)?.id) ?? null;
  const isSubmodule = new Set(submodules);
  return {
    copied: files,
    committed: [...files.keys()].filter((path) => !isSubmodule.has(path))
      .map((path) => [path, committed(path)]),
    unreadable,
  };
}

/** Submodules and nested clones come along as plain files. */
async function nestedFiles(project: Baseline): Promise<GitPath[]> {
  const lists: GitPath[][] = [];
  for (const [at, { prefix }] of project.state.parts.entries()) {
    if (at > 0) {
      lists.push((await project.gitOf(at).list(["ls-files", "-z"])).map((path) => prefix + path));
    }
  }
  return lists.flat();
}

/** Points a link into the copy if it led into the project. Returns the new target. */
function repoint(from: string, to: string, path: GitPath): string | undefined {
  const link = onDisk(to, path);
  if (!linkStatus(link)?.isSymbolicLink()) return undefined;
  const old = fs.readlinkSync(link);
  const target = targetInCopy({ from, to }, toText(path), old);
  if (target === undefined || target === old) return undefined;
  fs.unlinkSync(link);
  fs.symlinkSync(target, link);
  return target;
}
