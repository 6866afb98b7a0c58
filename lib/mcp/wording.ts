/**
 * Our sentences are written once, in the command line's terms. Here they are put into the terms of
 * the tools. Only our own sentences may come here: never a report, a log or a diff.
 */
import { CommandError, messageOf } from "../errors.ts";
import { Message, type Spelling } from "../message.ts";
import { renderLines, SHELL } from "../reply/lines.ts";
import { suggestedCommand } from "../system/self.ts";
import { printable } from "../text/display.ts";
import { argumentName, type Context, type Tool } from "./tool.ts";

const RUN = String.raw`\d{8}-\d{6}-[0-9a-f]{6}|RUN\b`;
/** A flag, with its value if that is quoted, a placeholder or a duration. */
const FLAG = String.raw`--([a-z-]+)(?: (?!${RUN})("[^"]*"|[A-Z]+\b|\d\w*))?`;

/** A call as advice shows it, such as `apply {"run":"…"}`. */
export function toolCall(name: string, values: Record<string, unknown>): string {
  return `${name} ${JSON.stringify(values)}`;
}

export function rewordingFor(tools: readonly Tool[]): (sentence: string) => string {
  const program = `${suggestedCommand()} `.replace(/[^\w ]/g, "\\$&");
  const flags = new Set(tools.flatMap(({ options }) => Object.keys(options)));
  const name = `(?<name>${tools.map(({ name }) => name).join("|")})`;
  const pattern = new RegExp(
    [
      `(?:${program}|(?<=from ))${name}(?<words>(?: (?:${RUN}|${FLAG}))+)`,
      // What stands in quotes came from the user.
      `"[^"\n]*"`,
      `(?<=^|[ (])--(?<flag>[a-z-]+)`,
    ].join("|"),
    "gm",
  );
  return (sentence) =>
    sentence.replace(pattern, (whole, ...rest) => {
      const { name, words = "", flag = "" }: Record<string, string | undefined> = rest.at(-1);
      const tool = tools.find((each) => each.name === name);
      if (tool) return toolCall(tool.name, valuesOf(tool, words));
      return flags.has(flag) ? `\`${argumentName(flag)}\`` : whole;
    }).replace("the models command", "the health tool");
}

function valuesOf({ options }: Tool, words: string): Record<string, unknown> {
  const runs = words.match(new RegExp(RUN, "g")) ?? undefined;
  const flags = Array.from(words.matchAll(new RegExp(FLAG, "g")))
    // A call waits for as long as it may unless it is told otherwise.
    .filter(([, flag]) => flag !== "wait")
    .map(([, flag = "", value]) => [argumentName(flag), value?.replaceAll('"', "") ?? true]);
  return { ...("runs" in options ? { runs } : { run: runs?.[0] }), ...Object.fromEntries(flags) };
}

export function spellingFor(tools: readonly Tool[]): Spelling {
  return {
    option: (name) => `\`${argumentName(name)}\``,
    suggestion(suggestion) {
      const { command, operands, options } = suggestion;
      const tool = tools.find(({ name }) => name === command);
      if (!tool) return SHELL.suggestion(suggestion);
      const [run, ...paths] = operands;
      const named = "runs" in tool.options
        ? { runs: operands }
        : { run, ...(paths.length > 0 && { paths }) };
      const rest = Object.entries(options).map(([name, value]) => [argumentName(name), value]);
      return toolCall(command, { ...named, ...Object.fromEntries(rest) });
    },
  };
}

export function errorText(error: unknown, { reword, spelling }: Context["manner"]): string {
  return error instanceof CommandError && error.text instanceof Message
    ? renderLines([error.text], spelling)
    : reword(printable(messageOf(error)));
}
