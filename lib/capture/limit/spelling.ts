/** Takes the spelling of a time apart. What the parts mean is for `instant.ts`. */
import { DAY, HOUR, MINUTE, SECOND } from "../../text/duration.ts";

export interface Moment {
  year?: number;
  month?: number;
  day?: number;
  /** 1 is Monday. */
  weekday?: number;
  daysAhead?: number;
  clock?: { hour: number; minute: number; second?: number };
  /** As written: an IANA name, an abbreviation or an offset. */
  zone?: string;
}

const MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split(" ");
const WEEKDAYS = "mon tue wed thu fri sat sun".split(" ");
const MONTH = String.raw`(${
  MONTHS.join("|")
})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\b\.?`;
const DAY_OF_MONTH = String.raw`(\d{1,2})(?:st|nd|rd|th)?\b(?!:| ?[ap]\.?m\b)`;
const OFFSET = String.raw`[+−-]\d{1,2}(?::?\d\d)?(?!\d)`;

type Groups = (string | undefined)[];
type Part = [pattern: RegExp, read: (groups: Groups, soFar: Moment) => Moment | undefined];

const start = (source: string): RegExp => new RegExp(`^(?:${source})`, "i");
const position = (names: string[], name = ""): number => names.indexOf(name.toLowerCase()) + 1;

function clock([hours, minutes = "0", seconds, half]: Groups): Moment {
  const hour = half && Number(hours) <= 12
    ? Number(hours) % 12 + (half.toLowerCase() === "p" ? 12 : 0)
    : Number(hours);
  const second = seconds === undefined ? undefined : Number(seconds);
  return { clock: { hour, minute: Number(minutes), second } };
}

/** Month first, as the vendors print it, unless dots or a number over 12 say otherwise. */
function numericDate([first, separator, second, year]: Groups): Moment {
  const dayFirst = separator === "." || Number(first) > 12;
  const [month, day] = dayFirst ? [second, first] : [first, second];
  const fullYear = year === undefined ? undefined : Number(year) % 2000 + 2000;
  return { year: fullYear, month: Number(month), day: Number(day) };
}

const zoneAfterClock: Part[1] = ([zone], soFar) =>
  soFar.clock && !soFar.zone ? { zone } : undefined;

const PARTS: Part[] = [
  [start(String.raw`(\d{4})[-/](\d\d?)[-/](\d\d?)T?`), (groups) => {
    const [year, month, day] = groups.map(Number);
    return { year, month, day };
  }],
  [start(String.raw`(\d\d?)([./])(\d\d?)\2(\d{4}|\d\d)\b`), numericDate],
  [start(String.raw`(\d\d?)(/)(\d\d?)\b`), numericDate],
  [start(String.raw`(\d\d)(-)(\d\d)(?= \d\d:)`), numericDate],
  [
    start(`${MONTH} (?:the )?${DAY_OF_MONTH}`),
    ([month, day]) => ({ month: position(MONTHS, month), day: Number(day) }),
  ],
  [
    start(`${DAY_OF_MONTH}[ -](?:of )?${MONTH}`),
    ([day, month]) => ({ month: position(MONTHS, month), day: Number(day) }),
  ],
  [start(String.raw`(\d\d?)(?:st|nd|rd|th)\b`), ([day]) => ({ day: Number(day) })],
  [
    start(String.raw`-?(20\d\d)\b(?!:)`),
    ([year], { day }) => day ? { year: Number(year) } : undefined,
  ],
  [
    start(String.raw`(${WEEKDAYS.join("|")})(?:s|rs?|(?:s|nes|rs|ur)?day)?\b\.?`),
    ([name]) => ({ weekday: position(WEEKDAYS, name) }),
  ],
  [start(String.raw`tomorrow\b`), () => ({ daysAhead: 1 })],
  [start(String.raw`today\b`), () => ({ daysAhead: 0 })],
  [start(String.raw`(\d\d?)(?:[:.](\d\d))?(?::(\d\d))? ?([ap])(?:m\b|\.m\b\.?)`), clock],
  [start(String.raw`(\d\d?):(\d\d)(?::(\d\d(?:\.\d{1,9})?))?`), clock],
  [
    start(String.raw`(?:12 )?(noon|midnight)\b`),
    ([word = ""]) => clock([/^n/i.test(word) ? "12" : "0"]),
  ],
  [start(String.raw`\(?((?:UTC|GMT) ?${OFFSET}|${OFFSET}|UTC\b|GMT\b|Z\b)\)?`), zoneAfterClock],
  [/^[([]?([A-Z][A-Za-z]+(?:\/[\w+-]+){1,2})[)\]]?/, zoneAfterClock],
  [start(String.raw`\(?(pacific|mountain|central|eastern)(?: time)?\b\)?`), zoneAfterClock],
  [/^\(?(?!GET|POST|PUT|HINT|EXIT)([A-Z]{1,3}T|MSK)\b\)?/, zoneAfterClock],
];

const FILLER = start(
  String.raw`[\s,:="'~≈@]+|(?:at|on|in|after|by|for|about|around|approx(?:imately|\.)?|roughly|` +
    String.raw`and|the|next|this|tonight|is|time|date|again|less than|under)\b`,
);

function withoutFiller(text: string): string {
  for (let filler; (filler = FILLER.exec(text));) text = text.slice(filler[0].length);
  return text;
}

/** The date and time parts that the text starts with, in any order. */
export function readMoment(text: string): Moment {
  let moment: Moment = {};
  for (let rest = withoutFiller(text), advanced = true; advanced;) {
    advanced = PARTS.some(([pattern, read]) => {
      const match = pattern.exec(rest);
      const part = match && read(match.slice(1), moment);
      if (!part) return false;
      moment = { ...part, ...moment };
      rest = withoutFiller(rest.slice(match[0].length));
      return true;
    });
  }
  return moment;
}

const NUMBER_WORDS = "one two three four five six seven eight nine ten eleven twelve".split(" ");
const UNITS: [RegExp, number][] = [
  [/^(ms|milliseconds?)$/i, 1],
  [/^(s|secs?|seconds?)$/i, SECOND],
  [/^(m|mins?|minutes?)$/i, MINUTE],
  [/^(h|hrs?|hours?)$/i, HOUR],
  [/^(d|days?)$/i, DAY],
  [/^(w|weeks?)$/i, 7 * DAY],
];
const AMOUNT = start(
  String.raw`(\d{1,9}(?:\.\d+)?|(?:half an?|an?|${NUMBER_WORDS.join("|")}) ) ?([a-z]+)(?:\(s\))?`,
);

function amountOf(spelled: string): number {
  if (/^\d/.test(spelled)) return Number(spelled);
  return /^half/i.test(spelled) ? 0.5 : position(NUMBER_WORDS, spelled.trim()) || 1;
}

/** The duration that the text starts with, such as `1h20m9s` or `6 days and 18 hours`. */
export function readDuration(text: string): { length: number; hasSeconds: boolean } | undefined {
  let duration: { length: number; hasSeconds: boolean } | undefined;
  for (let rest = withoutFiller(text);;) {
    const [whole = "", amount = "", name = ""] = AMOUNT.exec(rest) ?? [];
    const unit = UNITS.find(([pattern]) => pattern.test(name))?.[1];
    if (unit === undefined) return duration;
    const length = (duration?.length ?? 0) + amountOf(amount) * unit;
    duration = { length, hasSeconds: unit <= SECOND };
    rest = withoutFiller(rest.slice(whole.length));
  }
}

/** Seconds or milliseconds since 1970. */
export function readEpoch(text: string): number | undefined {
  const [, seconds, milliseconds = "0"] = /^(\d{10})(\d{3})?(?!\d)/.exec(withoutFiller(text)) ?? [];
  return seconds === undefined ? undefined : Number(seconds) * SECOND + Number(milliseconds);
}
