/** Reads a CLI's error text: what went wrong, and whether waiting will mend it. */
import type { LimitReset, StatedCause } from "../../registry/events.ts";
import { printable } from "../../text/display.ts";
import { DAY, MINUTE, SECOND } from "../../text/duration.ts";
import {
  type FailureKind,
  hasWindowBesideCap,
  isPassingRemark,
  kindOfLine,
} from "./failure-kind.ts";
import { findReset, type Present, type Reset } from "./reset-time.ts";
import { MAY_TELL } from "./wordings.ts";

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

/** A field of a printed error object. Its message says more than this code does. */
const CODE_FIELD = /^\W*(\w*status\w*|code|reason|type)(?: code)?\W{1,5}\w+\W*$/i;

/** The last line that states a cause decides: a log ends with what ended the run. */
export function readFailure(output: string, present: Present): Failure | undefined {
  // A spinner ends its lines with a lone CR.
  const text = output.replace(/\r\n?/g, "\n");
  let byCode: { failure: Failure; start: number } | undefined;
  for (let end = text.length; end > (byCode ? Math.max(byCode.start - PIECE_LENGTH, 0) : 0);) {
    // An endless line is read in overlapping pieces, which keeps the work in proportion.
    const piece = text.slice(Math.max(end - PIECE_LENGTH, 0), end);
    const line = piece.slice(piece.lastIndexOf("\n") + 1);
    const start = end - line.length;
    const kind = MAY_TELL.test(line) ? kindOfLine(printable(line)) : undefined;
    if (kind) {
      const failure = kind === "limit" || kind === "billing"
        ? limitOrCap(text, start, end, present)
        : { kind, words: printable(line).trim() };
      if (!CODE_FIELD.test(line)) return failure;
      byCode ??= { failure, start };
    }
    end = line.length === PIECE_LENGTH ? start + PIECE_OVERLAP : start - 1;
  }
  return byCode?.failure;
}

/** A message can run over several lines, with its time or its cap on any of them. */
function limitOrCap(text: string, start: number, end: number, present: Present): Failure {
  const usable = (from: number, to: number): string[] =>
    printable(text.slice(Math.max(from, 0), to)).split("\n")
      .filter((line) => line.trim() !== "" && !isPassingRemark(line));
  const before = usable(start - PIECE_LENGTH, start).slice(-NEARBY_LINES);
  const [own = "", ...after] = usable(start, end + PIECE_LENGTH).slice(0, 1 + NEARBY_LINES);
  const resetIn = (nearby: string[]): Reset | undefined => findReset(nearby.join("\n"), present);
  const previous = before.at(-1) ?? "";
  const reset = resetIn([own, ...after]) ?? resetIn([...before, own]);
  const causes = ["limit", "billing"];
  const stating = causes.includes(kindOfLine(previous) ?? "") && previous !== own
    ? [previous, own]
    : [own];
  const words = [...stating, ...(reset && !resetIn([previous, own]) ? after.slice(0, 2) : [])]
    .join("\n").trim();
  const isCap = stating.some((line) => kindOfLine(line) === "billing") &&
    !hasWindowBesideCap([...stating, ...after].join("\n"), reset !== undefined);
  return isCap ? { kind: "billing", words } : { kind: "limit", words, reset };
}

/** When to try again; `undefined` if the rule is to stop. */
export function resumeTime(failure: Failure, now: number): number | undefined {
  const { kind, reset } = failure;
  if (kind !== "limit" || !reset || reset.at - now > LONGEST_WAIT) return undefined;
  return Math.max(reset.at + (reset.hasSeconds ? 0 : MINUTE), now) + MARGIN;
}

export interface StatedFacts {
  words: string;
  cause?: StatedCause;
  reset?: LimitReset;
}

/** Adds what the CLI's events said outright, which beats any reading of its prose. */
export function withStatedFacts(
  failure: Failure | undefined,
  { words, cause, reset }: StatedFacts,
): Failure | undefined {
  const kind = statedKind(failure?.kind, cause, reset);
  if (kind === undefined) return undefined;
  const stated = reset && { at: reset.at, hasSeconds: true };
  const found = { kind, words: failure?.words ?? words };
  return kind === "limit" ? { ...found, reset: stated ?? failure?.reset } : found;
}

function statedKind(
  read: FailureKind | undefined,
  cause: StatedCause | undefined,
  reset: LimitReset | undefined,
): FailureKind | undefined {
  if (cause === "auth" || cause === "other") return cause;
  // A refused window explains the failure only if nothing else does, such as an outage.
  if (cause === undefined && (read === "auth" || read === "other")) return read;
  if (reset?.of) return reset.of === "window" ? "limit" : "billing";
  // claude also flags a spent cap as a usage limit, and names the cap's period as the reset.
  if (read === "billing") return read;
  return cause ?? read ?? (reset && "limit");
}
