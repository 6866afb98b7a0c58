/** Every command of the command line: the shared ones, and those that belong to a process. */
import type { Command } from "../commands/command.ts";
import { COMMAND_GROUPS, LEGACY_COMMANDS, type Loader } from "../commands/index.ts";
import { Refusal } from "../errors.ts";
import { quoted } from "../text/display.ts";
import { didYouMean } from "../text/suggest.ts";

export const GROUPS: typeof COMMAND_GROUPS = {
  ...COMMAND_GROUPS,
  "Set up": {
    mcp: () => import("./mcp.ts"),
    completion: () => import("./completion.ts"),
  },
};

const LISTED = new Map(
  [...Object.values(GROUPS), LEGACY_COMMANDS].flatMap((group) => Object.entries(group)),
);
export const COMMAND_NAMES = [...LISTED.keys()];

/** The commands that we start ourselves. */
const INTERNAL = new Map<string, Loader>([
  ["internal-detach", async () => ({ command: (await import("./internal.ts")).detach })],
  ["internal-supervise", async () => ({ command: (await import("./internal.ts")).supervise })],
  ["internal-reap", async () => ({ command: (await import("./internal.ts")).reap })],
  ["internal-bridge", () => import("./bridge.ts")],
  ["internal-complete", () => import("./complete.ts")],
]);

export async function loadCommand(name: string): Promise<Command> {
  const load = LISTED.get(name) ?? INTERNAL.get(name);
  if (load) return (await load()).command;
  throw new Refusal(
    `unknown command ${quoted(name)}: ${didYouMean(name, COMMAND_NAMES) ?? "see --help"}`,
  );
}
