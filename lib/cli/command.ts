/** What a command declares, and the parsing and help that follow from it. */
import { parseArgs } from "node:util";
import { EXIT, Refusal } from "../errors.ts";
import { formatTable } from "../reply/table.ts";
import type { ModuleName } from "../permissions.ts";
import { flag, type Options, type Values } from "../request/option.ts";
import { quoted } from "../text/display.ts";
import { didYouMean } from "../text/suggest.ts";
import { PRODUCT, VERSION } from "../version.ts";
import { print } from "./print.ts";

export const JSON_OPTION = flag("print the result as JSON");

interface Definition<O extends Options> {
  name: string;
  about: string;
  examples: string[];
  /** `RUN` for exactly one, `[RUN]` for at most one, and `...` for any more. */
  operands?: string;
  options: O;
  /** The modules whose permissions it keeps. */
  needs: ModuleName[] | ((options: Values<O>) => ModuleName[]);
  run(options: Values<O>, operands: string[]): Promise<number> | number;
}

/** A command line that has been read and checked. */
export interface Call {
  needs: ModuleName[];
  /** Resolves to the exit code. */
  run(): Promise<number> | number;
}

export interface Command {
  help(): string;
  read(args: string[]): Call;
}

export function printing(text: string): Call {
  return {
    needs: [],
    run() {
      print(text);
      return EXIT.ok;
    },
  };
}

export function defineCommand<O extends Options>(definition: Definition<O>): Command {
  const help = (): string => helpFor(definition);
  return {
    help,
    read(args) {
      const { given, operands } = readArguments(definition, args);
      if (given.has("help")) return printing(help());
      if (given.has("version")) return printing(`${PRODUCT} ${VERSION}`);
      checkOperands(definition, operands);
      const values = Object.fromEntries(
        [...given].map(([name, texts]) => [name, checked(definition, name, texts)]),
      ) as Values<O>;
      const { needs } = definition;
      return {
        needs: Array.isArray(needs) ? needs : needs(values),
        run: () => definition.run(values, operands),
      };
    },
  };
}

/** What reading and help need of a definition. */
type Syntax = Omit<Definition<Options>, "needs" | "run">;

function readArguments(
  { name: command, options, operands: form }: Syntax,
  args: string[],
): { given: Map<string, string[]>; operands: string[] } {
  const types = Object.entries(options)
    .map(([name, { placeholder }]) =>
      [name, { type: placeholder ? "string" : "boolean" }] as const
    );
  // Strict mode would refuse `--task "- a list item"`, and its messages name no fix.
  const { tokens } = parseArgs({
    // No flag holds a space, so a last word such as "- a list item" is text.
    args: form?.endsWith("TEXT") && /^-\S*\s/.test(args.at(-1) ?? "") && !args.includes("--")
      ? args.toSpliced(-1, 0, "--")
      : args,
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

function checked({ options }: Syntax, name: string, texts: string[]): unknown {
  const option = options[name];
  const result = option?.read(texts);
  if (result !== undefined) return result;
  throw new Refusal(
    texts.some((text) => text.trim() === "")
      ? `--${name} is empty: write --${name} ${option?.placeholder}`
      : `--${name} cannot be ${quoted(texts.at(-1) ?? "")}: give ${option?.expected}`,
  );
}

function checkOperands(
  { name, operands: form = "" }: Syntax,
  operands: string[],
): void {
  const most = form.includes("...") ? Infinity : form.split(" ").filter(Boolean).length;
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

function helpFor({ name, about, examples, operands, options }: Syntax): string {
  const rows = Object.entries(options)
    .map(([option, { placeholder = "", help }]) => [`--${option} ${placeholder}`, help]);
  return [
    `Examples:\n${examples.map((example) => `  ${PRODUCT} ${example}`).join("\n")}`,
    ["Usage:", PRODUCT, name, operands, rows.length > 0 && "[options]"].filter(Boolean).join(" "),
    about,
    rows.length > 0 && `Options:\n${formatTable(rows, "  ")}`,
  ].filter(Boolean).join("\n\n");
}
