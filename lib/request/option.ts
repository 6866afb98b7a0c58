/** The kinds of option: how each reads its value, from a command line and from TOML or JSON. */
import { Refusal } from "../errors.ts";
import { option as named, say } from "../message.ts";
import { parseDuration } from "../text/duration.ts";

export interface Option<T> {
  /** Absent for a switch. */
  placeholder?: string;
  help: string;
  /** For the tool's schema, where `help` would mislead. */
  toolHelp?: string;
  /** The heading that it stands under in the help. */
  group?: string;
  /** What would work, for when it refuses. */
  expected: string;
  /** Its type where values have one. */
  type: "boolean" | "string" | "integer" | "number" | "array";
  /** The value that turns off what the settings or an earlier run would give. */
  off?: T;
  /** How to say in one value what two would mean, for when it is repeated. */
  combine?: string;
  /** The other transport does not have it. */
  only?: "shell" | "tool";
  /** For a list, the name under which a tool takes one value too. */
  singular?: string;
  /** What a shell offers for its value. */
  completes?: Completion;
  /** From a command line: every value that was given, in order. `undefined` refuses them. */
  read(texts: string[]): T | undefined;
  /** From TOML or JSON. */
  readValue(value: unknown): T | undefined;
}

export type Completion = "runs" | "models" | "clis" | "efforts" | readonly string[];

export type Options = Record<string, Option<unknown>>;
export type Values<O extends Options> = {
  [K in keyof O]?: O[K] extends Pick<Option<infer T>, "read"> ? T : never;
};

export function optionsFor(
  transport: "shell" | "tool",
  options: Options,
): [name: string, option: Option<unknown>][] {
  return Object.entries(options).filter(([, { only = transport }]) => only === transport);
}

export function badValue(name: string, { expected }: Option<unknown>, shown: string): Refusal {
  return new Refusal(say`${named(name)} cannot be ${shown}: give ${expected}`);
}

export function givenTwice(name: string, { combine = "keep one" }: Option<unknown>): Refusal {
  return new Refusal(say`${named(name)} takes one value, and was given several: ${combine}`);
}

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

/** For an option that is a list in one command, and takes one value in another. */
export function listOfOne(placeholder: string, help: string): Option<string[]> {
  const option = list(placeholder, help);
  const readValue = (value: unknown): string[] | undefined =>
    [value].flat().length === 1 ? option.readValue(value) : undefined;
  return { ...option, type: "string", expected: "one text", read: readValue, readValue };
}

/** A list that one empty value turns off. */
export function clearableList(placeholder: string, help: string): Option<string[]> {
  const option = list(placeholder, help);
  const readValue = (value: unknown): string[] | undefined =>
    ["", "none"].includes(String(value)) ? [] : option.readValue(value);
  return { ...option, off: [], read: readValue, readValue };
}

/** An option with one value, as `parse` reads it. */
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

export function oneOf<T extends string>(
  placeholder: string,
  help: string,
  choices: readonly T[],
): Option<T> {
  const parse = (text: string): T | undefined => choices.find((choice) => choice === text);
  return {
    ...parsed(placeholder, help, parse, `one of ${choices.join(", ")}`),
    completes: choices,
  };
}

export function clearable(placeholder: string, help: string): Option<string> {
  return { ...parsed(placeholder, help, (text) => isFilled(text) ? text : ""), off: "" };
}

export function duration(help: string): Option<number> {
  const expected = "a duration such as 90s, 8m, 2h, 30d or 0";
  const option = parsed("DUR", help, parseDuration, expected);
  return { ...option, readValue: (value) => value === 0 ? 0 : option.readValue(value) };
}

/** TOML and JSON may give a number, or the text of one. */
function numeric(option: Option<number>, type: Option<number>["type"]): Option<number> {
  const readValue = (value: unknown): number | undefined =>
    option.readValue(typeof value === "number" ? String(value) : value);
  return { ...option, type, readValue };
}

export function count(help: string, least: number, most = Infinity): Option<number> {
  const parse = (text: string): number | undefined =>
    /^\d{1,9}$/.test(text) && Number(text) >= least && Number(text) <= most
      ? Number(text)
      : undefined;
  const expected = `a whole number from ${least}${most === Infinity ? "" : ` to ${most}`}`;
  return numeric(parsed("N", help, parse, expected), "integer");
}

export function dollars(help: string): Option<number> {
  const parse = (text: string): number | undefined =>
    Number(/^\$?(\d{1,9}(?:\.\d+)?|\.\d+)$/.exec(text.trim())?.[1]) || undefined;
  return numeric(parsed("X", help, parse, "a number above 0, such as 5 or 0.50"), "number");
}

/** A limit that `none` or an empty value lifts, where the settings or an earlier run would give one. */
export function liftable(option: Option<number>): Option<number | null> {
  const readValue = (value: unknown) =>
    value === "none" || value === "" ? null : option.readValue(value);
  const expected = `${option.expected}; or leave it out`;
  return { ...option, expected, read: (texts) => readValue(texts.at(-1)), readValue };
}

const MULTIPLIERS: Record<string, number> = { k: 1e3, m: 1e6 };

export function tokens(help: string): Option<number> {
  const parse = (text: string): number | undefined => {
    const [, digits, unit = ""] = /^(\d{1,12}(?:\.\d+(?=[km]))?)([km]?)$/i.exec(text.trim()) ?? [];
    return Math.round(Number(digits) * (MULTIPLIERS[unit.toLowerCase()] ?? 1)) || undefined;
  };
  return numeric(parsed("N", help, parse, "a number above 0, such as 80000, 500k or 2M"), "string");
}
