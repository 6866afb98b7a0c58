/** `[agents.NAME]` in the settings. */
import { isAbsolute } from "node:path";
import * as z from "zod/mini";
import type { Adapter } from "../registry/adapter.ts";
import { acpAdapter } from "../registry/adapters/acp.ts";
import { findAdapter } from "../registry/clis.ts";
import { quoted } from "../text/display.ts";
import type { SettingsFile } from "./settings-file.ts";

/** It becomes part of a folder's name, and stands before the colon of `CLI:MODEL`. */
const NAME = /^[A-Za-z][\w-]{0,39}$/;
const commandSchema = z.array(z.string().check(z.regex(/^[^\0]*$/)));

/** `earlier` are the agents above it in the file. */
export function readAgent(
  file: SettingsFile,
  name: string,
  given: unknown,
  earlier: readonly Adapter[],
  expand: (word: string) => string,
): Adapter {
  const at = ["agents", name];
  if (!NAME.test(name)) {
    throw file.fault(
      at,
      `${quoted(name)} cannot name an agent: use a letter, then up to 39 letters, digits, - or _`,
    );
  }
  const taken = findAdapter(name, earlier);
  if (taken) {
    const owner = taken.agentCommand ? "the agent" : "the built-in CLI";
    throw file.fault(
      at,
      `${quoted(name)} names ${owner} ${taken.name}: use another, such as ${name}-acp`,
    );
  }
  const command = commandSchema.safeParse(given).data?.map(expand) ?? [];
  file.refuseKeyIn([...at, "command"], command);
  const [program = ""] = command;
  const fault = (cause: string): Error =>
    file.fault(given === undefined ? at : [...at, "command"], cause);
  if (program.trim() === "" || (!isAbsolute(program) && /\s/.test(program))) {
    throw fault('an agent needs its command as a list of words: write command = ["qwen", "--acp"]');
  }
  // It would be looked for in the project, where anyone can plant a file.
  if (!isAbsolute(program) && /[\\/]/.test(program)) {
    throw fault(`${quoted(program)} is a relative path: start it with ~ or the root`);
  }
  return acpAdapter(name.toLowerCase(), command);
}
