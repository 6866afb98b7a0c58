/** Makes text from a user or a child safe and short enough to show. */
import { stripVTControlCharacters } from "node:util";

// deno-lint-ignore no-control-regex
const CONTROLS = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/** Without terminal escapes, control characters and direction overrides; tabs and lines stay. */
export function printable(text: string): string {
  return stripVTControlCharacters(text).replace(CONTROLS, "");
}

function shorten(text: string, limit: number): string {
  if (text.length <= limit) return text;
  return `${text.slice(0, limit - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}

export function oneLine(text: string, limit = 200): string {
  return shorten(printable(text.slice(0, limit * 8)).replace(/\s+/g, " ").trim(), limit);
}

/** A value as an error message quotes it. */
export function quoted(value: string): string {
  return `"${oneLine(value, 300)}"`;
}

function shownLines(text: string): string[] {
  return printable(text).split("\n").map((line) => shorten(line.trimEnd(), 400)).filter(Boolean);
}

export function lastLines(text: string, count = 8): string {
  return shownLines(text.trimEnd().slice(-8000)).slice(-count).join("\n");
}

/** Both ends, because some CLIs state the cause and then list hundreds of choices. */
export function outerLines(text: string, each = 4): string {
  const all = shownLines(text.trimStart().slice(0, 8000));
  if (text.length <= 8000 && all.length <= 2 * each) return all.join("\n");
  return [...all.slice(0, each), "…", lastLines(text, each)].join("\n");
}

/** `a, b, c (+4 more)` */
export function someOf(items: readonly string[], count: number): string {
  const shown = items.slice(0, count).map((item) => oneLine(item)).join(", ");
  return items.length > count ? `${shown} (+${items.length - count} more)` : shown;
}
