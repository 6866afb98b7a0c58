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
import { type Change, entrySchema, type Files, isSame } from "../snapshot/entry.ts";
import { readBlobs, type Store } from "../snapshot/store.ts";

export const removalSchema = z.object({
  path: z.string(),
  /** The user's version. */
  from: z.nullable(entrySchema),
  /** The commit that it differed from, in the repository that has the file. */
  commit: z.string(),
  /** Most of the user's changes to the file went, and not only some lines that were edited. */
  isThrownAway: z.boolean(),
});
export type Removal = z.infer<typeof removalSchema>;

const FILES_AT_ONCE = 50;

type Content = Buffer | undefined;

/** `commitOf` gives the commit to compare a file with, which may lie in a nested repository. */
export async function findRemovals(
  store: Store,
  changes: Change[],
  commitOf: (path: GitPath, isNested: boolean) => string,
): Promise<Removal[]> {
  const arrived = new Set(changes.map(({ to }) => to?.id));
  // Content that is now at another path was moved.
  const overwritten = changes.filter(({ from }) => !(from && arrived.has(from.id)));
  const removals: Removal[] = [];
  for (const [root, own] of byRepository(store.repository.root, overwritten)) {
    const git = Git.at(root, store.env);
    const prefix = toGitPath(pathWithin(store.repository.root, root) ?? "");
    const names = own.map(({ path }) =>
      `${commitOf(path, prefix !== "")}:${path.slice(prefix ? prefix.length + 1 : 0)}`
    );
    const committedIds = await blobsNamed(git, names);
    const uncommitted = own.map((change, at) => ({ ...change, committed: committedIds[at] }))
      .filter(({ from, committed }) => committed !== from?.id);
    for (let at = 0; at < uncommitted.length; at += FILES_AT_ONCE) {
      const batch = uncommitted.slice(at, at + FILES_AT_ONCE);
      const [committed, before, after] = await Promise.all([
        contentsOf(git, batch.map((each) => each.committed)),
        contentsOf(store.git, batch.map(({ from }) => from?.id)),
        contentsOf(store.git, batch.map(({ to }) => to?.id)),
      ]);
      for (const [index, { path, from }] of batch.entries()) {
        const loss = lossOf(committed[index], before[index], after[index]);
        const commit = commitOf(path, prefix !== "");
        if (loss) removals.push({ path, from, commit, isThrownAway: loss === "most" });
      }
    }
  }
  return removals;
}

/** Those of the removals whose changes these files still lack. A file that is not listed has them. */
export async function stillRemoved(
  store: Store,
  removals: Removal[],
  now: Files,
): Promise<Removal[]> {
  const changes = removals.filter(({ path }) => now.has(path))
    .map(({ path, from }) => ({ path, from, to: now.get(path) ?? null }))
    .filter(({ from, to }) => !isSame(from, to));
  const commits = new Map(removals.map(({ path, commit }) => [path, commit]));
  return await findRemovals(store, changes, (path) => commits.get(path) ?? "HEAD");
}

/** The changes as seen from the user's own versions, where `earlier` ones of ours led up to them. */
export function sinceUsersVersion(changes: Change[], earlier: Change[]): Change[] {
  const byPath = new Map<GitPath, Change[]>();
  for (const change of earlier) byPath.set(change.path, [change, ...byPath.get(change.path) ?? []]);
  return changes.map((change) => ({
    ...change,
    from: (byPath.get(change.path) ?? [])
      .reduce((version, { from, to }) => isSame(version, to) ? from : version, change.from),
  })).filter(({ from, to }) => !isSame(from, to));
}

/** How many of the lines that the user added or removed are as in the commit again. */
export function lossOf(
  committed: Content,
  before: Content,
  after: Content,
): "most" | "some" | null {
  if (!before) return committed ? "most" : null;
  const large = committed && lfsHashOf(committed);
  if (large && large === createHash("sha256").update(before).digest("hex")) return null;
  if (before.includes(0) || !(after || committed)) return "most";
  const [old, edited, now] = [countLines(committed), countLines(before), countLines(after)];
  const lean = (counts: Map<string, number>, line: string): number =>
    (counts.get(line) ?? 0) - (old.get(line) ?? 0);
  const touched = [...new Set([...old.keys(), ...edited.keys()])]
    .filter((line) => lean(edited, line) !== 0);
  // Any edit may add or remove a blank line or a lone bracket.
  const telling = touched.filter((line) => /[\w\x80-\xff]/.test(line));
  const reverted = telling
    .filter((line) => !after || Math.sign(lean(now, line)) !== Math.sign(lean(edited, line)));
  if (reverted.length > telling.length / 2) return "most";
  const isMissing = (line: string): boolean => lean(now, line) < lean(edited, line);
  return touched.some((line) => lean(edited, line) > 0 && isMissing(line)) ? "some" : null;
}

function countLines(content: Content): Map<string, number> {
  const counts = new Map<string, number>();
  for (const line of content?.toString("latin1").split(/\r?\n/) ?? []) {
    if (line !== "") counts.set(line, (counts.get(line) ?? 0) + 1);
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
