/** How an option is declared, once, for the command line, the settings and every other caller. */
import { parseDuration } from "../text/duration.ts";

export interface Option<T> {
  /** Absent for a switch. */
  placeholder?: string;
  help: string;
  /** What would work, for when it refuses. */
  expected: string;
  /** Its type where values have one. */
  type: "boolean" | "string" | "integer" | "array";
  /** From a command line: every value that was given, in order. `undefined` refuses them. */
  read(texts: string[]): T | undefined;
  /** From TOML or JSON. */
  readValue(value: unknown): T | undefined;
}

export type Options = Record<string, Option<unknown>>;
export type Values<O extends Options> = {
  [K in keyof O]?: O[K] extends Option<infer T> ? T : never;
};

const isFilled = (text: string): boolean => /\S/.test(text);

export function flag(help: string): Option<boolean> {
  return {
    help,
    expected: "true or false",
    type: "boolean",
    read: () => true,
    readValue: (value) => typeof value === "boolean" ? value : undefined,
  };
}

/** An option that may be repeated. */
export function list(placeholder: string, help: string, accepts = isFilled): Option<string[]> {
  const read = (values: unknown[]): string[] | undefined =>
    values.every((each): each is string => typeof each === "string" && accepts(each))
      ? values
      : undefined;
  return {
    placeholder,
    help,
    expected: "a text, or a list of texts",
    type: "array",
    read,
    readValue: (value) => read([value].flat()),
  };
}

/** An option whose last value counts, as `parse` reads it. */
export function parsed<T>(
  placeholder: string,
  help: string,
  parse: (text: string) => T | undefined,
  expected = "a text",
): Option<T> {
  return {
    placeholder,
    help,
    expected,
    type: "string",
    read: (texts) => parse(texts.at(-1) ?? ""),
    readValue: (value) => typeof value === "string" ? parse(value) : undefined,
  };
}

export function value(placeholder: string, help: string): Option<string> {
  return parsed(placeholder, help, (text) => isFilled(text) ? text : undefined);
}

/** An empty value turns off what the settings or an earlier run would give. */
export function clearable(placeholder: string, help: string): Option<string> {
  return parsed(placeholder, help, (text) => isFilled(text) ? text : "");
}

export function duration(help: string): Option<number> {
  const expected = "a duration such as 90s, 8m, 2h, 30d or 0";
  const option = parsed("DUR", help, parseDuration, expected);
  return { ...option, readValue: (value) => value === 0 ? 0 : option.readValue(value) };
}

export function count(help: string, most: number): Option<number> {
  const parse = (text: string): number | undefined =>
    /^\d+$/.test(text) && Number(text) <= most ? Number(text) : undefined;
  const option = parsed("N", help, parse, `a whole number from 0 to ${most}`);
  return { ...option, type: "integer", readValue: (value) => parse(String(value)) };
}
