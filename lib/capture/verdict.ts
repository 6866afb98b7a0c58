/** Finds the verdict line of a report as models really write it. */
import { printable } from "../text/display.ts";

export interface Verdict {
  /** What follows the word VERDICT. */
  result: string;
  /** The report from its verdict line on, that line starting with a plain `VERDICT`. */
  text: string;
}

const FENCE = /^[\s>]{0,12}(?:[-*+] {1,4}|\d{1,3}[.)] {1,4})?(`{3,}|~{3,})(.*)$/;
/** Unicode property classes would say this better, but take 5 ms to compile. */
const EMOJI = String.raw`(?:[\u2600-\u27bf\u2b50]|[\ud83c-\ud83e][\udc00-\udfff])\ufe0f?`;
const LETTER = String.raw`[a-z\d\u00c0-\u1fff]`;
/** Quote or list marker, heading, emphasis, an emoji, "Final", then the word on its own. */
const VERDICT_LINE = new RegExp(
  String.raw`^[\s\u200b]{0,20}((?:>\s?|[-*+•]\s|\d{1,3}[.)]\s){1,4}\s{0,4})?` +
    String.raw`(#{1,6}\s{0,4})?([*_\x60]{0,3})(?:${EMOJI}\s?([*_]{0,3}))?` +
    String.raw`(?:final )?(verdict)(?!['’]|[_./-]?${LETTER})(.*)$`,
  "is",
);
const SEPARATOR = /^\s*(?:[:：=—–→]+|-+>?(?=\s|$))?\s*/;
const RULE = /^\s*[-=_*]*\s*$/;

/** Outside code fences only. A quoted or listed verdict yields to a plain one further down. */
export function findVerdict(report: string): Verdict | undefined {
  const lines = report.replace(/^\ufeff/, "").split(/\r\n|\r|\n/);
  let quotedVerdict: Verdict | undefined;
  let fence = "";
  for (const [index, line] of lines.entries()) {
    const [, marks = "", info = ""] = FENCE.exec(line) ?? [];
    if (fence) {
      if (marks.startsWith(fence) && info.trim() === "") fence = "";
    } else if (marks && !(marks.startsWith("`") && info.includes("`"))) {
      fence = marks;
    } else {
      const match = VERDICT_LINE.exec(line.includes("\x1b") ? printable(line) : line);
      if (!match || (match[1] && quotedVerdict)) continue;
      const verdict = readVerdict(match, lines, index);
      if (verdict && !match[1]) return verdict;
      quotedVerdict ??= verdict;
    }
  }
  return quotedVerdict;
}

function readVerdict(match: RegExpExecArray, lines: string[], index: number): Verdict | undefined {
  const [line, , heading, outer = "", inner = "", word, rest = ""] = match;
  const emphasis = outer + inner;
  let tail = emphasis ? rest.replace([...emphasis].reverse().join(""), "") : rest;
  if (heading) tail = tail.trimEnd().replace(/ #{1,6}$/, "");
  const separator = SEPARATOR.exec(tail)?.[0] ?? "";
  let result = tail.slice(separator.length).trim();
  // "Verdict pending further tests" is a sentence; only capitals stand without a separator.
  if (result && word !== "VERDICT" && separator.trim() === "") return undefined;

  let last = index;
  if (!result) {
    do last++; while (last < lines.length && RULE.test(lines[last] ?? ""));
    const next = lines[last];
    if (next === undefined || FENCE.test(next) || VERDICT_LINE.test(next)) return undefined;
    result = next.trim().replace(/^(?:[-*+>]|#{1,6})\s+/, "");
  }
  result = result.replace(/^(\*\*|__)(.+?)\1/, "$2");
  const isPlain = last === index && line.startsWith("VERDICT") && line.trimEnd().endsWith(result);
  const first = isPlain ? line : `VERDICT${separator.includes(":") ? ":" : " —"} ${result}`;
  return { result, text: [first, ...lines.slice(last + 1)].join("\n") };
}

export function needsInput(verdict: string | null): boolean {
  return /^NEEDS[ _-]INPUT\b/i.test(verdict ?? "");
}
