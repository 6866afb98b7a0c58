/** A command as a tool: its schema, and how a call's arguments are read. */
import { isAbsolute } from "node:path";
import type { Command, Given } from "../commands/command.ts";
import { orUndefined, Refusal } from "../errors.ts";
import { option as named, say } from "../message.ts";
import { badValue, count, givenTwice, type Option, optionsFor, parsed } from "../request/option.ts";
import { oneLine, quoted } from "../text/display.ts";
import { didYouMean } from "../text/suggest.ts";

export interface Tool {
  command: Command;
  /** By the names of their flags. */
  parameters: Map<string, Option<unknown>>;
  required: string[];
}

/** Some clients start the server in a folder of their own, so a relative path means nothing. */
function projectOption(help: string): Option<string> {
  const absolute = (path: string): string | undefined => isAbsolute(path) ? path : undefined;
  return parsed("DIR", help, absolute, "the absolute path of a folder");
}

const PAGE = count("which page of a long result (default 1)", 1);

export function argumentName(flag: string): string {
  return flag.replaceAll("-", "_");
}

export function toolOf(command: Command): Tool {
  const { operands, options } = command;
  const parameters = new Map<string, Option<unknown>>();
  for (const [name, each] of optionsFor("tool", { ...operands, ...options })) {
    if (each.singular) {
      parameters.set(each.singular, { ...each, type: "string", help: `one run's id, or "last"` });
    }
    parameters.set(name, each);
  }
  if (command.tool === "looks") parameters.set("page", PAGE);
  const required = [...command.required];
  if ("project" in options) {
    parameters.set(
      "project",
      projectOption("the absolute path of the folder where the child works"),
    );
    required.push("project");
  } else if (Object.values(operands).some(({ completes }) => completes === "runs")) {
    parameters.set("project", projectOption(`the folder that "this project" and "last" refer to`));
  }
  return { command, parameters, required };
}

/** The tool as `tools/list` gives it. */
export function listing({ command, parameters, required }: Tool) {
  const properties = Array.from(parameters, ([name, { type, help, toolHelp = help, off }]) => [
    argumentName(name),
    {
      type,
      ...(type === "array" && { items: { type: "string" } }),
      description: toolHelp + (off === undefined ? "" : `. "none" turns it off`),
    },
  ]);
  return {
    name: command.name,
    description: command.toolAbout ?? command.about,
    inputSchema: {
      type: "object" as const,
      properties: Object.fromEntries(properties),
      required: required.filter((name) => !parameters.get(name)?.singular).map(argumentName),
    },
    annotations: { readOnlyHint: command.tool === "looks" },
  };
}

/** Throws a `Refusal` for arguments that do not fit. */
export function readArguments({ command, parameters, required }: Tool, given: Given): Given {
  const known = new Map(Array.from(parameters, (each) => [argumentName(each[0]), each]));
  const values: Given = {};
  for (const [argument, value] of Object.entries(given).filter(([, value]) => value !== null)) {
    // Models mix up the two.
    const [name, option] = known.get(argument) ?? known.get(argument === "run" ? "runs" : "") ?? [];
    if (!name || !option) {
      const names = [...known.keys()];
      const fix = didYouMean(argument, names) ?? `${command.name} takes ${names.join(", ")}`;
      throw new Refusal(`unknown argument ${quoted(argument)}: ${fix}`);
    }
    const meant = unquoted(value, option);
    if (!isFiller(meant, option)) values[name] = readValue(name, option, meant);
  }
  for (const [name, { singular }] of Object.entries(command.operands)) {
    if (singular === undefined || !(singular in values)) continue;
    values[name] = [values[singular], values[name] ?? []].flat();
    delete values[singular];
  }
  const missing = required.find((name) => values[name] === undefined);
  if (missing === undefined) return values;
  throw new Refusal(say`${command.name} needs ${named(missing)}: ${parameters.get(missing)?.help}`);
}

function readValue(name: string, option: Option<unknown>, given: unknown): unknown {
  // What `""` says on the command line, in a word that no model gives by accident.
  const isOff = [given].flat().every((each) => each === "none");
  if (isOff && option.off !== undefined) return option.off;
  const isWrapped = option.type !== "array" && Array.isArray(given) && given.length === 1;
  const value = option.readValue(isWrapped ? given[0] : given);
  if (value !== undefined) return value;
  if (option.type !== "array" && Array.isArray(given) && given.length > 1) {
    throw givenTwice(name, option);
  }
  throw badValue(name, option, oneLine(JSON.stringify(given)));
}

/** Models put a list or a boolean in quotes. */
function unquoted(value: unknown, { type }: Option<unknown>): unknown {
  if (typeof value !== "string") return value;
  const inside: unknown = orUndefined(() => JSON.parse(value));
  return (type === "array" ? Array.isArray(inside) : type === "boolean" && typeof inside === type)
    ? inside
    : value;
}

/**
 * Models fill in the arguments that they do not need. That must not undo the user's settings, such
 * as `worktree = true`, which no flag can turn off either.
 */
function isFiller(value: unknown, option: Option<unknown>): boolean {
  if (value === false) return option.type === "boolean";
  if (value === 0) return option === PAGE;
  return [value].flat().every((each) => each === "");
}
