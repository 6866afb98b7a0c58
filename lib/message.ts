/**
 * What we say, as data. A shell and a tool call spell options and commands differently, so a
 * message keeps them apart from its text, and each transport renders them in its own way.
 */
import { join as joinForSh } from "shlex";
import { PRODUCT } from "./version.ts";

/** One of our commands, for the reader to run next. */
export interface Suggestion {
  command: string;
  operands: readonly string[];
  /** By their names on the command line. A duration is text, such as `8m`. */
  options: Readonly<Record<string, string | number | boolean | readonly string[] | undefined>>;
}

export interface OptionName {
  option: string;
}

/** A string is shown as it is, whoever wrote it. */
export type Part = string | OptionName | Suggestion;

/** How a transport spells what is not plain text. */
export interface Spelling {
  option(name: string): string;
  suggestion(suggestion: Suggestion): string;
}

export class Message {
  constructor(readonly parts: readonly Part[]) {}

  render(spelling: Spelling): string {
    return this.parts.map((part) => {
      if (typeof part === "string") return part;
      return "option" in part ? spelling.option(part.option) : spelling.suggestion(part);
    }).join("");
  }

  /** For files and records, whose reader is unknown. */
  toString(): string {
    return this.render({
      option: (name) => `--${name}`,
      suggestion: (suggestion) => joinForSh([PRODUCT, ...argumentsOf(suggestion)]),
    });
  }
}

export type Text = string | Message;
type Slot = Text | number | false | null | undefined;

/**
 * Makes a message, as in say`add --verify, or run ${suggest("diff", id)}`. In the template's own
 * text, `--name` is one of our options, and a line break with its indent is one space. A string in
 * a slot is never rewritten, so another program's flags go there. `false` and `null` are left out.
 */
export function say(template: TemplateStringsArray, ...slots: Slot[]): Message {
  return new Message(template.flatMap((own, index) => [
    ...own.replace(/\s*\n\s*/g, " ").split(/(?<![\w-])--([a-z]+(?:-[a-z]+)*)/)
      .map((piece, at) => at % 2 === 0 ? piece : { option: piece }),
    ...partsOf(slots[index]),
  ]));
}

function partsOf(slot: Slot): readonly Part[] {
  if (slot instanceof Message) return slot.parts;
  return slot || slot === 0 ? [String(slot)] : [];
}

/** The name of an option that is not known until the program runs. */
export function option(name: string): Message {
  return new Message([{ option: name }]);
}

/** The transport adds the program's name and, to a command that waits, the caller's `wait`. */
export function suggest(
  command: string,
  operands: string | readonly string[] = [],
  options: Suggestion["options"] = {},
): Message {
  return new Message([{ command, operands: [operands].flat(), options }]);
}

/** Joins the texts that are not empty. */
export function joinTexts(texts: readonly Slot[], separator: string): Message {
  return new Message(
    texts.filter(Boolean).flatMap((text, index) => [index > 0 ? separator : "", ...partsOf(text)]),
  );
}

/** A suggestion as the arguments of a command line. */
export function argumentsOf({ command, operands, options }: Suggestion): string[] {
  const flags = Object.entries(options).flatMap(([name, value = false]) => {
    if (typeof value === "boolean") return value ? [`--${name}`] : [];
    return [value].flat().map(String)
      .flatMap((each) => each.startsWith("-") ? [`--${name}=${each}`] : [`--${name}`, each]);
  });
  return operands.some((operand) => operand.startsWith("-"))
    ? [command, ...flags, "--", ...operands]
    : [command, ...operands, ...flags];
}
