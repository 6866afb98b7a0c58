/** Reads a CLI's error text: what went wrong, and whether waiting will mend it. */
import { printable } from "../../text/display.ts";
import { DAY, MINUTE, SECOND } from "../../text/duration.ts";
import { isRetryNotice } from "../retry-notice.ts";
import { type FailureKind, isWarning, kindOfLine, MAY_TELL } from "./failure-kind.ts";
import { findReset, type Present, type Reset } from "./reset-time.ts";

export interface Failure {
  kind: FailureKind;
  /** The line that decided. */
  words: string;
  reset?: Reset;
}

const LONGEST_WAIT = DAY;
/** Clocks differ, and there is only one retry. */
const MARGIN = 15 * SECOND;
const PIECE_LENGTH = 4000;
const PIECE_OVERLAP = 500;
const NEARBY_LINES = 6;

/** The last line that states a cause decides: a log ends with what ended the run. */
export function readFailure(output: string, present: Present): Failure | undefined {
  // A spinner ends its lines with a lone CR.
  const text = output.replace(/\r\n?/g, "\n");
  for (let end = text.length; end > 0;) {
    // An endless line is read in overlapping pieces, which keeps the work in proportion.
    const piece = text.slice(Math.max(end - PIECE_LENGTH, 0), end);
    const line = piece.slice(piece.lastIndexOf("\n") + 1);
    const start = end - line.length;
    const kind = MAY_TELL.test(line) ? kindOfLine(printable(line)) : undefined;
    if (kind === "limit") return limitAround(text, start, end, present);
    if (kind) return { kind, words: printable(line).trim() };
    end = line.length === PIECE_LENGTH ? start + PIECE_OVERLAP : start - 1;
  }
  return undefined;
}

/** A message can run over several lines, with its time or its cap on any of them. */
function limitAround(text: string, start: number, end: number, present: Present): Failure {
  const usable = (from: number, to: number): string[] =>
    printable(text.slice(Math.max(from, 0), to)).split("\n")
      .filter((line) => line.trim() !== "" && !isRetryNotice(line) && !isWarning(line));
  const before = usable(start - PIECE_LENGTH, start).slice(-NEARBY_LINES);
  const [own = "", ...after] = usable(start, end + PIECE_LENGTH).slice(0, 1 + NEARBY_LINES);
  const resetIn = (nearby: string[]): Reset | undefined => findReset(nearby.join("\n"), present);
  const previous = before.at(-1) ?? "";
  const reset = resetIn([own, ...after]) ?? resetIn([...before, own]);
  if (!reset && kindOfLine(previous) === "billing") return { kind: "billing", words: previous };
  const words = [
    ...(kindOfLine(previous) === "limit" && previous !== own ? [previous] : []),
    own,
    ...(reset && !resetIn([previous, own]) ? after.slice(0, 2) : []),
  ];
  return { kind: "limit", words: words.join("\n").trim(), reset };
}

/** When to try again; `undefined` if the rule is to stop. */
export function resumeTime(failure: Failure, now: number): number | undefined {
  const { kind, reset } = failure;
  if (kind !== "limit" || !reset || reset.at - now > LONGEST_WAIT) return undefined;
  return Math.max(reset.at + (reset.hasSeconds ? 0 : MINUTE), now) + MARGIN;
}

/** Adds what the CLI's events said outright, which beats any reading of its prose. */
export function withStatedFacts(
  failure: Failure | undefined,
  stated: { words: string; isLimit?: boolean; resetAt?: number },
): Failure | undefined {
  // claude also flags a spent cap as a usage limit, and names the cap's period as the reset.
  if (failure?.kind === "billing") return failure;
  const isLimit = stated.isLimit || failure?.kind === "limit" ||
    (!failure && stated.resetAt !== undefined);
  if (!isLimit) return failure;
  const reset = stated.resetAt === undefined
    ? failure?.reset
    : { at: stated.resetAt, hasSeconds: true };
  return { kind: "limit", words: failure?.words ?? stated.words, reset };
}
