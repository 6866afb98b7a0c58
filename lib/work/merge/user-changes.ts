/** The user's uncommitted changes that a write to the project has removed. */
import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { dirname } from "node:path";
import * as z from "zod/mini";
import { Git } from "../git/git.ts";
import { lfsHashOf } from "../git/lfs.ts";
import { type GitPath, onDisk, toGitPath } from "../git/paths.ts";
import { gitRootAbove } from "../git/repository.ts";
import { pathWithin } from "../../system/platform.ts";
import {
  type Change,
  entrySchema,
  type Files,
  isSame,
  MODE,
  type Version,
} from "../snapshot/entry.ts";
import { fatesOf } from "./hunks.ts";
import type { Placed } from "./merge-file.ts";
import { readBlobs, type Store } from "../snapshot/store.ts";

export const removalSchema = z.object({
  path: z.string(),
  /** The user's version. */
  from: z.nullable(entrySchema),
  /** The commit that it differed from, in the repository that has the file. */
  commit: z.string(),
  /** Most of the user's changes to the file went, and not only some lines that were edited. */
  isThrownAway: z.boolean(),
  /** Where the same content appeared, if the file was only moved. */
  movedTo: z.optional(z.string()),
});
export type Removal = z.infer<typeof removalSchema>;

const FILES_AT_ONCE = 50;

type Content = Buffer | undefined;

/**
 * `commitOf` gives the commit to compare a file with, which may lie in a nested repository. What our
 * `earlier` changes wrote is not the user's.
 */
export async function findRemovals(
  store: Store,
  changes: Change[],
  commitOf: (path: GitPath, isNested: boolean) => string,
  earlier: Change[] = [],
): Promise<Removal[]> {
  const arrived = new Map(changes.flatMap(({ path, to }) => to ? [[to.id, path]] : []));
  const usersVersion = versionBefore(earlier);
  const removals: Removal[] = [];
  for (const [root, own] of byRepository(store.repository.root, changes)) {
    const git = Git.at(root, store.env);
    const prefix = toGitPath(pathWithin(store.repository.root, root) ?? "");
    const names = own.map(({ path }) =>
      `${commitOf(path, prefix !== "")}:${path.slice(prefix ? prefix.length + 1 : 0)}`
    );
    const committedIds = await blobsNamed(git, names);
    const uncommitted = own.map((change, at) => ({ ...change, committed: committedIds[at] }))
      .filter(({ from, committed }) => committed !== from?.id)
      .map((change) => ({ ...change, from: usersVersion(change) }))
      .filter(({ from, to, committed }) => committed !== from?.id && from?.id !== to?.id);
    for (let at = 0; at < uncommitted.length; at += FILES_AT_ONCE) {
      const batch = uncommitted.slice(at, at + FILES_AT_ONCE);
      const losses = await lossesAmong(store, git, batch);
      for (const [index, { path, from }] of batch.entries()) {
        if (!losses[index]) continue;
        const [commit, movedTo] = [commitOf(path, prefix !== ""), arrived.get(from?.id ?? "")];
        removals.push({
          path,
          from,
          commit,
          movedTo,
          isThrownAway: losses[index] === "most" && !movedTo,
        });
      }
    }
  }
  return removals;
}

/** `git` has each file's committed blob. Anything but a change that is still whole is a loss. */
async function lossesAmong(
  store: Store,
  git: Git,
  changes: (Change & { committed: string | undefined })[],
): Promise<("most" | "some" | null)[]> {
  const [committed, before, after] = await Promise.all([
    contentsOf(git, changes.map((each) => each.committed)),
    contentsOf(store.git, changes.map(({ from }) => from?.id)),
    contentsOf(store.git, changes.map(({ to }) => to?.id)),
  ]);
  const plain = (id: string | undefined): Placed => id ? { path: "", mode: MODE.file, id } : null;
  const traces = changes.map(({ from, to }, at) => {
    const isClean = isCheckoutOf(committed[at], before[at]);
    const old = isClean ? from?.id : store.add(committed[at] ?? Buffer.of());
    return { before: plain(old), after: plain(from?.id), now: plain(to?.id) };
  });
  return (await fatesOf(store, traces)).map((fates, at) => {
    const isWhole = fates.every((fate) => fate === "intact");
    if (isWhole && (after[at] || committed[at])) return null;
    const isAllGone = fates.every((fate) => fate === "reverted");
    return isAllGone || isMostlyLost(committed[at], before[at], after[at]) ? "most" : "some";
  });
}

/** Whether a file is what git makes of this blob: with other line endings, or from LFS. */
export function isCheckoutOf(blob: Content, file: Content): boolean {
  if (!blob || !file) return false;
  const hash = lfsHashOf(blob);
  if (hash) return hash === createHash("sha256").update(file).digest("hex");
  return file.toString("latin1").replaceAll("\r\n", "\n") === blob.toString("latin1");
}

/** Those of the removals whose changes these files still lack. A file that is not listed has them. */
export async function stillRemoved(
  store: Store,
  removals: Removal[],
  now: Files,
): Promise<Removal[]> {
  const changes = removals.filter(({ path }) => now.has(path))
    .filter(({ from, movedTo }) => !movedTo || now.get(movedTo)?.id !== from?.id)
    .map(({ path, from, movedTo }) => ({
      path,
      from,
      to: now.get(path) ?? now.get(movedTo ?? "") ?? null,
    }))
    .filter(({ from, to }) => !isSame(from, to));
  const commits = new Map(removals.map(({ path, commit }) => [path, commit]));
  return await findRemovals(store, changes, (path) => commits.get(path) ?? "HEAD");
}

/** Finds the version that a change's file had before these earlier changes led up to it. */
function versionBefore(earlier: Change[]): (change: Change) => Version {
  const byPath = new Map<GitPath, Change[]>();
  for (const change of earlier) byPath.set(change.path, [change, ...byPath.get(change.path) ?? []]);
  return (change) =>
    (byPath.get(change.path) ?? [])
      .reduce((version, { from, to }) => isSame(version, to) ? from : version, change.from);
}

/** Whether most of the lines that the user added or removed are as in the commit again. */
export function isMostlyLost(committed: Content, before: Content, after: Content): boolean {
  if (!before) return committed !== undefined;
  if (before.includes(0) || !(after || committed)) return true;
  const [old, edited, now] = [countLines(committed), countLines(before), countLines(after)];
  const lean = (counts: Map<string, number>, line: string): number =>
    Math.sign((counts.get(line) ?? 0) - (old.get(line) ?? 0));
  const touched = [...old.keys(), ...edited.keys()].filter((line) => lean(edited, line) !== 0);
  const reverted = touched.filter((line) => !after || lean(now, line) !== lean(edited, line));
  return reverted.length > touched.length / 2;
}

/** Without blank lines and lone brackets, which any edit may add, and git's conflict markers. */
function countLines(content: Content): Map<string, number> {
  const counts = new Map<string, number>();
  for (const line of content?.toString("latin1").split(/\r?\n/) ?? []) {
    if (/^(?![<|>]{7} ).*[\w\x80-\xff]/s.test(line)) counts.set(line, (counts.get(line) ?? 0) + 1);
  }
  return counts;
}

export async function contentsOf(git: Git, ids: (string | undefined)[]): Promise<Content[]> {
  const blobs = await readBlobs(git, ids.flatMap((id) => id ?? []));
  let next = 0;
  return ids.map((id) => id ? blobs[next++] : undefined);
}

function byRepository(root: string, changes: Change[]): Map<string, Change[]> {
  const groups = new Map<string, Change[]>();
  for (const change of changes) {
    const nearest = gitRootAbove(dirname(onDisk(root, change.path))) ?? root;
    const owner = pathWithin(root, nearest) === undefined ? root : nearest;
    const group = groups.get(owner) ?? [];
    group.push(change);
    groups.set(owner, group);
  }
  return groups;
}

/** For names such as `HEAD:path`. What git cannot find counts as never committed. */
export async function blobsNamed(git: Git, names: string[]): Promise<(string | undefined)[]> {
  const input = Buffer.from(
    names.map((name) => `${name.replaceAll("\n", " ")}\n`).join(""),
    "latin1",
  );
  const lines = (await git.line(["cat-file", "--batch-check"], input).catch(() => "")).split("\n");
  return names.map((_, at) => /^(\w+) blob \d+$/.exec(lines[at] ?? "")?.[1]);
}
