/** What has become of a change to a file, from the lines that were edited afterwards. */
import { Comparison } from "../snapshot/compare.ts";
import { type Entry, MODE } from "../snapshot/entry.ts";
import type { Store } from "../snapshot/store.ts";
import { isSamePlaced, type Placed } from "./merge-file.ts";

/** `edited`: its own lines were rewritten into something new. */
export type Fate = "intact" | "edited" | "reverted";

/** A change from `before` to `after`, and the file as it is now. */
export interface Trace {
  before: Placed;
  after: Placed;
  now: Placed;
}

/** Lines from `start` up to `end`, counted from 0. */
type Range = [start: number, end: number];

interface Hunk {
  old: Range;
  new: Range;
  removed: string[];
  added: string[];
}

/** For each trace, the fate of each part of its change: its path, its mode and each hunk. */
export async function fatesOf(store: Store, traces: Trace[]): Promise<Fate[][]> {
  const pair = (from: Placed, to: Placed): [Entry, Entry][] =>
    from && to && from.id !== to.id ? [[from, to]] : [];
  const pairs = traces.filter(({ before, after, now }) =>
    ![before?.id, after?.id].includes(now?.id)
  )
    .flatMap(({ before, after, now }) => [...pair(before, after), ...pair(after, now)]);
  const hunksOf = await readHunks(store, pairs);
  return traces.map(({ before, after, now }) => {
    if (isSamePlaced(before, after)) return [];
    if (!after || !now) {
      return [now === after ? "intact" : now?.id === before?.id ? "reverted" : "edited"];
    }
    const [change, edits] = [before ? hunksOf(before, after) : undefined, hunksOf(after, now)];
    // A checkout may have given it other line endings.
    const contentFate = (): Fate | Fate[] =>
      edits?.length === 0 && change?.length !== 0
        ? "intact"
        : change?.length && edits
        ? change.map((hunk) => fateOf(hunk, edits))
        : "edited";
    if (!before) return [now.id === after.id ? "intact" : contentFate()].flat();
    return (["path", "mode", "id"] as const).flatMap((key): Fate | Fate[] => {
      if (before[key] === after[key]) return [];
      if (now[key] === after[key]) return "intact";
      if (now[key] === before[key]) return "reverted";
      return key === "id" ? contentFate() : "edited";
    });
  });
}

/** `edits` lead on from the file that the hunk led to. In doubt, a hunk counts as reverted. */
function fateOf(hunk: Hunk, edits: Hunk[]): Fate {
  const [start, end] = hunk.new;
  const overlapping = edits.filter(({ old }) => Math.max(old[0], start) < Math.min(old[1], end));
  const touching = edits.filter(({ old }) => old[0] <= end && old[1] >= start);
  // Among equal lines, git may show the reverse of a hunk some way off.
  const isReversed = reverses(touching, hunk) || reverses(edits, hunk);
  const isRewording = hunk.removed.length === 0 && sharesWords(overlapping, hunk);
  if (isReversed && !isRewording) return "reverted";
  return overlapping.length > 0 ? "edited" : "intact";
}

/** Whether the edits take out every line that the hunk added, and bring back all that it removed. */
function reverses(edits: Hunk[], hunk: Hunk): boolean {
  const edited = balanceOf(edits);
  return [...balanceOf([hunk])].every(([line, count]) =>
    count === 0 || (edited.get(line) ?? 0) / count <= -1
  );
}

/** For each line, how many more times it was added than removed. */
function balanceOf(hunks: Hunk[]): Map<string, number> {
  const balance = new Map<string, number>();
  for (const { added, removed } of hunks) {
    for (const line of added) balance.set(line, (balance.get(line) ?? 0) + 1);
    for (const line of removed) balance.set(line, (balance.get(line) ?? 0) - 1);
  }
  return balance;
}

/** Whether most words of the hunk's lines are in the lines that took their place. */
function sharesWords(edits: Hunk[], { added }: Hunk): boolean {
  const wordsOf = (lines: string[]): string[] => lines.join(" ").match(/[\w\x80-\xff]+/g) ?? [];
  const written = new Set(wordsOf(edits.flatMap((edit) => edit.added)));
  const own = wordsOf(added);
  return own.filter((word) => written.has(word)).length > own.length / 2;
}

/** Compares all pairs in one process. The hunks of binary files are `undefined`. */
async function readHunks(
  store: Store,
  pairs: [Entry, Entry][],
): Promise<(from: Entry, to: Entry) => Hunk[] | undefined> {
  const nameOf = (from: Entry, to: Entry): string => `${from.id}-${to.id}`;
  const side = (at: 0 | 1): Map<string, Entry> =>
    new Map(pairs.map((pair) => [nameOf(...pair), { mode: MODE.file, id: pair[at].id }]));
  const patch = pairs.length > 0
    ? await new Comparison(store, side(0), side(1)).changedLines()
    : "";
  const byName = new Map<string, Hunk[]>();
  const binary = new Set<string | undefined>();
  let hunks: Hunk[] = [];
  for (const line of patch.split("\n")) {
    const name = /^diff --git a\/(\S+)/.exec(line)?.[1];
    const header = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/.exec(line);
    if (name) byName.set(name, hunks = []);
    else if (line.startsWith("Binary files")) binary.add(/ a\/(\S+)/.exec(line)?.[1]);
    else if (header) {
      const [, oldLine, oldCount, newLine, newCount] = header;
      const [old, next] = [rangeOf(oldLine, oldCount), rangeOf(newLine, newCount)];
      hunks.push({ old, new: next, removed: [], added: [] });
    } else if (/^[+-]/.test(line)) {
      hunks.at(-1)?.[line[0] === "+" ? "added" : "removed"].push(line.slice(1).replace(/\r$/, ""));
    }
  }
  return (from, to) =>
    binary.has(nameOf(from, to)) ? undefined : byName.get(nameOf(from, to)) ?? [];
}

/** An empty range is given by the line before it. */
function rangeOf(line = "", count = "1"): Range {
  const start = Number(line) - (count === "0" ? 0 : 1);
  return [start, start + Number(count)];
}
