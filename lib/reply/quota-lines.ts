import type { Quota, UsageWindow } from "../health/quota.ts";
import { formatDuration, formatLocalTime } from "../text/duration.ts";
import { formatTable } from "./table.ts";

/** A row for each window, then a line for each CLI that gave none. */
export function describeQuotas(quotas: readonly Quota[], now: number): string {
  const rows = quotas.flatMap(({ name, windows }) =>
    (windows ?? []).map((window) => [name, ...cellsOf(window, now)])
  );
  return [
    ...(rows.length > 0 ? [formatTable([["CLI", "WINDOW", "USED", "RESETS"], ...rows])] : []),
    ...quotas.flatMap(({ name, reason }) => reason === null ? [] : `${name}: unknown (${reason})`),
  ].join("\n");
}

function cellsOf({ name, models, used_percent, resets_at }: UsageWindow, now: number): string[] {
  const at = resets_at && Date.parse(resets_at);
  return [
    [name, models].filter(Boolean).join(" ") || "-",
    // Rounded down, so that 100% means full.
    used_percent === null ? "unknown" : `${Math.floor(used_percent)}%`,
    at ? `in ${formatDuration(at - now)}, ${formatLocalTime(at)}` : "unknown",
  ];
}
