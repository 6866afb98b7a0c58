/** Reads a shell command far enough to find its pipelines and words. It never runs or judges it. */
import { split } from "shlex";
import { orUndefined } from "../errors.ts";
import { isWindows } from "../system/platform.ts";

/** The text of a here-document, an escaped sign, a string or a comment. */
const QUOTED =
  /(?<=<<-?\s*['"]?(\w+)\b.*\n)[^]*?^\t*\1$|\\[^]|'[^']*'|"(?:[^"\\]|\\[^])*"|`[^`]*`|(?<=^|\s)#.*/gm;
const INNERMOST_GROUP = /\([^(){}]*\)|\{[^(){}]*\}/g;
/** From one of `;`, `&`, `&&`, `||` or a line's end to the next. */
const PIPELINE = /(?:[<>]&|&>|\|&|\|(?!\|)\s*|[^;&|\n])+/g;

export interface Pipeline {
  start: number;
  end: number;
  /** Its text, with `_` for each character in quotes, a comment or a group. */
  outline: string;
}

function blank(text: string): string {
  return (text.startsWith("#") ? " " : "_").repeat(text.length);
}

/** Every pipeline of one stage or more, those inside `(…)` and `{…}` before those around them. */
export function pipelinesOf(line: string): Pipeline[] {
  const found: Pipeline[] = [];
  const collect = (text: string, offset: number): void => {
    // The second bar of `||` would pass for the start of a stage.
    for (const { 0: outline, index } of text.replaceAll("||", ";;").matchAll(PIPELINE)) {
      const start = offset + index;
      found.push({ start, end: start + outline.trimEnd().length, outline: outline.trimEnd() });
    }
  };
  let outline = line.replace(QUOTED, blank);
  for (let before = ""; before !== outline;) {
    before = outline;
    outline = outline.replace(INNERMOST_GROUP, (group, index: number) => {
      collect(group.slice(1, -1), index + 1);
      return blank(group);
    });
  }
  collect(outline, 0);
  return found;
}

/** The words of each simple command, without their quotes. */
export function commandsIn(line: string): string[][] {
  const text = isWindows ? line.replaceAll("\\", "/") : line;
  const breaks = text.replace(QUOTED, blank).matchAll(/(?:[<>]&|&>|\$\{\w+\}|[^;&|(){}\n])+/g);
  return Array.from(breaks, ({ 0: { length }, index }) => text.slice(index, index + length))
    .map((command) => orUndefined(() => split(command)) ?? command.trim().split(/\s+/))
    .filter((words) => words.length > 0);
}

/** Each word, and each value after an `=`, that is an absolute path once `~` is spelled out. */
export function absolutePathsIn(line: string, home: string | undefined): string[] {
  const HOME = /^(~|\$HOME|\$\{HOME\}|%USERPROFILE%)(?=\/|$)/;
  return commandsIn(line).flat().flatMap((word) => word.split(isWindows ? /[=;]/ : /[=:]/))
    .map((word) => home ? word.replace(HOME, () => home) : word)
    .filter((word) => /^([a-z]:)?\//i.test(word.replaceAll("\\", "/")));
}
