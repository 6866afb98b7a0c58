import { Buffer } from "node:buffer";
import { join } from "node:path";
import * as z from "zod/mini";
import { once } from "../../once.ts";
import { parseJson } from "../../text/json.ts";
import {
  type Adapter,
  type LaunchRequest,
  option,
  type Question,
  type ReadOnlySetup,
  repeated,
  unpriced,
  type User,
} from "../adapter.ts";
import { flag, text } from "../events.ts";
import { TO_MAX } from "../model-table.ts";
import { interpreterFolders } from "./copilot/interpreters.ts";
import { COPILOT_VERSION, CopilotReader } from "./copilot/reader.ts";

function permissions({ readOnly, readOnlyArgs = [], web }: LaunchRequest): string[] {
  const urls = web ? ["--allow-all-urls"] : [];
  if (!readOnly) {
    const excluded = "--excluded-tools=task,read_agent,list_agents,write_agent";
    return ["--allow-tool=write", "--allow-tool=shell", excluded, ...urls];
  }
  return [
    `--available-tools=view,grep,glob${web ? ",web_fetch,web_search" : ""}`,
    ...["--deny-tool=write", "--deny-tool=shell", "--disable-builtin-mcps"],
    ...readOnlyArgs,
    ...urls,
  ];
}

/** These trust the folder, which starts the project's hooks, servers and extensions. */
const NO_TRUST = {
  COPILOT_ALLOW_ALL: undefined,
  GITHUB_COPILOT_PROMPT_MODE_EXTENSIONS: undefined,
  GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS: undefined,
  GITHUB_COPILOT_PROMPT_MODE_WORKSPACE_MCP: undefined,
};

/** Calls that copilot's server answers without a session, so that no hook or model is started. */
function serverCalls(calls: Record<string, object>): Omit<Question<unknown>, "read"> {
  const requests = Object.entries(calls)
    .map(([method, params]) => JSON.stringify({ jsonrpc: "2.0", id: method, method, params }));
  return {
    args: ["--headless", "--stdio"],
    input: requests.map((json) => `Content-Length: ${Buffer.byteLength(json)}\r\n\r\n${json}`)
      .join(""),
    environment: NO_TRUST,
    isAnswered: (stdout) =>
      Object.keys(calls).every((method) => replyTo(method, stdout, z.unknown()) !== undefined),
  };
}

/** An error reads as `null`. */
function replyTo<T>(
  method: string,
  stdout: string,
  result: z.ZodMiniType<T>,
): T | null | undefined {
  const schema = z.object({ id: z.literal(method), result: z.optional(z.unknown()) });
  const reply = stdout.split(/Content-Length: \d+/).map((json) => parseJson(json, schema))
    .find(Boolean);
  return reply && (result.safeParse(reply.result).data ?? null);
}

const switches = once(() => z.array(z.object({ enabled: flag })));
const serversSchema = once(() => z.object({ servers: z.array(z.object({ name: z.string() })) }));
const hooksSchema = once(() => z.object({ hooks: switches(), errors: z.array(z.string()) }));
const extensionsSchema = once(() => z.object({ extensions: switches(), mode: text }));

/** MCP servers can be turned off by name. No flag turns off hooks or extensions. */
function readOnlySetup(stdout: string): ReadOnlySetup {
  const servers = replyTo("mcp.discover", stdout, serversSchema())?.servers;
  const { hooks, errors = [] } = replyTo("hooks.discover", stdout, hooksSchema()) ?? {};
  const { extensions, mode } = replyTo("extensions.discover", stdout, extensionsSchema()) ?? {};
  const args = (servers ?? []).map(({ name }) => `--disable-mcp-server=${name}`);
  if (!servers || !hooks || !extensions || errors.length > 0) {
    return { args, gap: "hooks, extensions and MCP servers, which it failed to list" };
  }
  const active = Object.entries({ hooks, extensions: mode === "disabled" ? [] : extensions })
    .filter(([, all]) => all.some(({ enabled }) => enabled !== false));
  return { args, gap: active.map(([kind]) => kind).join(" and ") || undefined };
}

/** The ids are listed under the setting `model`, whatever the account may use. */
function listedIds(help: string): string[] {
  const section = /^ *`model`:.*\n((?: +- .*\n)+)/m.exec(help)?.[1] ?? "";
  return Array.from(section.matchAll(/- "(\S+)"/g), ([, id = ""]) => id);
}

function ownFolder({ home, environment }: User): string {
  return environment.COPILOT_HOME || join(home, ".copilot");
}

export const copilot: Adapter = {
  name: "copilot",
  binary: "copilot",
  aliases: ["copilotcli", "githubcopilot"],
  // Where Anthropic writes 5-5, GitHub writes 5.5.
  spellModel: (spoken, named) => named?.id.replace(/(?<=\d)-(?=\d)/, ".") ?? spoken,
  efforts: ["none", "minimal", ...TO_MAX],
  sessionKey: "session_id",
  preassignsSession: true,
  takesImages: true,
  takesFolders: true,
  takesWeb: true,
  readOnlyMode: "holds",
  readOnlyKeeps:
    /^(--(model|auto-tier|max-ai-credits|deny-tool|deny-url|excluded-tools|disallow-temp-dir|secret-env-vars|no-remote(-export)?)) /,
  readOnlyCheck: (project) => ({
    ...serverCalls({
      "hooks.discover": { projectPaths: [project] },
      "extensions.discover": {},
      "mcp.discover": { workingDirectory: project },
    }),
    read: ({ stdout }) => readOnlySetup(stdout),
  }),
  droppedVariables: [
    "COPILOT_AGENT_SESSION_ID",
    "COPILOT_CLI",
    "COPILOT_CLI_BINARY_VERSION",
    "COPILOT_CLI_RESOLVED_DIST_DIR",
    "COPILOT_LOADER_PID",
  ],
  projectFiles: [".github/copilot/settings.json", ".github/copilot/settings.local.json"],
  accountVariables: [
    "COPILOT_HOME",
    "COPILOT_MODEL",
    "COPILOT_OFFLINE",
    "COPILOT_PROVIDER_*",
    "COPILOT_GH_HOST",
    "GH_HOST",
    "GH_CONFIG_DIR",
  ],
  loginKeys: () => [
    "COPILOT_GITHUB_TOKEN",
    "COPILOT_PROVIDER_API_KEY",
    "COPILOT_PROVIDER_BEARER_TOKEN",
    "COPILOT_PROVIDER_HEADERS",
  ],
  environment: { COPILOT_ALLOW_ALL: undefined },

  invocation: (request) => ({
    args: [
      ...permissions(request),
      ...["--output-format", "json", "--no-ask-user"],
      ...repeated("--add-dir", [...request.addDirs, request.runDirectory]),
      ...repeated("--add-dir", request.readOnly ? [] : interpreterFolders(request)),
      ...repeated("--attachment", request.images),
      ...["--usage-output-file", request.logFile],
      ...option("--model", request.model),
      ...option("--reasoning-effort", request.effort),
      // `--session-id` would start a session that it does not find afresh.
      `${request.resuming ? "--resume" : "--session-id"}=${request.sessionId}`,
      ...request.userArgs,
    ],
    input: request.prompt,
    environment: request.readOnly ? NO_TRUST : {},
  }),
  interactiveArgs: (id) => [`--resume=${id}`],
  reader: () => new CopilotReader(),
  sessionFile: (user, id) =>
    [join(ownFolder(user), "session-state", id, "events.jsonl")].find(user.files.exists),
  logFolder: (user) => join(ownFolder(user), "logs"),
  hasLiveUsage: true,

  startsSlowly: true,
  loginCommand: "copilot login",
  // GH_TOKEN and GITHUB_TOKEN are often tokens of a kind that it does not take.
  keyVariables: ["COPILOT_GITHUB_TOKEN", "COPILOT_PROVIDER_BASE_URL"],
  loginCheck: {
    ...serverCalls({ "auth.getStatus": {} }),
    read: ({ stdout }) =>
      replyTo("auth.getStatus", stdout, z.object({ isAuthenticated: flag }))?.isAuthenticated,
  },
  catalogue: {
    args: ["help", "config"],
    read: ({ stdout }) => listedIds(stdout).map((id) => unpriced("copilot", id)),
  },
  updateArgs: ["update"],
  minimumVersion: COPILOT_VERSION,
};
