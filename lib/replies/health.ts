/** What `health` says. */
import type { Health } from "../health/check.ts";
import { formatTable } from "../reply/table.ts";

export const NONE_INSTALLED = "none of the CLIs is installed, or on PATH";

/** A CLI that is missing matters only if the call named it. */
export function rowsThatMatter(rows: Health[], names: string[]): Health[] {
  return names.length > 0 ? rows : rows.filter(({ state }) => state !== "missing");
}

export function healthColumns(
  { name, state, version, login, update, live }: Health,
  withLive: boolean,
): string[] {
  return [name, version ?? state, login, update, ...(withLive ? [live] : [])]
    .map((cell) => cell ?? "-");
}

export function healthTable(rows: Health[], withLive: boolean): string {
  return formatTable([
    ["CLI", "VERSION", "LOGIN", "UPDATE", ...(withLive ? ["LIVE"] : []), "FIX"],
    ...rows.map((row) => [...healthColumns(row, withLive), row.fix ?? ""]),
  ]);
}

export function describeNoModels(cli: string): string {
  return `${cli} listed no models; is it logged in?`;
}
