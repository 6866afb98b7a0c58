/** Places a partly given date and time on the time line. */
import { orUndefined } from "../../errors.ts";
import { Temporal } from "../../system/temporal.ts";
import { MINUTE } from "../../text/duration.ts";
import type { Moment } from "./spelling.ts";

/** A time this little in the past has just come; it does not mean tomorrow. */
const JUST_PASSED = 15 * MINUTE;

/** Only abbreviations with one common meaning: CST or IST would be a guess. */
const ZONE_NAMES = new Map(
  Object.entries({
    "UTC GMT Z WET": "UTC",
    "PT PACIFIC": "America/Los_Angeles",
    "MT MOUNTAIN": "America/Denver",
    "CT CENTRAL": "America/Chicago",
    "ET EASTERN": "America/New_York",
    "HST": "-10:00",
    "PST": "-08:00",
    "PDT MST": "-07:00",
    "MDT": "-06:00",
    "CDT EST": "-05:00",
    "EDT": "-04:00",
    "BRT": "-03:00",
    "BST CET WEST": "+01:00",
    "CEST EET SAST": "+02:00",
    "EEST MSK": "+03:00",
    "SGT HKT AWST": "+08:00",
    "JST KST": "+09:00",
    "AEST": "+10:00",
    "AEDT": "+11:00",
    "NZST": "+12:00",
    "NZDT": "+13:00",
  }).flatMap(([names, zone]) => names.split(" ").map((name) => [name, zone] as const)),
);

function zoneId(written: string): string | undefined {
  // ICU's name for a zone that it could not make out, in which it shows UTC.
  if (written === "Etc/Unknown") return "UTC";
  if (written.includes("/")) return written;
  const [, sign, hours = "", minutes = "00"] = /([+−-])(\d\d??):?(\d\d)?$/.exec(written) ?? [];
  if (!sign) return ZONE_NAMES.get(written.toUpperCase());
  return `${sign === "+" ? "+" : "-"}${hours.padStart(2, "0")}:${minutes}`;
}

/**
 * The next instant that fits, in epoch milliseconds. `undefined` without a clock time, for an
 * unknown zone and for a date that does not exist. No zone at all means the machine's.
 */
export function instantOf(moment: Moment, now: number, machineZone?: string): number | undefined {
  const { clock } = moment;
  const zone = moment.zone ? zoneId(moment.zone) : machineZone ?? Temporal.Now.timeZoneId();
  if (!clock || !zone) return undefined;
  return orUndefined(() => {
    const today = Temporal.Instant.fromEpochMilliseconds(now).toZonedDateTimeISO(zone)
      .toPlainDate();
    const time = new Temporal.PlainTime(clock.hour, clock.minute);
    const instants = candidateDates(moment, today).flatMap((date) => {
      // When clocks go back, a time comes twice.
      return (["compatible", "later"] as const).map((disambiguation) =>
        date.toPlainDateTime(time).toZonedDateTime(zone, { disambiguation }).epochMilliseconds +
        Math.round((clock.second ?? 0) * 1000)
      );
    });
    const isFullDate = moment.year !== undefined;
    return instants.find((instant) => instant >= now - JUST_PASSED) ??
      (isFullDate ? instants[0] : undefined);
  });
}

/** Earliest first. They start before today, which is where "23:58" lies at 00:02. */
function candidateDates(moment: Moment, today: Temporal.PlainDate): Temporal.PlainDate[] {
  const { year, month, day, weekday, daysAhead } = moment;
  if (month !== undefined && day !== undefined) {
    const years = year === undefined ? [today.year - 1, today.year, today.year + 1] : [year];
    return years.flatMap((each) =>
      orUndefined(() => new Temporal.PlainDate(each, month, day)) ?? []
    );
  }
  if (daysAhead !== undefined) return [today.add({ days: daysAhead })];
  const span = day !== undefined ? 64 : weekday !== undefined ? 9 : 3;
  return Array.from({ length: span }, (_, index) => today.add({ days: index - 1 }))
    .filter((date) => date.day === (day ?? date.day))
    .filter((date) => date.dayOfWeek === (weekday ?? date.dayOfWeek));
}
