/** Finds a report's conclusion among all its lines that look like one. */
import { printable } from "../text/display.ts";
import { FENCE, readVerdictLine, type VerdictLine } from "./verdict-line.ts";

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

interface Candidate extends VerdictLine {
  index: number;
  rank: number;
}

const HEDGE = /first (?:sight|glance|impression)|preliminary|provisional|tentative/i;
const INTRODUCES_QUOTATION =
  /\b(?:said|says|wrote|reads|printed|prints|output|quot\w+|example|previous|earlier)\b.*:\W*$/i;
const HEADING = /^#{1,6}\s/;
/** Such as "### 2. Race in the cache", "**Finding 3:**" or "Claim #1". */
const FINDING =
  /^(?:(?:#{1,6}\s+|\*\*)[*[#]*[A-Z]?\d{1,3}\b|[#*\s]{0,9}(?:[Ff]inding|Issue|Bug|Claim|Item) #?\w{1,3}\b)/;

export function findVerdict(report: string): Verdict | undefined {
  if (!/verdict/i.test(report)) return undefined;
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
  const opens = lines.slice(0, best.index).every((line) => line.trim() === "");
  const body = opens ? lines.slice(best.last + 1) : ["", ...lines];
  return { result: best.result, text: [best.plain, ...body].join("\n"), rival: rival?.result };
}

function mayConclude({ rank, index, result }: Candidate, best: Candidate): boolean {
  if (rank === RANK.hedged) return index > best.index;
  return rank === RANK.finding ? STANCE.test(result) : rank >= RANK.plain;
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
  let awaitsFindingVerdict = false;
  for (const [index, line] of lines.entries()) {
    const [, marks = "", info = ""] = FENCE.exec(line) ?? [];
    if (fence) {
      if (marks.startsWith(fence) && info.trim() === "") fence = "";
    } else if (marks && !(marks.startsWith("`") && info.includes("`"))) {
      fence = marks;
    } else {
      const found = readVerdictLine(lines, index);
      const rank = found && rankOf(found, line, previous, awaitsFindingVerdict);
      if (found && rank !== undefined) candidates.push({ ...found, index, rank });
      if (found || HEADING.test(line)) awaitsFindingVerdict = false;
      if (!found && FINDING.test(line)) awaitsFindingVerdict = true;
    }
    if (/^[^\s>]/.test(line)) previous = line.slice(-200);
  }
  // A single verdict under a finding may be the report's own, at its end; several are not.
  const findings = candidates.filter(({ rank }) => rank === RANK.finding);
  if (findings.length > 1) { for (const finding of findings) finding.rank = RANK.aside; }
  return candidates;
}

/** `undefined` for a quotation. `previous` is the last line that was neither quoted nor indented. */
function rankOf(
  found: VerdictLine,
  line: string,
  previous: string,
  isInFinding: boolean,
): number | undefined {
  const isSetOff = found.marker.includes(">") || /^[ \t]/.test(line);
  const isIntroduced = INTRODUCES_QUOTATION.test(previous);
  if (/^(?: {4}|\t)/.test(line) || (isSetOff && isIntroduced)) return undefined;
  if (isIntroduced || found.marker.includes(">")) return RANK.aside;
  if (found.label) return RANK.final;
  if (isSetOff || found.marker) return RANK.aside;
  if (isInFinding && !found.isHeading) return RANK.finding;
  if (HEDGE.test(found.result)) return RANK.hedged;
  return found.inCapitals ? RANK.asRequested : RANK.plain;
}

/** The earliest of these words shows which way a verdict leans. */
const STANCE = new RegExp(
  String.raw`\b(?:(needs[ _-]input)|(partial(?:ly)?)|` +
    String.raw`(not|fail\w*|reject\w*|blocked|request(?:ed)? changes|changes requested)|` +
    String.raw`(done|pass\w*|approve\w*|fixed|complete\w*|success\w*|ok|lgtm))\b`,
  "i",
);

const COMPARED_LENGTH = 300;

/** Whether two verdicts say the same. Where that is unclear they do not, so that both are shown. */
export function agree(a: string, b: string): boolean {
  [a, b] = [a.slice(0, COMPARED_LENGTH), b.slice(0, COMPARED_LENGTH)];
  const stanceOf = (text: string): number | undefined =>
    STANCE.exec(text)?.slice(1).findIndex(Boolean);
  const [first, second] = [stanceOf(a), stanceOf(b)];
  if (first !== undefined || second !== undefined) return first === second;
  const opening = (text: string): string => text.toLowerCase().replace(/[.,;:!(—][^]*/, "").trim();
  return opening(a) === opening(b);
}

export function needsInput(verdict: string | null): boolean {
  return /^NEEDS[ _-]INPUT\b/i.test(verdict ?? "");
}
