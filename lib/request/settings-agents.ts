/** The commands in the settings: `[agents.NAME]` and `notify`. */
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
  const fix = 'an agent needs its command as a list of words: write command = ["qwen", "--acp"]';
  const keys = given === undefined ? at : [...at, "command"];
  return acpAdapter(name.toLowerCase(), readCommand(file, keys, given, { expand, fix }));
}

/** A program and its arguments, which no shell reads. */
export function readCommand(
  file: SettingsFile,
  keys: string[],
  given: unknown,
  { expand, fix }: { expand(word: string): string; fix: string },
): string[] {
  const command = commandSchema.safeParse(given).data?.map(expand) ?? [];
  file.refuseKeyIn(keys, command);
  const [program = ""] = command;
  if (program.trim() === "" || (!isAbsolute(program) && /\s/.test(program))) {
    throw file.fault(keys, fix);
  }
  // It would be looked for in the project, where anyone can plant a file.
  if (!isAbsolute(program) && /[\\/]/.test(program)) {
    throw file.fault(keys, `${quoted(program)} is a relative path: start it with ~ or the root`);
  }
  return command;
}
