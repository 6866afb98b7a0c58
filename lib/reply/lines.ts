import { someOf } from "../text/display.ts";

/** A reply's lines. The empty ones are left out. */
export type Lines = (string | false | null | undefined)[];

export function listed(
  label: string,
  items: string[] | null | undefined,
  most = 5,
): string | false {
  return Boolean(items?.length) && `${label}: ${someOf(items ?? [], most)}`;
}
