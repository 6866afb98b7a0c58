/** Reads one verdict line as models really write it. */

export interface VerdictLine {
  /** What follows the word VERDICT. */
  result: string;
  /** The line without its markup, starting with `VERDICT`. */
  plain: string;
  /** The index of the line that holds the result. */
  last: number;
  /** A quote or list marker in front of it. */
  marker: string;
  /** The word before "verdict", such as "final", in lower case. */
  label: string;
  inCapitals: boolean;
  isHeading: boolean;
}

export const FENCE = /^[\s>]{0,12}(?:[-*+] {1,4}|\d{1,3}[.)] {1,4})?(`{3,}|~{3,})(.*)$/;
/** Unicode property classes would say this better, but take 5 ms to compile. */
const EMOJI = String.raw`(?:[\u2600-\u27bf\u2b50]|[\ud83c-\ud83e][\udc00-\udfff])\ufe0f?`;
const LETTER = String.raw`[a-z\d\u00c0-\u1fff]`;
/** Quote or list marker, heading and its number, emphasis, an emoji, a label, then the word. */
const VERDICT_LINE = new RegExp(
  String.raw`^[\s\u200b]{0,20}((?:>\s?|[-*+•]\s|\d{1,3}[.)]\s){1,4}\s{0,4})?` +
    String.raw`(#{1,6}\s{0,4}(?:\d{1,2}[.)]\s)?)?([*_\x60]{0,3})(?:${EMOJI}\s?([*_]{0,3}))?` +
    String.raw`(?:(final|overall|revised|updated|corrected)\s)?` +
    String.raw`(verdict)(?!['’]|[_./-]?${LETTER})(.*)$`,
  "is",
);
const SEPARATOR = /^\s*(?:[:：=—–−→]+|-+>?(?=\s|$))?\s*/;
const RULE = /^[\s=_*-]*$/;
/** An assignment, a field or a type, as in `verdict = run()` and `verdict: "pass",`. */
const CODE = /^\s*(?:verdict\s*=|verdict:.*[,;{(]\s*$|VERDICT\s*=.*["'();])/;
/** The prompt's own wording, repeated. */
const PLACEHOLDER = /^(?:NEEDS INPUT: )?<(?:result|question)>/;

export function readVerdictLine(lines: string[], index: number): VerdictLine | undefined {
  const raw = lines[index] ?? "";
  const match = VERDICT_LINE.exec(raw);
  if (!match || CODE.test(raw)) return undefined;
  const [line, marker = "", heading, outer = "", inner = "", label = "", word, rest = ""] = match;
  const emphasis = outer + inner;
  let tail = emphasis ? rest.replace([...emphasis].reverse().join(""), "") : rest;
  if (heading) tail = tail.trimEnd().replace(/ #{1,6}$/, "");
  const separator = SEPARATOR.exec(tail)?.[0] ?? "";
  let result = tail.slice(separator.length).trim();
  // "Verdict pending further tests" is a sentence; only capitals stand without a separator.
  const inCapitals = word === "VERDICT";
  if (result && !inCapitals && separator.trim() === "") return undefined;

  let last = index;
  if (!result) {
    do last++; while (last < lines.length && RULE.test(lines[last] ?? ""));
    const next = lines[last];
    if (next === undefined || FENCE.test(next) || VERDICT_LINE.test(next)) return undefined;
    result = next.trim().replace(/^(?:[-*+>]|#{1,6})\s+/, "");
  }
  result = result.replace(/^(\*\*|__)(.+?)\1/, "$2");
  if (PLACEHOLDER.test(result)) return undefined;
  const isPlain = last === index && line.startsWith("VERDICT") && line.trimEnd().endsWith(result);
  const plain = isPlain ? line : `VERDICT${separator.includes(":") ? ":" : " —"} ${result}`;
  const isHeading = heading !== undefined;
  return { result, plain, last, marker, label: label.toLowerCase(), inCapitals, isHeading };
}
