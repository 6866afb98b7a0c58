/** Finds a report's conclusion among all its lines that look like one. */
import { printable } from "../text/display.ts";
import { agree, stanceOf } from "./stance.ts";
import { FENCE, MENTIONS_VERDICT, readVerdictLine, type VerdictLine } from "./verdict-line.ts";

export interface Verdict {
  /** What follows the word VERDICT. */
  result: string;
  /** A plain `VERDICT` line, and then the whole report. */
  text: string;
  /** Another conclusion in the same report that disagrees. */
  rival?: string;
}

/** How well a line can stand for the whole report. Among equals, the last one counts. */
const RANK = { aside: 0, hedged: 1, finding: 2, plain: 3, asRequested: 4, final: 5 };

/** What the heading above a line has announced, until a verdict has answered it. */
type Part = "finding" | "section" | "quotation" | undefined;

interface Candidate extends VerdictLine {
  part: Part;
  index: number;
  rank: number;
}

/** In the result itself, not in the reason that follows it. */
const HEDGE =
  /^[^:]*first (?:sight|glance|impression)|^\W*(?:\w+[^\w:]+){0,2}(?:preliminary|provisional|tentative)/i;
const QUOTES = /\b(?:said|says|wrote|reads|printed|prints|output(?! of my)|quot\w+|example)\b/i;
const EARLIER_VERDICT =
  /\b(?:previously|(?:previous|earlier|prior|old|original) (?:\w+ )?(?:verdict|review(?:er)?|report|run|round|answer|result|one))\b/i;
const REPEATS_PROMPT = /\b(?:asked|told) me to\b.*\b(?:with|write|say|line)\W*$/i;
const INTRODUCES_REPORT = /\bhere(?:['’]s| is) (?:my|the) (?:full |final )?(?:report|review)\W*$/i;
const HEADING = /^(?:#{1,6}\s|(?:<details>)?<summary>)/;
const ITEM = /^(?:\d{1,3}[.)] \*\*|\*\*[^*]{1,200}\*\*:?\s*$)/;
const CONCLUSION =
  /\b(?:verdict|conclusion|summary|final|overall|result|outcome|update|correction|recommendation|decision)\b/i;
/** Such as "### 2. Race in the cache", "**Finding 3:**" or "Claim #1". */
const FINDING =
  /^(?:(?:#{1,6}\s+|\*\*)[*[#]*[A-Z]?\d{1,3}\b|[#*\s]{0,9}(?:[Ff]inding|Issue|Bug|Claim|Item) #?\w{1,3}\b)/;

export function findVerdict(report: string): Verdict | undefined {
  if (!MENTIONS_VERDICT.test(report)) return undefined;
  const lines = unwrapped(report.replace(/^\ufeff/, "").split(/\r\n|\r|\n/));
  const candidates = candidatesIn(
    lines.map((line) => line.includes("\x1b") ? printable(line) : line),
  );
  const top = candidates.reduce((highest, { rank }) => Math.max(highest, rank), 0);
  const best = candidates.findLast(({ rank }) => rank === top);
  if (!best) return undefined;
  const disagrees = (other: Candidate): boolean => !agree(other.result, best.result);
  // Verdicts on single items do not add up to one.
  if (best.rank === RANK.aside && candidates.some(disagrees)) return undefined;
  const rival = candidates.findLast((other) => mayConclude(other, best) && disagrees(other));
  const opens = best.marker !== "|" &&
    lines.slice(0, best.index).every((line) => line.trim() === "");
  const body = opens ? lines.slice(best.last + 1) : ["", ...lines];
  return { result: best.result, text: [best.plain, ...body].join("\n"), rival: rival?.result };
}

function mayConclude({ rank, index, result }: Candidate, best: Candidate): boolean {
  if (rank === RANK.hedged) return index > best.index;
  return rank === RANK.finding ? stanceOf(result) !== undefined : rank >= RANK.plain;
}

/** The inside of a report that is one code fence from start to end, or is indented throughout. */
function unwrapped(lines: string[]): string[] {
  const hasText = (line: string): boolean => line.trim() !== "";
  const [first, last] = [lines.findIndex(hasText), lines.findLastIndex(hasText)];
  const marks = /^(`{3,}|~{3,}) ?(?:markdown|md|text|txt|plaintext)?$/i.exec(
    lines[first]?.trim() ?? "",
  );
  if (marks && lines[last]?.trim() === marks[1]) {
    const inside = lines.slice(first + 1, last);
    // If the first fence inside could close this one, the report merely starts with a block.
    const next = inside.find((line) => FENCE.test(line));
    const opensWithVerdict = readVerdictLine(inside, inside.findIndex(hasText)) !== undefined;
    if (next?.trim() !== marks[1] || (opensWithVerdict && /m/i.test(marks[0]))) return inside;
  }
  const isIndented = lines.every((line) => !hasText(line) || /^(?: {4}|\t)/.test(line));
  return isIndented ? lines.map((line) => line.replace(/^(?: {4}|\t)/, "")) : lines;
}

function candidatesIn(lines: string[]): Candidate[] {
  const candidates: Candidate[] = [];
  let fence = "";
  let previous = "";
  let part: Part;
  let hasOpened = false;
  for (const [index, line] of lines.entries()) {
    const [, marks = "", info = ""] = FENCE.exec(line) ?? [];
    if (fence) {
      if (marks.startsWith(fence) && info.trim() === "") fence = "";
    } else if (marks && !(marks.startsWith("`") && info.includes("`"))) {
      if (!INTRODUCES_REPORT.test(previous)) fence = marks;
    } else {
      const found = readVerdictLine(lines, index);
      const rank = found && rankOf(found, line, previous, part);
      if (found && rank !== undefined) candidates.push({ ...found, index, rank, part });
      hasOpened ||= rank === RANK.asRequested;
      part = found ? undefined : partAt(line, part, hasOpened);
    }
    if (/^[^\s>]/.test(line)) previous = line.slice(-200);
  }
  // A single verdict in a part may be the report's own, at its end; several are not.
  const ofParts = candidates.filter(({ rank, part, isHeading }) =>
    part !== undefined && !isHeading && rank > RANK.aside && rank < RANK.final
  );
  if (ofParts.length > 1) { for (const each of ofParts) each.rank = RANK.aside; }
  return candidates;
}

/** Once the report has given its verdict, any section but a conclusion is about one item. */
function partAt(line: string, current: Part, hasOpened: boolean): Part {
  if (FINDING.test(line)) return "finding";
  const isHeading = HEADING.test(line);
  if (isHeading && EARLIER_VERDICT.test(line)) return "quotation";
  if (hasOpened && (isHeading || ITEM.test(line))) {
    return CONCLUSION.test(line) ? undefined : "section";
  }
  return isHeading ? undefined : current;
}

/** `undefined` for a quotation. `previous` is the last line that was neither quoted nor indented. */
function rankOf(
  found: VerdictLine,
  line: string,
  previous: string,
  part: Part,
): number | undefined {
  const isSetOff = found.marker.includes(">") || /^[ \t]/.test(line);
  const isIntroduced = part === "quotation" || introducesQuotation(previous);
  if (/^(?: {4}|\t)/.test(line) || (isSetOff && isIntroduced)) return undefined;
  if (isIntroduced || found.marker.includes(">") || found.mayBeMention) return RANK.aside;
  if (found.isFinal) return RANK.final;
  if (isSetOff || found.marker) return RANK.aside;
  // One section can fail the whole, but it cannot pass it.
  const stance = stanceOf(found.result) ?? "success";
  const isOfPart = part === "finding" || (part === "section" && stance === "success");
  if (isOfPart && !found.isHeading) return RANK.finding;
  if (HEDGE.test(found.result)) return RANK.hedged;
  return found.inCapitals ? RANK.asRequested : RANK.plain;
}

function introducesQuotation(line: string): boolean {
  const sentence = line.split(/[.!?] /).at(-1) ?? "";
  if (REPEATS_PROMPT.test(sentence)) return true;
  return /:\W*$/.test(sentence) && (QUOTES.test(sentence) || EARLIER_VERDICT.test(sentence));
}

/** An emoji or emphasis may come first. */
export function needsInput(verdict: string | null): boolean {
  return /^[^a-z\d]{0,8}NEEDS[ _-]INPUT(?![a-z])/i.test(verdict ?? "");
}
