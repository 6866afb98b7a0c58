/** The help texts. The main jobs come first, and what only old scripts need comes last. */
import type { Command } from "../commands/command.ts";
import { LEGACY_COMMANDS, loadAll } from "../commands/index.ts";
import { formatTable } from "../reply/table.ts";
import { GROUP } from "../request/launch-options.ts";
import { optionsFor } from "../request/option.ts";
import { PRODUCT } from "../version.ts";
import { GROUPS, loadCommand } from "./lookup.ts";

const COLUMNS = 100;
const UNGROUPED = "Options";

type Section = [heading: string, rows: string[][]];

export function helpFor(command: Command): string {
  return [
    examplesOf(command),
    `Usage: ${PRODUCT} ${usageOf(command)}`,
    wrapped(command.about),
    ...format(optionSections(command)),
  ].join("\n\n");
}

export async function overview(): Promise<string> {
  const spawn = await loadCommand("spawn");
  const rowsOf = async (group: typeof LEGACY_COMMANDS): Promise<string[][]> =>
    (await loadAll([group])).map(({ name, purpose }) => [name, purpose]);
  const commands: Section[] = [];
  for (const [heading, group] of Object.entries(GROUPS)) {
    commands.push([heading, await rowsOf(group)]);
  }
  const options = optionSections(spawn);
  options.find(([heading]) => heading === GROUP.legacy)?.[1].push(...await rowsOf(LEGACY_COMMANDS));
  return [
    wrapped(spawn.about),
    examplesOf(spawn),
    `Usage: ${PRODUCT} [COMMAND] [options]. Each COMMAND has its own --help.`,
    ...format(commands),
    "The options of spawn follow.",
    ...format(options),
  ].join("\n\n");
}

export function usageOf({ name, operands, required, options }: Command): string {
  const words = Object.entries(operands).map(([key, { placeholder, type }]) => {
    const word = `${placeholder}${type === "array" ? "..." : ""}`;
    return required.includes(key) ? word : `[${word}]`;
  });
  return [name, ...words, ...(optionsFor("shell", options).length > 0 ? ["[options]"] : [])].join(
    " ",
  );
}

export function optionSections({ options }: Command): Section[] {
  return [UNGROUPED, ...Object.values(GROUP)].map((heading): Section => [
    heading,
    optionsFor("shell", options).filter(([, { group = UNGROUPED }]) => group === heading)
      .map((
        [name, { placeholder = "", help, off }],
      ) => [`--${name} ${placeholder}`.trim(), off === undefined ? help : `${help}; "" for none`]),
  ]).filter(([, rows]) => rows.length > 0);
}

function examplesOf({ examples }: Command): string {
  return `Examples:\n${examples.map((example) => `  ${PRODUCT} ${example}`).join("\n")}`;
}

/** The sections share their columns. */
function format(sections: Section[]): string[] {
  const lines = formatTable(sections.flatMap(([, rows]) => rows), "  ").split("\n");
  return sections.map(([heading, rows]) =>
    [`${heading}:`, ...lines.splice(0, rows.length)].join("\n")
  );
}

function wrapped(text: string): string {
  return text.replace(new RegExp(`(.{1,${COLUMNS}})(?: |$)`, "g"), "$1\n").trimEnd();
}
