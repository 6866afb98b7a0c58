/**
 * The agent that opencode runs. A writing run is the user's own agent, so that opencode applies all
 * of their rules. A read-only run needs an agent of ours, whose rules come last and beat the user's,
 * and it does not load the project's configuration. So their bans and their provider are repeated.
 */
import { join } from "node:path";
import * as z from "zod/mini";
import { Refusal } from "../../../errors.ts";
import { quoted } from "../../../text/display.ts";
import { parseJson } from "../../../text/json.ts";
import { PRODUCT } from "../../../version.ts";
import type { LaunchRequest, ReadOnlySetup } from "../../adapter.ts";
import { mergeSettings, type Settings } from "../../settings.ts";
import {
  type Config,
  configSchema,
  inheritedConfig,
  mergeConfigs,
  ownConfig,
  parseConfig,
  type Permission,
  projectConfig,
} from "./config.ts";

const READING_TOOLS = ["read", "glob", "grep"];
const WEB_TOOLS = ["webfetch", "websearch"];
/** What opencode itself asks about before it reads. */
const STANDARD: Permission = {
  "*": "allow",
  read: { "*.env": "ask", "*.env.*": "ask", "*.env.example": "allow" },
};

/** From `debug config`, which has the user's configuration from all of its sources. */
export function readOnlySetup(stdout: string): ReadOnlySetup {
  const config = stdout.trim() ? parseConfig(stdout) : undefined;
  const found = { servers: Object.keys(config?.mcp ?? {}), config: restrictionsIn(config ?? {}) };
  // `--pure` leaves a plugin uncalled, but still runs its file.
  const plugins = config?.plugin?.length || config?.plugins?.length ? "plugins" : undefined;
  return {
    args: [JSON.stringify(found)],
    gap: config ? plugins : "plugins and MCP servers, which opencode debug config failed to name",
  };
}

/** The configuration goes in a variable that the user may have set too, so it is built on theirs. */
export function agentFor(request: LaunchRequest): { name: string; configuration: string } {
  const { readOnly, user, projectFolders, cwd } = request;
  const [project, inherited] = [projectConfig(request), inheritedConfig(user)];
  const { servers, config: own } = readOnly
    ? foundBefore(request)
    : { servers: [], config: ownConfig(user) };
  const config = mergeConfigs(own, project, inherited);
  const name = readOnly ? PRODUCT : usersAgent(config);
  // A worktree lacks the project's file if git ignores it.
  const isUnseen = readOnly || cwd !== projectFolders.at(-1);
  const carried = isUnseen
    ? mergeConfigs(restrictionsIn(project), providersIn(project, request))
    : {};
  const off = Object.fromEntries(servers.map((server) => [server, { enabled: false }]));
  const theirs = mergeConfigs(carried, inherited);
  delete theirs.agent?.[PRODUCT];
  const ours = {
    ...(readOnly && { mcp: off, lsp: false, snapshot: false }),
    // Else the first refusal ends the turn, with exit code 0.
    experimental: { continue_loop_on_deny: true },
    default_agent: name,
    agent: { [name]: { mode: "primary", disable: false, ...additions(request, config) } },
  };
  return { name, configuration: JSON.stringify(mergeSettings(theirs, ours)) };
}

function foundBefore(
  { readOnlyArgs: [json = ""] = [] }: LaunchRequest,
): { servers: string[]; config: Config } {
  const config = z.optional(configSchema());
  const schema = z.object({
    servers: z.array(z.string()),
    config,
    reading: z.optional(z.unknown()),
  });
  const found = parseJson(json, schema);
  // A plan of format 2 has only the rules for reading.
  const older = config.safeParse({ permission: found?.reading }).data;
  return { servers: found?.servers ?? [], config: found?.config ?? older ?? {} };
}

/** The agent `plan` cannot do a task. */
function usersAgent({ default_agent: name = "build" }: Config): string {
  return name === "plan" ? "build" : name;
}

function restrictionsIn({ permission, tools, default_agent, agent = {} }: Config): Config {
  const agents = Object.entries(agent).map(([name, { permission, tools, model, steps }]) =>
    [name, { permission, tools, model, steps }] as const
  );
  return { permission, tools, default_agent, agent: Object.fromEntries(agents) };
}

function providersIn(project: Config, { readOnly }: LaunchRequest): Config {
  const { model, small_model, provider, enabled_providers, disabled_providers } = project;
  const code = /"npm":"(?!@ai-sdk\/[\w/-]+")([^"]*)"/.exec(JSON.stringify(provider ?? {}))?.[1];
  if (readOnly && code !== undefined) {
    throw new Refusal(
      `a read-only run does not load the provider ${quoted(code)} that the project's ` +
        "opencode.json names: move it to your own configuration, or use another CLI",
    );
  }
  return { model, small_model, provider, enabled_providers, disabled_providers };
}

function additions(request: LaunchRequest, config: Config): Settings {
  const name = usersAgent(config);
  const { model, steps, permission: theirs } = config.agent?.[name] ?? {};
  // As a pattern, `?` matches the brace that would start a `{file:…}` substitution.
  const folders = [...request.addDirs, request.runDirectory]
    .map((folder) => [join(folder.replaceAll("{", "?"), "*"), "allow"]);
  const outside = typeof theirs?.external_directory === "string" && !request.readOnly &&
    { "*": theirs.external_directory };
  // `--web` answers a question, but lifts no ban.
  const web = WEB_TOOLS.map((tool) => {
    const isAllowed = request.web && rulesFor(tool, config).get("*") !== "deny";
    return [tool, isAllowed ? "allow" : "deny"];
  });
  const permission = {
    ...Object.fromEntries(web),
    external_directory: { ...outside, ...Object.fromEntries(folders) },
  };
  if (!request.readOnly) return { permission: { task: "deny", ...permission } };

  refuseUnreadRules(request, name);
  // Nobody answers a question, and opencode masks some of the actions that it shows.
  const reading = READING_TOOLS.map((tool) => {
    const rules = Array.from(
      rulesFor(tool, config),
      ([pattern, action]) => [pattern, action === "allow" ? action : "deny"],
    );
    return [tool, Object.fromEntries(rules)];
  });
  return {
    model,
    steps,
    permission: { "*": "deny", ...Object.fromEntries(reading), ...permission },
  };
}

/** The action for each pattern under the user's agent, in the order in which opencode tries them. */
function rulesFor(tool: string, config: Config): Map<string, string> {
  const layers = [config, config.agent?.[usersAgent(config)] ?? {}].flatMap((layer) => [
    Object.entries(layer.tools ?? {}).map(([name, isOn]) =>
      [name, isOn ? "allow" : "deny"] as const
    ),
    Object.entries(layer.permission ?? {}),
  ]);
  const rules = new Map<string, string>();
  for (const [name, rule] of [...Object.entries(STANDARD), ...layers.flat()]) {
    const [start = "", end] = name.split("*");
    if (end === undefined ? name !== tool : !tool.startsWith(start) || !tool.endsWith(end)) {
      continue;
    }
    for (
      const [pattern, action] of Object.entries(typeof rule === "string" ? { "*": rule } : rule)
    ) {
      rules.delete(pattern);
      rules.set(pattern, action);
    }
  }
  return rules;
}

/** An agent can also be defined in Markdown, whose rules only opencode reads. */
function refuseUnreadRules({ projectFolders, user: { files } }: LaunchRequest, name: string): void {
  const path = projectFolders
    .flatMap((folder) =>
      ["agent", "agents"].map((each) => join(folder, ".opencode", each, `${name}.md`))
    )
    .find((path) => /^\s+["']?(read|glob|grep)["']?:|^ {2}["']\*["']:/m.test(files.text(path)));
  if (path === undefined) return;
  throw new Refusal(
    `a read-only run cannot keep the rules for reading in ${quoted(path)}: move them to the ` +
      "project's opencode.json, or use another CLI",
  );
}
