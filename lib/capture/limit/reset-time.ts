/** Finds when a limit ends. A time counts only after a word that announces it. */
import { HOUR, SECOND } from "../../text/duration.ts";
import { instantOf } from "./instant.ts";
import { readDuration, readEpoch, readMoment } from "./spelling.ts";

export interface Reset {
  at: number;
  /** Without seconds, the true time can be up to a minute later. */
  hasSeconds: boolean;
  /** The text named no zone, so the time was read in the machine's. */
  isZoneAssumed?: boolean;
}

export interface Present {
  now: number;
  /** An IANA name; the machine's own if absent. */
  zone?: string;
}

/** Fields of a JSON body or a header, and the epoch after a bar in older claude messages. */
const EPOCH_FIELD =
  /(?:resets?[_-]?(?:at|time)?(?:_ms)?\\?["']?\s?[:=]\s?\\?|reached\|)("?\d{10,13})/i;
const DELAY_FIELD =
  /(?:resets?_(?:in_)?seconds|retry[ _-]?(?:after|delay)(?:_?seconds|([-_]?ms))?)\\?["']?\s?[:=]?\s?(\d{1,8}(?:\.\d+)?)(?=\s?(?:$|[^\w\s.:/-]|\.(?!\d)|\n))/i;

const CUE = new RegExp(
  String
    .raw`\b(?:(?:quota)?resets?|resetting|refresh(?:es|ed)?|renews?|renewed|replenish(?:es|ed)|lifts|` +
    String
      .raw`expires|ends|resumes?|try(?:ing)? again|retry(?:ing)?|wait|available|back|until|restored|` +
    String.raw`regain access)(?:[_-]?(?:at|after|delay|time(?:stamp)?))?\b|将[在于]`,
  "gi",
);
const PHRASE_LENGTH = 120;
/** copilot gives the date after these words in UTC, and does not say so. */
const IN_UTC = /\bwait for your limit to reset on\b/;

const WINDOW_HOURS =
  /\blimit reached for (\d\d?) hours?\b|\b(\d\d?)[- ]hour (?:usage )?(?:limit|window|quota)|(\d\d?) ?小时的使用上限/i;
const LONGER_WINDOW = /\b(daily|weekly|monthly)\b/i;

/** Structured times beat prose. Line breaks count as spaces: terminals wrap in mid-phrase. */
export function findReset(text: string, present: Present): Reset | undefined {
  const at = readEpoch(EPOCH_FIELD.exec(text)?.[1] ?? "");
  if (at !== undefined) return { at, hasSeconds: true };
  const [, inMilliseconds, delay] = DELAY_FIELD.exec(text) ?? [];
  if (delay !== undefined) {
    const seconds = Math.round(Number(delay) / (inMilliseconds ? SECOND : 1));
    return { at: present.now + seconds * SECOND, hasSeconds: true };
  }
  // The time stamp that starts the next line of a log is no continuation of this one.
  const prose = text.replace(/\n(?=\W{0,2}(\d{4}-\d\d-\d\d|\d\d:\d\d:\d\d))/g, " | ")
    .replaceAll('\\"', '"').replace(/\s+/g, " ");
  const seenFrom = IN_UTC.test(prose) ? { ...present, zone: "UTC" } : present;
  for (const cue of prose.matchAll(CUE)) {
    const from = cue.index + cue[0].length;
    const reset = readPhrase(prose.slice(from, from + PHRASE_LENGTH), seenFrom);
    // Only a time without a zone is in doubt.
    if (reset) return reset.isZoneAssumed ? withinWindow(reset, prose, present.now) : reset;
  }
  return undefined;
}

/** A window opens again within its own length, whatever zone its server's time was in. */
function withinWindow(reset: Reset, prose: string, now: number): Reset {
  const hours = WINDOW_HOURS.exec(prose)?.slice(1).find(Boolean);
  const latest = hours === undefined || LONGER_WINDOW.test(prose)
    ? Infinity
    : now + Number(hours) * HOUR;
  return reset.at > latest ? { at: latest, hasSeconds: true } : reset;
}

function readPhrase(phrase: string, { now, zone }: Present): Reset | undefined {
  const epoch = readEpoch(phrase);
  if (epoch !== undefined) return { at: epoch, hasSeconds: true };
  const duration = readDuration(phrase);
  if (duration) return { at: now + Math.round(duration.length), hasSeconds: duration.hasSeconds };
  const moment = readMoment(phrase);
  const at = instantOf(moment, now, zone);
  if (at === undefined) return undefined;
  return { at, hasSeconds: moment.clock?.second !== undefined, isZoneAssumed: !moment.zone };
}
