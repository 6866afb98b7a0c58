/** Tells a child's edit to a file with uncommitted changes from the loss of those changes. */
import type { Buffer } from "node:buffer";
import type { Baseline } from "./snapshot/baseline.ts";
import { type Change, MODE, type Version } from "./snapshot/entry.ts";
import type { Git } from "./git/git.ts";
import { FileMerger, type Placed } from "./merge/merge-file.ts";
import { treeChanges } from "./snapshot/compare.ts";
import type { GitPath } from "./git/paths.ts";
import { readBlobs, type Store } from "./snapshot/store.ts";
import { SUBMODULE } from "./snapshot/tracked-files.ts";

type Content = Buffer | null;

/** The files whose uncommitted changes are gone, each with its content in the last commit. */
export async function findThrownAway(
  baseline: Baseline,
  store: Store,
  changes: Change[],
  committedIds = new Map(baseline.state.uncommitted),
): Promise<Map<GitPath, Content>> {
  const arrived = new Set(changes.map(({ to }) => to?.id));
  // Content that is now at another path was moved.
  const suspects = changes
    .filter(({ path, from }) => committedIds.has(path) && !(from && arrived.has(from.id)));
  const thrown = new Map<GitPath, Content>();
  for (const part of new Set(suspects.map(({ path }) => baseline.partOf(path)))) {
    const own = suspects.filter(({ path }) => baseline.partOf(path) === part);
    const [committed, before, after] = await Promise.all([
      contentsOf(baseline.gitOf(part), own.map(({ path }) => committedIds.get(path))),
      contentsOf(store.git, own.map(({ from }) => from?.id)),
      contentsOf(store.git, own.map(({ to }) => to?.id)),
    ]);
    for (const [at, { path }] of own.entries()) {
      const last = committed[at] ?? null;
      if (isLost(last, before[at] ?? null, after[at] ?? null)) thrown.set(path, last);
    }
  }
  return thrown;
}

/**
 * The changes as if the user's had been left alone: the uncommitted ones, and those since the
 * commit `fork`. Where the two collide, a change counts from the commit, so that `apply` conflicts.
 */
export async function withoutThrowingAway(
  baseline: Baseline,
  store: Store,
  changes: Change[],
  fork: string | undefined,
): Promise<Change[]> {
  const head = baseline.state.parts[0]?.repository.head;
  const committedIds = new Map(baseline.state.uncommitted);
  for (
    const { path, from } of fork && head ? await treeChanges(baseline.gitOf(0), fork, head) : []
  ) {
    if (from?.mode !== SUBMODULE) committedIds.set(path, from?.id ?? null);
  }
  const thrown = await findThrownAway(baseline, store, changes, committedIds);
  const merger = new FileMerger(store, "work");
  const mended: Change[] = [];
  for (const change of changes) {
    const { path, from, to } = change;
    const content = thrown.get(path);
    if (content === undefined) {
      mended.push(change);
      continue;
    }
    const committed = content && { mode: (to ?? from)?.mode ?? MODE.file, id: store.add(content) };
    const placed = (version: Version): Placed => version && { ...version, path };
    const { result, conflict } = await merger.merge(placed(committed), placed(from), placed(to));
    mended.push(conflict ? { path, from: committed, to } : { path, from, to: result });
  }
  return mended;
}

async function contentsOf(git: Git, ids: (string | null | undefined)[]): Promise<Content[]> {
  const blobs = await readBlobs(git, ids.flatMap((id) => id ?? []));
  let next = 0;
  return ids.map((id) => id ? blobs[next++] ?? null : null);
}

/** Lost means that most of the lines that the user added or removed are as in the commit again. */
function isLost(committed: Content, before: Content, after: Content): boolean {
  if (!before) return committed !== null;
  if (committed?.equals(before)) return false;
  if (before.includes(0) || (!after && !committed)) return true;
  if (committed && after?.equals(committed)) return true;
  const [old, edited, now] = [countLines(committed), countLines(before), countLines(after)];
  const lean = (counts: Map<string, number>, line: string): number =>
    Math.sign((counts.get(line) ?? 0) - (old.get(line) ?? 0));
  const touched = [...old.keys(), ...edited.keys()].filter((line) => lean(edited, line) !== 0);
  const reverted = touched.filter((line) => !after || lean(now, line) !== lean(edited, line));
  return reverted.length > touched.length / 2;
}

/** Without blank lines and lone brackets, which any edit may add. */
function countLines(content: Content): Map<string, number> {
  const counts = new Map<string, number>();
  for (const line of content?.toString("latin1").split(/\r?\n/) ?? []) {
    if (/[\w\x80-\xff]/.test(line)) counts.set(line, (counts.get(line) ?? 0) + 1);
  }
  return counts;
}
