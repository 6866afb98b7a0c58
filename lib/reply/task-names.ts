import { fitted, widthOf } from "../text/width.ts";
import { plainText } from "./facts.ts";

/** What stays of a name's start when its middle is left out. */
const HEAD_COLUMNS = 14;
/** A cut name must show at least this much of where it differs from the others. */
const TELLING_COLUMNS = 12;

/** Each name in this many columns. One that begins like another keeps the part that differs. */
export function distinctNames(names: readonly string[], columns: number): string[] {
  const plain = names.map((name) => plainText(name, Infinity));
  // In sorted order, the name that shares the longest start with another is its neighbour.
  const sorted = [...new Set(plain)].sort();
  const shown = new Map(sorted.map((name, index) => {
    const shared = Math.max(...[index - 1, index + 1].map((at) => sharedStart(name, sorted[at])));
    const wordStart = name.lastIndexOf(" ", shared - 1) + 1;
    const from = shared - wordStart > TELLING_COLUMNS ? shared : wordStart;
    const isTelling = widthOf(name) <= columns ||
      widthOf(name.slice(0, shared)) <= columns - TELLING_COLUMNS || shared === name.length;
    const text = isTelling ? name : `${fitted(name, HEAD_COLUMNS)} ${name.slice(from)}`;
    return [name, fitted(text, columns)];
  }));
  return plain.map((name) => shown.get(name) ?? name);
}

function sharedStart(a: string, b = ""): number {
  let length = 0;
  for (const character of a) {
    if (!b.startsWith(character, length)) break;
    length += character.length;
  }
  return length;
}
