/** Finds a report's conclusion among all its lines that look like one. */
import { printable } from "../text/display.ts";
import { conclusionOf } from "./conclusion.ts";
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

/**
 * How well a line can stand for the whole report. The ranks only choose what to show, and among
 * equals a success comes last. Lines that disagree make us ask the child.
 */
const RANK = { aside: 0, finding: 1, plain: 2, asRequested: 3, final: 4 };

/** What the heading above a line has announced, until a verdict has answered it. */
type Part = "finding" | "quotation" | undefined;

interface Candidate extends VerdictLine {
  part: Part;
  index: number;
  rank: number;
}

const QUOTES = /\b(?:said|says|wrote|reads|printed|prints|output(?! of my)|quot\w+|example)\b/i;
const EARLIER_VERDICT =
  /\b(?:previously|round \d|(?:previous|earlier|prior|old|original|last|first) (?:\w+ )?(?:verdict|review(?:er)?|report|run|round|answer|result|time|one))\b/i;
const REPEATS_PROMPT = /\b(?:asked|told) me to\b.*\b(?:with|write|say|line)\W*$/i;
const INTRODUCES_REPORT = /\bhere(?:['’]s| is) (?:my|the) (?:full |final )?(?:report|review)\W*$/i;
const HEADING = /^(?:#{1,6}\s|(?:<details>)?<summary>)/;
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
  const equals = candidates.filter(({ rank }) => rank === top);
  const best = equals.findLast(({ result }) => isAgainst(result)) ??
    equals.findLast(({ result }) => stanceOf(result)) ?? equals.at(-1);
  if (!best) return undefined;
  const disagrees = (other: Candidate): boolean => !agree(other.result, best.result);
  // Verdicts on single items do not add up to one.
  if (best.rank === RANK.aside && candidates.some(disagrees)) return undefined;
  const rival = candidates.findLast((other) => mayConclude(other) && disagrees(other));
  const opens = best.marker !== "|" &&
    lines.slice(0, best.index).every((line) => line.trim() === "");
  const body = opens ? lines.slice(best.last + 1) : ["", ...lines];
  return { result: best.result, text: [best.plain, ...body].join("\n"), rival: rival?.result };
}

/** A verdict on one item can put the whole in doubt, but cannot pass it. */
function mayConclude({ rank, result }: Candidate): boolean {
  return rank >= RANK.plain || isAgainst(result);
}

function isAgainst(result: string): boolean {
  return (stanceOf(result) ?? "success") !== "success";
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
      part = found ? undefined : partAt(line, part);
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

function partAt(line: string, current: Part): Part {
  if (FINDING.test(line)) return "finding";
  if (!HEADING.test(line)) return current;
  return EARLIER_VERDICT.test(line) ? "quotation" : undefined;
}

/** `undefined` for a quotation. `previous` is the last line that was neither quoted nor indented. */
function rankOf(
  found: VerdictLine,
  line: string,
  previous: string,
  part: Part,
): number | undefined {
  if (/^(?: {4}|\t)/.test(line) || part === "quotation" || introducesQuotation(previous)) {
    return undefined;
  }
  if (found.marker.includes(">") || found.mayBeMention) return RANK.aside;
  if (found.isFinal) return RANK.final;
  if (/^[ \t]/.test(line) || found.marker) return RANK.aside;
  if (part === "finding" && !found.isHeading) return RANK.finding;
  return found.inCapitals ? RANK.asRequested : RANK.plain;
}

function introducesQuotation(line: string): boolean {
  const sentence = line.split(/[.!?] /).at(-1) ?? "";
  if (REPEATS_PROMPT.test(sentence)) return true;
  return /:\W*$/.test(sentence) && (QUOTES.test(sentence) || EARLIER_VERDICT.test(sentence));
}

export function needsInput(verdict: string | null): boolean {
  return conclusionOf(verdict) === "needs-input";
}
