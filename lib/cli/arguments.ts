/** Reads a command line as its command declares it. */
import { parseArgs } from "node:util";
import type { Command, Given } from "../commands/command.ts";
import { Refusal } from "../errors.ts";
import { badValue, givenTwice, type Option, optionsFor } from "../request/option.ts";
import { quoted } from "../text/display.ts";
import { didYouMean } from "../text/suggest.ts";
import { COMMAND_NAMES } from "./lookup.ts";

export function readArguments(command: Command, args: string[]): Given | "help" | "version" {
  const { flags, words } = split(command, args);
  if (flags.has("help")) return "help";
  if (flags.has("version")) return "version";
  const values = readOperands(command, words);
  for (const [name, option] of optionsFor("shell", command.options)) {
    const texts = flags.get(name);
    if (texts) values[name] = readFlag(name, option, texts);
  }
  return values;
}

function split(
  command: Command,
  args: string[],
): { flags: Map<string, string[]>; words: string[] } {
  const options = new Map(optionsFor("shell", command.options));
  const types = [...options]
    .map(([name, { placeholder }]) =>
      [name, { type: placeholder ? "string" : "boolean" }] as const
    );
  const endsInText = "text" in command.operands && !args.includes("--");
  // Strict mode would refuse `--task "- a list item"`, and its messages name no fix.
  const { tokens } = parseArgs({
    // No flag holds a space, so a last word such as "- a list item" is text.
    args: endsInText && /^-\S*\s/.test(args.at(-1) ?? "") ? args.toSpliced(-1, 0, "--") : args,
    options: Object.fromEntries(types),
    strict: false,
    tokens: true,
  });
  const known = [...options.keys(), "help", "version"];
  const flags = new Map<string, string[]>();
  const words: string[] = [];
  for (const token of tokens) {
    if (token.kind === "positional") words.push(token.value);
    if (token.kind !== "option") continue;
    const name = token.rawName === "-h" ? "help" : token.name;
    if (!known.includes(name)) {
      const fix = didYouMean(token.rawName, known.map((each) => `--${each}`));
      throw new Refusal(
        `unknown flag ${quoted(args[token.index] ?? "")}: ${fix ?? `see ${command.name} --help`}`,
      );
    }
    const placeholder = options.get(name)?.placeholder;
    const tookAFlag = !token.inlineValue && /^--[a-z-]+(=|$)/.test(token.value ?? "");
    if (placeholder && (token.value === undefined || tookAFlag)) {
      throw new Refusal(`--${name} needs a value: write --${name} ${placeholder}`);
    }
    if (!placeholder && token.value !== undefined) {
      throw new Refusal(`--${name} takes no value: write --${name} alone`);
    }
    flags.set(name, [...flags.get(name) ?? [], token.value ?? ""]);
  }
  return { flags, words };
}

function readFlag(name: string, option: Option<unknown>, given: string[]): unknown {
  // The same value twice loses nothing.
  const texts = option.type === "array" ? given : [...new Set(given)];
  if (option.type !== "array" && texts.length > 1) throw givenTwice(name, option);
  const value = option.read(texts);
  if (value !== undefined) return value;
  throw texts.some((text) => text.trim() === "")
    ? new Refusal(`--${name} is empty: write --${name} ${option.placeholder}`)
    : badValue(name, option, quoted(texts.at(-1) ?? ""));
}

function readOperands({ name: command, operands, required }: Command, words: string[]): Given {
  const values: Given = {};
  const rest = [...words];
  for (const [name, operand] of Object.entries(operands)) {
    const texts = rest.splice(0, operand.type === "array" ? Infinity : 1);
    if (texts.length === 0 && !required.includes(name)) continue;
    values[name] = texts.length > 0 ? operand.read(texts) : undefined;
    if (values[name] !== undefined) continue;
    if (texts[0]?.trim() && operand.type !== "array") {
      throw new Refusal(`${command} cannot take ${quoted(texts[0])}: give ${operand.expected}`);
    }
    throw new Refusal(
      operand.completes === "runs"
        ? `${command} needs a run: give its directory, or its id from status`
        : `${command} needs ${operand.placeholder}: give ${operand.help}`,
    );
  }
  if (rest[0] === undefined) return values;
  const fix = command !== "spawn"
    ? "quote a value with spaces"
    : COMMAND_NAMES.includes(rest[0])
    ? "a command comes before its options"
    : 'give the task as --task "TEXT", and quote any value with spaces';
  throw new Refusal(`unexpected argument ${quoted(rest[0])}: ${fix}; see ${command} --help`);
}
