/** What a tool declares, and the schema and the checks that follow from it. */
import { isAbsolute } from "node:path";
import { orUndefined, Refusal } from "../errors.ts";
import type { Caller } from "../operations/caller.ts";
import type { Manner } from "../reply/advice.ts";
import { type Lines, renderLines } from "../reply/lines.ts";
import { type Option, type Options, parsed, value, type Values } from "../request/option.ts";
import { checkProject } from "../request/places.ts";
import type { Host } from "../system/host.ts";
import { oneLine, quoted } from "../text/display.ts";
import { didYouMean } from "../text/suggest.ts";
import type { Launches } from "./launches.ts";

/** What a tool gets besides its arguments. */
export interface Context {
  /** Its `cwd` is the project that the call names, or else that of the latest launch. */
  host: Host;
  launches: Launches;
  caller: Caller;
  manner: Required<Pick<Manner, "reword" | "spelling">>;
  /** How long the call may still wait for runs, in milliseconds. */
  timeLeft(): number;
}

export interface Reply {
  text: string;
  isError?: boolean;
}

interface Definition<O extends Options, Needed extends keyof O> {
  name: string;
  about: string;
  options: O;
  required?: Needed[];
  /** Clients run such a tool without asking, and the server is outside their sandbox. */
  onlyLooks?: boolean;
  run(
    values: Values<O> & Required<Pick<Values<O>, Needed>>,
    context: Context,
  ): Promise<{ text: string | Lines; isError?: boolean } | string | Lines>;
}

export interface Tool {
  name: string;
  about: string;
  /** By the names of their flags. */
  options: Options;
  required: string[];
  onlyLooks: boolean;
  /** Throws a `Refusal` for arguments that do not fit. */
  call(given: Record<string, unknown>, context: Context): Promise<Reply>;
}

/** Some clients start the server in a folder of their own, so a relative path means nothing. */
export function projectOption(help: string): Option<string> {
  const absolute = (path: string): string | undefined => isAbsolute(path) ? path : undefined;
  return parsed("DIR", help, absolute, "the absolute path of a folder");
}

const PROJECT = projectOption(`the folder that "this project" and "last" refer to`);

export const RUN = value("ID", `the run's id, or "last"`);

export function argumentName(flag: string): string {
  return flag.replaceAll("-", "_");
}

export function defineTool<O extends Options, Needed extends keyof O & string = never>(
  { name, about, options, required = [], onlyLooks = false, run }: Definition<O, Needed>,
): Tool {
  const namesRuns = "run" in options || "runs" in options;
  const tool: Tool = {
    name,
    about,
    options: namesRuns ? { ...options, project: options.project ?? PROJECT } : options,
    required,
    onlyLooks,
    async call(given, context) {
      const values = readArguments(tool, given);
      const { host, launches } = context;
      const { project } = values;
      const cwd = typeof project === "string"
        ? checkProject(host.cwd, project)
        : launches.project ?? host.cwd;
      const checked = values as Parameters<typeof run>[0];
      const reply = await run(checked, { ...context, host: { ...host, cwd } });
      const { text, isError } = typeof reply === "string" || Array.isArray(reply)
        ? { text: reply, isError: undefined }
        : reply;
      const shown = typeof text === "string" ? text : renderLines(text, context.manner.spelling);
      return { text: shown, isError };
    },
  };
  return tool;
}

function readArguments(tool: Tool, given: Record<string, unknown>): Record<string, unknown> {
  const known = new Map(Object.entries(tool.options).map((each) => [argumentName(each[0]), each]));
  const values: Record<string, unknown> = {};
  for (const [name, value] of Object.entries(given).filter(([, value]) => value !== null)) {
    const [flag, option] = known.get(name) ?? [];
    if (!flag || !option) {
      const names = [...known.keys()];
      const fix = didYouMean(name, names) ?? `${tool.name} takes ${names.join(", ")}`;
      throw new Refusal(`unknown argument ${quoted(name)}: ${fix}`);
    }
    const meant = unquoted(value, option);
    if (isFiller(meant, option)) continue;
    values[flag] = turnsOff(meant, option) ? "" : option.readValue(meant);
    if (values[flag] === undefined) {
      const shown = oneLine(JSON.stringify(value));
      throw new Refusal(`\`${name}\` cannot be ${shown}: give ${option.expected}`);
    }
  }
  const missing = tool.required.find((flag) => values[flag] === undefined);
  if (missing) {
    const help = tool.options[missing]?.help;
    throw new Refusal(`${tool.name} needs \`${argumentName(missing)}\`: ${help}`);
  }
  return values;
}

/** Models put a list or a boolean in quotes. */
function unquoted(value: unknown, { type }: Option<unknown>): unknown {
  if (typeof value !== "string") return value;
  const inside: unknown = orUndefined(() => JSON.parse(value));
  return (Array.isArray(inside) ? "array" : typeof inside) === type && type !== "string"
    ? inside
    : value;
}

/**
 * Models fill in the arguments that they do not need. That must not undo the user's settings, such
 * as `worktree = true`, which no flag can turn off either.
 */
function isFiller(value: unknown, option: Option<unknown>): boolean {
  if (value === false) return option.type === "boolean";
  return value === "" || (Array.isArray(value) && value.length === 0);
}

/** What `""` says on the command line, in a word that no model gives by accident. */
function turnsOff(value: unknown, option: Option<unknown>): boolean {
  return value === "none" && option.readValue("") === "";
}

/** The tool as `tools/list` gives it. */
export function listing(tool: Tool, reword: (sentence: string) => string) {
  const properties = Object.entries(tool.options).map(([flag, { type, placeholder, help }]) => [
    argumentName(flag),
    {
      type,
      ...(type === "array" && { items: { type: "string" } }),
      description: (placeholder ? `${placeholder}: ` : "") + reword(help),
    },
  ]);
  return {
    name: tool.name,
    description: tool.about,
    inputSchema: {
      type: "object" as const,
      properties: Object.fromEntries(properties),
      required: tool.required.map(argumentName),
    },
    annotations: { readOnlyHint: tool.onlyLooks },
  };
}
