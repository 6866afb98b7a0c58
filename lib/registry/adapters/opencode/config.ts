/** The user's configuration of opencode, as far as a launch depends on it. */
import { join } from "node:path";
import * as z from "zod/mini";
import { Refusal } from "../../../errors.ts";
import { once } from "../../../once.ts";
import { quoted } from "../../../text/display.ts";
import { parseJsonWithComments } from "../../../text/json.ts";
import type { LaunchRequest, User } from "../../adapter.ts";
import { loose, text } from "../../events.ts";
import { mergeSettings } from "../../settings.ts";

/** From a tool's name to its action, or to the action for each pattern. The last match counts. */
export type Permission = Record<string, string | Record<string, string>>;

export const configSchema = once(() => {
  const forAll = z.pipe(z.string(), z.transform((action): Permission => ({ "*": action })));
  const rule = z.union([z.string(), z.record(z.string(), z.string())]);
  const rules = {
    permission: z.optional(z.union([forAll, z.record(z.string(), rule)])),
    /** The older way to allow or deny a whole tool. */
    tools: loose(z.record(z.string(), z.boolean())),
  };
  const table = loose(z.record(z.string(), z.unknown()));
  const list = loose(z.array(z.unknown()));
  const agent = z.looseObject({ ...rules, model: text, steps: loose(z.number()) });
  return z.looseObject({
    ...rules,
    model: text,
    default_agent: text,
    agent: z.optional(z.record(z.string(), agent)),
    provider: table,
    mcp: table,
    plugin: list,
    plugins: list,
  });
});
export type Config = Partial<z.infer<ReturnType<typeof configSchema>>>;

const FILE_NAMES = ["opencode.json", "opencode.jsonc"];

export function parseConfig(json: string): Config | undefined {
  return parseJsonWithComments(json.trim() || "{}", configSchema());
}

export function mergeConfigs(...layers: Config[]): Config {
  // Parsing leaves a field that was absent `undefined`, which must not hide an earlier value.
  return mergeSettings(...JSON.parse(JSON.stringify(layers)));
}

/** The folders that hold the user's own configuration and tools. */
export function ownFolders({ home, environment }: User): string[] {
  const { XDG_CONFIG_HOME, OPENCODE_CONFIG_DIR } = environment;
  return [
    join(XDG_CONFIG_HOME || join(home, ".config"), "opencode"),
    join(home, ".opencode"),
    ...(OPENCODE_CONFIG_DIR ? [OPENCODE_CONFIG_DIR] : []),
  ];
}

/** opencode reads these itself, and says what is wrong with them. */
export function ownConfig(user: User): Config {
  const paths = ownFolders(user).flatMap((folder) => FILE_NAMES.map((name) => join(folder, name)));
  const texts = [...paths, user.environment.OPENCODE_CONFIG ?? ""].map(user.files.text);
  return mergeConfigs(...texts.map((json) => parseConfig(json) ?? {}));
}

export function inheritedConfig({ environment }: User): Config {
  const config = parseConfig(environment.OPENCODE_CONFIG_CONTENT ?? "");
  if (config) return config;
  throw new Refusal("OPENCODE_CONFIG_CONTENT is not a JSON object: correct or unset it");
}

export function projectConfig({ projectFolders, user: { files } }: LaunchRequest): Config {
  const folders = [...projectFolders, ...projectFolders.map((each) => join(each, ".opencode"))];
  const paths = folders.flatMap((folder) => FILE_NAMES.map((name) => join(folder, name)));
  return mergeConfigs(...paths.map((path) => {
    const config = parseConfig(files.text(path));
    if (config) return config;
    throw new Refusal(`${quoted(path)} is not a configuration for opencode: correct it`);
  }));
}
