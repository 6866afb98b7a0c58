/** How an option is declared, once, for every way of calling an operation. */
import * as z from "zod/mini";
import { parseDuration } from "../text/duration.ts";

export interface Option<T> {
  /** Absent for a switch. */
  placeholder?: string;
  help: string;
  /** Gets every value that was given, in order; `undefined` refuses them. */
  read(texts: string[]): T | undefined;
  /** What would work, for when it refuses. */
  expected?: string;
}

function filled(texts: string[]): string[] | undefined {
  return z.array(z.string().check(z.regex(/\S/))).safeParse(texts).data;
}

export function flag(help: string): Option<boolean> {
  return { help, read: () => true };
}

export function list(placeholder: string, help: string): Option<string[]> {
  return { placeholder, help, read: filled };
}

export function value(placeholder: string, help: string): Option<string> {
  return { placeholder, help, read: (texts) => filled(texts)?.at(-1) };
}

/** An option whose last value counts, as `parse` reads it. */
export function parsed<T>(
  placeholder: string,
  help: string,
  parse: (text: string) => T | undefined,
  expected?: string,
): Option<T> {
  return { placeholder, help, expected, read: (texts) => parse(texts.at(-1) ?? "") };
}

export function duration(help: string): Option<number> {
  return parsed("DUR", help, parseDuration, "a duration such as 90s, 8m, 2h, 30d or 0");
}

export type Options = Record<string, Option<unknown>>;
export type Values<O extends Options> = {
  [K in keyof O]?: O[K] extends Option<infer T> ? T : never;
};
