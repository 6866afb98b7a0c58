/** Reads one verdict line as models really write it. */
import { stanceOf } from "./stance.ts";

export interface VerdictLine {
  /** What follows the word VERDICT. */
  result: string;
  /** The line without its markup, starting with `VERDICT`. */
  plain: string;
  /** The index of the line that holds the result. */
  last: number;
  /** A quote, list or table marker in front of it. */
  marker: string;
  /** Marked as the conclusion, by a word such as "final". */
  isFinal: boolean;
  /** It could be a sentence or code that merely starts with the word. */
  mayBeMention: boolean;
  inCapitals: boolean;
  isHeading: boolean;
}

export const FENCE = /^[\s>]{0,12}(?:[-*+] {1,4}|\d{1,3}[.)] {1,4})?(`{3,}|~{3,})(.*)$/;
/** Unicode property classes would say this better, but take 5 ms to compile. */
const EMOJI = String.raw`(?:[\u2600-\u27bf\u2b50]|[\ud83c-\ud83e][\udc00-\udfff])\ufe0f?`;
const LETTER = String.raw`[a-z\d\u00c0-\u1fff]`;
/** A model that answers in the user's language translates the word too. */
const WORD =
  "verdict|veredicto|veredito|verdetto|verdikt|werdykt|urteil|вердикт|判定|裁定|结论|結論|판정";
export const MENTIONS_VERDICT = new RegExp(WORD, "i");
const FINAL = "final|overall|revised|updated|corrected";
/** Quote or list marker, heading and its number, emphasis, an emoji, a label, then the word. */
const VERDICT_LINE = new RegExp(
  String.raw`^[\s\u200b]{0,20}((?:>\s?|[-*+•]\s|\d{1,3}[.)]\s){1,4}\s{0,4})?` +
    String.raw`(#{1,6}\s{0,4}(?:\d{1,2}[.)]\s)?)?([*_\x60]{0,3})(?:${EMOJI}\s?([*_]{0,3}))?` +
    String.raw`(?:(?:my|review)\s)?(?:(${FINAL})\s)?` +
    String.raw`(${WORD})(?!['’]|[_./-]?${LETTER})(?: \((?:(${FINAL})|after [^)]{1,40})\))?(.*)$`,
  "is",
);
const SEPARATOR = /^\s*(?:[:：=—–−→]+|-+>?(?=\s|$))?\s*/;
const RULE = /^[\s=_*-]*$/;
/** An assignment, a field or a type, as in `verdict = run()` and `verdict: "pass",`. */
const CODE = /^\s*(?:verdict\s*=|verdict:.*[,;{(]\s*$|VERDICT\s*=.*["'();])/;
/** The prompt's own wording, repeated. */
const PLACEHOLDER = /<(?:the main reason|summary|what is left|reason|question|result)>/;
/** One of several choices, and not the one that was made. */
const UNTICKED = /^\W{0,4}(?:\[ ?\]|\( \)|[☐⬜])/;
const POINTER = /^(?:see|as) (?:above|below)\W*$/i;
const TABLE_ROW = /^\| ?[* ]{0,20}(verdict)[*: ]{0,40}\|([^|]{1,500})\|\s*$/i;

export function readVerdictLine(lines: string[], index: number): VerdictLine | undefined {
  const raw = lines[index] ?? "";
  const [, title, cell = ""] = TABLE_ROW.exec(raw) ?? [];
  if (title) {
    // Without a stance, the cell is the title of another column.
    const found = stanceOf(cell) && readVerdictLine([`${title}: ${cell}`], 0);
    return found && { ...found, last: index, marker: "|" };
  }
  const match = VERDICT_LINE.exec(raw);
  if (!match || CODE.test(raw)) return undefined;
  const [line, marker = "", heading, outer = "", inner = "", before, word = "", after, rest = ""] =
    match;
  const emphasis = outer + inner;
  let tail = emphasis ? rest.replace([...emphasis].reverse().join(""), "") : rest;
  if (heading) tail = tail.trimEnd().replace(/ #{1,6}$/, "");
  const separator = SEPARATOR.exec(tail)?.[0] ?? "";
  let result = tail.slice(separator.length).trim();
  // "Verdict pending further tests" is a sentence; only capitals stand without a separator.
  const inCapitals = word === "VERDICT";
  if (result && !inCapitals && separator.trim() === "") return undefined;

  const isTranslated = word.toLowerCase() !== "verdict";
  // Alone, a translation is an ordinary heading.
  if (!result && isTranslated) return undefined;
  const isLoose = result !== "" && (isTranslated || separator.trim() === "");
  const mayBeMention = separator.trim() === "=" || (emphasis === "`" && /\w`\s+[a-z]/.test(rest)) ||
    (isLoose && !stanceOf(result.split(" ", 2).join(" ")));

  let last = index;
  if (!result) {
    do last++; while (last < lines.length && RULE.test(lines[last] ?? ""));
    const next = lines[last];
    if (next === undefined || FENCE.test(next) || VERDICT_LINE.test(next)) return undefined;
    if (next.startsWith("|")) return undefined;
    result = next.trim().replace(/^(?:[-*+>]|#{1,6})\s+/, "");
  }
  result = result.replace(/^(\*\*|__)(.+?)\1/, "$2");
  if ([PLACEHOLDER, UNTICKED, POINTER].some((pattern) => pattern.test(result))) return undefined;
  const isPlain = last === index && line.startsWith("VERDICT") && line.trimEnd().endsWith(result);
  const plain = isPlain ? line : `VERDICT${separator.includes(":") ? ":" : " —"} ${result}`;
  const [isHeading, isFinal] = [heading !== undefined, Boolean(before ?? after)];
  return { result, plain, last, marker, isFinal, mayBeMention, inCapitals, isHeading };
}
