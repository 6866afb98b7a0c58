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
  const pairs = traces.flatMap(({ before, after, now }): [Entry, Entry][] =>
    before && after && now && new Set([before.id, after.id, now.id]).size === 3
      ? [[before, after], [after, now]]
      : []
  );
  const hunksOf = await readHunks(store, pairs);
  return traces.map(({ before, after, now }) => {
    if (isSamePlaced(before, after)) return [];
    if (!before || !after || !now) {
      return [isSamePlaced(now, after) ? "intact" : now?.id === before?.id ? "reverted" : "edited"];
    }
    const [change, edits] = [hunksOf(before, after), hunksOf(after, now)];
    const hasLines = change.length > 0 && edits.length > 0;
    return (["path", "mode", "id"] as const).flatMap((key): Fate | Fate[] => {
      if (before[key] === after[key]) return [];
      if (now[key] === after[key]) return "intact";
      if (now[key] === before[key]) return "reverted";
      return key === "id" && hasLines ? change.map((hunk) => fateOf(hunk, edits)) : "edited";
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

/** Compares all pairs in one process. Binary files have no hunks. */
async function readHunks(
  store: Store,
  pairs: [Entry, Entry][],
): Promise<(from: Entry, to: Entry) => Hunk[]> {
  const nameOf = (from: Entry, to: Entry): string => `${from.id}-${to.id}`;
  const side = (at: 0 | 1): Map<string, Entry> =>
    new Map(pairs.map((pair) => [nameOf(...pair), { mode: MODE.file, id: pair[at].id }]));
  const patch = pairs.length > 0
    ? await new Comparison(store, side(0), side(1)).changedLines()
    : "";
  const byName = new Map<string, Hunk[]>();
  let hunks: Hunk[] = [];
  for (const line of patch.split("\n")) {
    const name = /^diff --git a\/(\S+)/.exec(line)?.[1];
    const header = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/.exec(line);
    if (name) byName.set(name, hunks = []);
    else if (header) {
      const [, oldLine, oldCount, newLine, newCount] = header;
      const [old, next] = [rangeOf(oldLine, oldCount), rangeOf(newLine, newCount)];
      hunks.push({ old, new: next, removed: [], added: [] });
    } else if (/^[+-]/.test(line)) {
      hunks.at(-1)?.[line[0] === "+" ? "added" : "removed"].push(line.slice(1).replace(/\r$/, ""));
    }
  }
  return (from, to) => byName.get(nameOf(from, to)) ?? [];
}

/** An empty range is given by the line before it. */
function rangeOf(line = "", count = "1"): Range {
  const start = Number(line) - (count === "0" ? 0 : 1);
  return [start, start + Number(count)];
}
