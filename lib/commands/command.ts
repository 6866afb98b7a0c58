/** What a command declares, and the parsing and help that follow from it. */
import { parseArgs } from "node:util";
import * as z from "zod/mini";
import { EXIT, Refusal } from "../errors.ts";
import { print } from "../output/print.ts";
import { formatTable } from "../output/table.ts";
import { quoted } from "../text/display.ts";
import { parseDuration } from "../text/duration.ts";
import { didYouMean } from "../text/suggest.ts";
import { PRODUCT, VERSION } from "../version.ts";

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

export const JSON_OPTION = flag("print the result as JSON");

type Options = Record<string, Option<unknown>>;
export type Values<O extends Options> = {
  [K in keyof O]?: O[K] extends Option<infer T> ? T : never;
};

interface Definition<O extends Options> {
  name: string;
  about: string;
  examples: string[];
  /** `RUN` for exactly one, `[RUN]` for at most one, and `...` for any more. */
  operands?: string;
  options: O;
  run(options: Values<O>, operands: string[]): Promise<number> | number;
}

export interface Command {
  help(): string;
  execute(args: string[]): Promise<number> | number;
}

export function defineCommand<O extends Options>(definition: Definition<O>): Command {
  const help = (): string => helpFor(definition);
  return {
    help,
    execute(args) {
      const { given, operands } = readArguments(definition, args);
      if (given.has("help") || given.has("version")) {
        print(given.has("help") ? help() : `${PRODUCT} ${VERSION}`);
        return EXIT.ok;
      }
      checkOperands(definition, operands);
      const values = [...given].map(([name, texts]) => [name, checked(definition, name, texts)]);
      return definition.run(Object.fromEntries(values), operands);
    },
  };
}

function readArguments(
  { name: command, options }: Definition<Options>,
  args: string[],
): { given: Map<string, string[]>; operands: string[] } {
  const types = Object.entries(options)
    .map(([name, { placeholder }]) =>
      [name, { type: placeholder ? "string" : "boolean" }] as const
    );
  // Strict mode would refuse `--task "- a list item"`, and its messages name no fix.
  const { tokens } = parseArgs({
    args,
    options: Object.fromEntries(types),
    strict: false,
    tokens: true,
  });
  const given = new Map<string, string[]>();
  const operands: string[] = [];
  for (const token of tokens) {
    if (token.kind === "positional") operands.push(token.value);
    if (token.kind !== "option") continue;
    const name = token.rawName === "-h" ? "help" : token.name;
    const known = [...Object.keys(options), "help", "version"];
    if (!known.includes(name)) {
      const fix = didYouMean(token.rawName, known.map((each) => `--${each}`));
      throw new Refusal(
        `unknown flag ${quoted(args[token.index] ?? "")}: ${fix ?? `see ${command} --help`}`,
      );
    }
    const placeholder = options[name]?.placeholder;
    const tookAFlag = !token.inlineValue && /^--[a-z-]+(=|$)/.test(token.value ?? "");
    if (placeholder && (token.value === undefined || tookAFlag)) {
      throw new Refusal(`--${name} needs a value: write --${name} ${placeholder}`);
    }
    if (!placeholder && token.value !== undefined) {
      throw new Refusal(`--${name} takes no value: write --${name} alone`);
    }
    given.set(name, [...given.get(name) ?? [], token.value ?? ""]);
  }
  return { given, operands };
}

function checked({ options }: Definition<Options>, name: string, texts: string[]): unknown {
  const option = options[name];
  const result = option?.read(texts);
  if (result !== undefined) return result;
  throw new Refusal(
    option?.expected
      ? `--${name} cannot be ${quoted(texts.at(-1) ?? "")}: give ${option.expected}`
      : `--${name} is empty: write --${name} ${option?.placeholder}`,
  );
}

function checkOperands(
  { name, operands: form = "" }: Definition<Options>,
  operands: string[],
): void {
  const most = form.includes("...") ? Infinity : form ? 1 : 0;
  const extra = operands[most];
  if (extra !== undefined) {
    throw new Refusal(
      `unexpected argument ${quoted(extra)}: quote a value with spaces; see ${name} --help`,
    );
  }
  if (operands.length === 0 && /^\w/.test(form)) {
    throw new Refusal(`${name} needs a run: give its directory, or its id from status`);
  }
}

function helpFor({ name, about, examples, operands, options }: Definition<Options>): string {
  const rows = Object.entries(options)
    .map(([option, { placeholder = "", help }]) => [`--${option} ${placeholder}`, help]);
  return [
    `Examples:\n${examples.map((example) => `  ${PRODUCT} ${example}`).join("\n")}`,
    ["Usage:", PRODUCT, name, operands, rows.length > 0 && "[options]"].filter(Boolean).join(" "),
    about,
    rows.length > 0 && `Options:\n${formatTable(rows, "  ")}`,
  ].filter(Boolean).join("\n\n");
}
