/** The user's settings: defaults for options, also by project; arguments for a CLI; agents. */
import fs from "node:fs";
import { isAbsolute, join, resolve, win32 } from "node:path";
import * as z from "zod/mini";
import { orUndefined } from "../errors.ts";
import type { Adapter } from "../registry/adapter.ts";
import { CLI_NAMES, findAdapter } from "../registry/clis.ts";
import { realPath } from "../system/files.ts";
import { type Environment, pathWithin, userHome } from "../system/platform.ts";
import { quoted } from "../text/display.ts";
import { didYouMean } from "../text/suggest.ts";
import { ROWS, type SpawnOptions, TABLE } from "./launch-options.ts";
import type { Option } from "./option.ts";
import type { Layer } from "./resolve.ts";
import { readAgent, readCommand } from "./settings-agents.ts";
import { SettingsFile, type Table } from "./settings-file.ts";

const KEYS = ROWS.filter(([, row]) => row.inSettings).map(([key]) => key);

export interface Settings {
  /** The top level, then each table whose path holds the project, the nearest last. */
  layersFor(project: string): Layer[];
  /** The command to run when a run ends or starts to wait. */
  notify: string[] | null;
  /** The paths of the project tables that name no folder on this machine. */
  missingProjects: string[];
  /** For writing runs, by CLI. */
  cliArgs: Map<string, string[]>;
  agents: Adapter[];
}

/** Refuses a file with any fault in it, also in a part that this call would not use. */
export function readSettings(env: Environment): Settings {
  const file = SettingsFile.read(env);
  if (!file) {
    return {
      layersFor: () => [],
      notify: null,
      missingProjects: [],
      cliArgs: new Map(),
      agents: [],
    };
  }
  const { projects, clis, agents, notify, ...top } = file.table;
  const overall = readDefaults(file, [], top, env);
  const byProject = tablesIn(file, "projects", projects).map(([path, table]) => {
    const keys = ["projects", path];
    const folder = expanded(path, env);
    if (!isFullPath(folder)) throw relativePath(file, keys, path);
    const real = orUndefined(() => realPath(folder)) ?? resolve(folder);
    return { path, folder: real, values: readDefaults(file, keys, table, env) };
  }).sort((a, b) => a.folder.length - b.folder.length);
  return {
    layersFor: (project) => [
      { folder: null, values: overall },
      ...byProject.filter(({ folder }) => pathWithin(folder, project) !== undefined),
    ],
    notify: notify === undefined ? null : readCommand(file, ["notify"], notify, {
      expand: (word) => expanded(word, env),
      fix: 'notify is a command as a list of words: write notify = ["notify-me", "--quiet"]',
    }),
    missingProjects: byProject.filter(({ folder }) => !fs.existsSync(folder)).map(({ path }) =>
      path
    ),
    cliArgs: new Map(tablesIn(file, "clis", clis).map((entry) => readCli(file, ...entry))),
    agents: readAgents(file, agents, env),
  };
}

function expanded(path: string, env: Environment): string {
  const home = userHome(env);
  return home && /^~([\\/]|$)/.test(path) ? join(home, path.slice(1).replaceAll("\\", "/")) : path;
}

/** One file may serve several systems. */
function isFullPath(path: string): boolean {
  return isAbsolute(path) || win32.isAbsolute(path);
}

function relativePath(file: SettingsFile, keys: string[], path: string): Error {
  return file.fault(keys, `${quoted(path)} is a relative path: start it with ~ or the root`);
}

function tablesIn(file: SettingsFile, name: string, value: unknown): [string, Table][] {
  const tables = z.record(z.string(), z.record(z.string(), z.unknown())).safeParse(value ?? {});
  if (tables.success) return Object.entries(tables.data);
  const form = name === "projects" ? '[projects."PATH"]' : `[${name}.NAME]`;
  throw file.fault([name], `${name} holds one table for each: write ${form}`);
}

function unknownKey(file: SettingsFile, keys: string[], known: readonly string[]): Error {
  const key = keys.at(-1) ?? "";
  const fix = key in TABLE && key !== "project" && known.includes("model")
    ? `it is for one call, so pass --${key}`
    : didYouMean(key.replace(/^-+/, ""), known) ?? `use one of ${known.join(", ")}`;
  return file.fault(keys, `unknown key ${quoted(key)}: ${fix}`);
}

function readDefaults(
  file: SettingsFile,
  at: string[],
  table: Table,
  env: Environment,
): SpawnOptions {
  const entries = Object.entries(table).map(([key, value]) => {
    const name = KEYS.find((each) => each === key);
    const known = at.length === 0 ? [...KEYS, "notify", "projects", "clis", "agents"] : KEYS;
    if (!name) throw unknownKey(file, [...at, key], known);
    const option: Option<unknown> = TABLE[name];
    const read = option.readValue(value);
    if (read === undefined) throw file.fault([...at, key], `${key} must be ${option.expected}`);
    return [name, read];
  });
  const defaults: SpawnOptions = Object.fromEntries(entries);
  const folders = defaults["add-dir"]?.map((path) => expanded(path, env));
  const relative = folders?.find((folder) => !isFullPath(folder));
  if (relative !== undefined) throw relativePath(file, [...at, "add-dir"], relative);
  return folders ? { ...defaults, "add-dir": folders } : defaults;
}

function readCli(file: SettingsFile, spoken: string, table: Table): [string, string[]] {
  const name = findAdapter(spoken)?.name;
  if (name === undefined) throw unknownKey(file, ["clis", spoken], CLI_NAMES);
  const other = Object.keys(table).find((key) => key !== "args");
  if (other !== undefined) throw unknownKey(file, ["clis", spoken, other], ["args"]);
  const args = z.array(z.string()).safeParse(table.args ?? []).data;
  file.refuseKeyIn(["clis", spoken, "args"], args ?? []);
  if (args) return [name, args];
  throw file.fault(["clis", spoken, "args"], 'args must be a list such as ["--flag", "value"]');
}

function readAgents(file: SettingsFile, tables: unknown, env: Environment): Adapter[] {
  const agents: Adapter[] = [];
  for (const [name, { command, ...others }] of tablesIn(file, "agents", tables)) {
    const [other] = Object.keys(others);
    if (other !== undefined) throw unknownKey(file, ["agents", name, other], ["command"]);
    agents.push(readAgent(file, name, command, agents, (word) => expanded(word, env)));
  }
  return agents;
}
