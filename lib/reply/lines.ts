/** The lines of a reply. */
import { argumentsOf, Message, type Spelling, type Text } from "../message.ts";
import { suggestedCommand } from "../system/self.ts";
import { printable, someOf } from "../text/display.ts";

/** Lines that a child or a check wrote. Each is shown behind the margin, so none passes for ours. */
export interface Quote {
  quoted: string;
  margin: string;
}

/** The empty ones are left out. */
export type Line = Text | Quote | false | null | undefined;
export type Lines = Line[];

export const SHELL: Spelling = {
  option: (name) => `--${name}`,
  suggestion: (suggestion) => suggestedCommand(...argumentsOf(suggestion)),
};

export function quote(text: string | null | undefined, margin = "  | "): Line {
  return text ? { quoted: text, margin } : null;
}

export function listed(
  label: string,
  items: readonly string[] | null | undefined,
  most = 5,
): string | false {
  return Boolean(items?.length) && `${label}: ${someOf(items ?? [], most)}`;
}

export function renderLines(lines: Lines, spelling: Spelling): string {
  return lines.flatMap((line) => {
    if (!line) return [];
    if (typeof line === "string") return printable(line);
    if (line instanceof Message) return printable(line.render(spelling));
    return printable(line.quoted).split(/[\n\u2028\u2029]/)
      .map((each) => each === "" ? line.margin.trimEnd() : line.margin + each);
  }).join("\n");
}
