export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

const UNITS = new Map([["d", DAY], ["h", HOUR], ["m", MINUTE], ["s", SECOND]]);
const PART = /(\d{1,6}(?:\.\d+)?)([dhms])/g;

/** `90s`, `8m`, `1h30m`, `30d` or `0` in milliseconds. A bare `90` is ambiguous: `undefined`. */
export function parseDuration(text: string): number | undefined {
  const compact = text.toLowerCase().replaceAll(" ", "");
  if (compact === "0") return 0;
  if (compact === "" || compact.replace(PART, "") !== "") return undefined;
  let total = 0;
  for (const [, count, unit = ""] of compact.matchAll(PART)) {
    total += Number(count) * (UNITS.get(unit) ?? 0);
  }
  return Math.ceil(total);
}

/** The two largest units, such as `3m20s`; `parseDuration` reads it back. */
export function formatDuration(milliseconds: number): string {
  let rest = Math.max(0, Math.round(milliseconds / SECOND)) * SECOND;
  const parts: string[] = [];
  for (const [unit, size] of UNITS) {
    const count = Math.floor(rest / size);
    rest -= count * size;
    if (count > 0 || parts.length > 0) parts.push(count > 0 ? `${count}${unit}` : "");
  }
  return parts.slice(0, 2).join("") || "0s";
}

/** In the largest unit that divides it, as a person would have typed it: `100s`, `8m`. */
export function exactDuration(milliseconds: number): string {
  const [unit, size] = [...UNITS].find(([, size]) => milliseconds % size === 0) ?? ["s", SECOND];
  return milliseconds === 0 ? "0s" : `${milliseconds / size}${unit}`;
}

/** `2026-12-31 07:10:57 +01:00`, in the machine's zone. */
export function formatLocalTime(instant: number): string {
  const offset = -new Date(instant).getTimezoneOffset() * MINUTE;
  const local = new Date(instant + offset).toISOString().slice(0, 19).replace("T", " ");
  const zone = new Date(Math.abs(offset)).toISOString().slice(11, 16);
  return `${local} ${offset < 0 ? "-" : "+"}${zone}`;
}

export function isoInstant(instant: number): string {
  return new Date(instant).toISOString().replace(".000Z", "Z");
}
