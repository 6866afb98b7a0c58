import { join } from "node:path";
import * as z from "zod/mini";
import { once } from "../../once.ts";
import { parseJson } from "../../text/json.ts";
import {
  type Adapter,
  type Environment,
  type LaunchRequest,
  option,
  repeated,
} from "../adapter.ts";
import { loose, text } from "../events.ts";
import { TO_MAX } from "../model-table.ts";
import type { Model } from "../model.ts";
import { flagsIn } from "../user-args.ts";
import {
  permissions,
  policy,
  readOnlyShell,
  settingsReply,
  withSettings,
} from "./claude/permissions.ts";
import { usageReply } from "./claude/quota.ts";
import { ClaudeReader } from "./claude/reader.ts";

const WORKER_NOTE = "You are a worker for another agent. Do the task yourself and start no " +
  "agent. Before you end, stop every background command that you are not waiting for.";

const STREAM = ["--output-format", "stream-json", "--verbose"];
/** The last of two caps counts, so ours is left out if the user's own is lower. */
function spendingCap({ usdLeft, userArgs }: LaunchRequest): string[] {
  const own = flagsIn(userArgs).findLast(({ name }) => name === "--max-budget-usd")?.values[0];
  return !usdLeft || Number(own) <= usdLeft ? [] : ["--max-budget-usd", String(usdLeft)];
}

/** A question that claude answers without calling a model, a hook or an MCP server. */
function controlRequest(
  request: object,
  userArgs: readonly string[] = [],
): { args: string[]; input: string } {
  return {
    args: [
      ...["-p", "--input-format", "stream-json", ...STREAM, "--no-session-persistence"],
      ...["--strict-mcp-config", ...withSettings({ readOnly: true, effort: null, userArgs })],
    ],
    input: `${JSON.stringify({ type: "control_request", request_id: "1", request })}\n`,
  };
}

function controlReply<T>(stdout: string, response: z.ZodMiniType<T>): T | undefined {
  const reply = z.object({ response: z.object({ response }) });
  return stdout.split("\n").map((line) => parseJson(line, reply)).find(Boolean)?.response.response;
}

const environmentSchema = once(() => z.object({ env: z.record(z.string(), text) }));

/** On Bedrock and the like, only the id that the user has pinned for a family may exist. */
function pinnedModel(
  spoken: string,
  settings: string[],
  inherited: Environment,
): string | undefined {
  const family = /^(?:claude[\s-]*)?([a-z]+)$/i.exec(spoken.trim())?.[1]?.toUpperCase();
  const layers = [
    inherited,
    ...settings.map((text) => parseJson(text.trim(), environmentSchema())?.env),
  ];
  const pins = layers.map((variables) => variables?.[`ANTHROPIC_DEFAULT_${family}_MODEL`]);
  return family && pins.findLast((pin) => pin !== undefined)?.trim();
}

function readCatalogue(stdout: string): Model[] {
  const entry = z.object({
    resolvedModel: text,
    description: text,
    supportedEffortLevels: loose(z.array(z.string())),
  });
  return (controlReply(stdout, z.object({ models: z.array(entry) }))?.models ?? [])
    .map(({ resolvedModel = "", description = "", supportedEffortLevels = [] }) => {
      const [, usdIn, usdOut] = /\$([\d.]+)\/\$([\d.]+) per Mtok/.exec(description) ?? [];
      return {
        cli: "claude",
        id: resolvedModel.replace(/\[.*/, ""),
        efforts: supportedEffortLevels,
        usd_per_mtok_in: usdIn ? Number(usdIn) : null,
        usd_per_mtok_out: usdOut ? Number(usdOut) : null,
      };
    });
}

function ownFolder(home: string, { CLAUDE_CONFIG_DIR }: Environment): string {
  return CLAUDE_CONFIG_DIR ?? join(home, ".claude");
}

export const claude: Adapter = {
  name: "claude",
  binary: "claude",
  aliases: ["claudecode"],
  ownModels: /^claude-/i,
  efforts: TO_MAX,
  sessionKey: "session_id",
  preassignsSession: true,
  takesFolders: true,
  takesWeb: true,
  readOnlyMode: "holds",
  readOnlyKeeps:
    /^(--(max-budget-usd|max-turns|model|fallback-model|betas|bare|restricted|safe-mode|settings|setting-sources|disallowed-?[tT]ools)) /,
  readOnlyCheck: (_project, userArgs) => ({
    ...controlRequest({ subtype: "get_settings" }, [...userArgs, "--managed-settings", policy([])]),
    // Our policy would void the rules in this flag too.
    read: ({ stdout }) =>
      userArgs.some((word) => word.startsWith("--disallowed"))
        ? { args: [] }
        : readOnlyShell(controlReply(stdout, settingsReply())),
  }),
  hasReadOnlyShell: (args) => args.length > 0,
  // Made by its sandbox, where the user has turned that on.
  litter: [".claude/.cc-writes", ".claude"],
  alwaysLitters: true,
  droppedVariables: [
    "AI_AGENT",
    "CLAUDECODE",
    "CLAUDE_CODE_CHILD_NOTES_DIR",
    "CLAUDE_CODE_CHILD_SESSION",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_EXECPATH",
    "CLAUDE_CODE_HOST_AUTH_ENV_VAR",
    "CLAUDE_CODE_MESSAGING_SOCKET",
    "CLAUDE_CODE_MESSAGING_TOKEN",
    "CLAUDE_CODE_PERSONS_COREDUMP_FILTER",
    "CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST",
    "CLAUDE_CODE_SDK_HAS_HOST_AUTH_REFRESH",
    "CLAUDE_CODE_SDK_HAS_OAUTH_REFRESH",
    "CLAUDE_CODE_SESSION_ATTENDED",
    "CLAUDE_CODE_SESSION_ID",
    "CLAUDE_CODE_STARTER_READS_FOLDER_SETTINGS",
    "CLAUDE_CODE_TOOL_USE_ID",
    "CLAUDE_EFFORT",
    "CLAUDE_PID",
  ],
  projectFiles: [".claude/settings.json", ".claude/settings.local.json"],
  accountVariables: [
    "CLAUDE_CONFIG_DIR",
    "CLAUDE_CODE_USE_*",
    "CLAUDE_CODE_SKIP_*",
    "CLAUDE_CODE_GIT_BASH_PATH",
    "ANTHROPIC_MODEL",
    "ANTHROPIC_SMALL_FAST_MODEL",
    "ANTHROPIC_DEFAULT_*",
    "ANTHROPIC_VERTEX_PROJECT_ID",
    "ANTHROPIC_FOUNDRY_RESOURCE",
    "ANTHROPIC_PROFILE",
    "ANTHROPIC_CONFIG_DIR",
    "CLOUD_ML_REGION",
    "VERTEX_REGION_*",
  ],
  loginKeys: () => [
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "ANTHROPIC_AWS_API_KEY",
    "ANTHROPIC_CUSTOM_HEADERS",
    "ANTHROPIC_FOUNDRY_API_KEY",
    "AWS_BEARER_TOKEN_BEDROCK",
    "CLAUDE_CODE_OAUTH_TOKEN",
  ],
  environment: { CLAUDE_CODE_MAX_SUBAGENT_SPAWN_DEPTH: "1" },
  settingsFile: (home, environment) => join(ownFolder(home, environment), "settings.json"),
  projectSettingsFiles: (project, root) => [
    join(project, ".claude", "settings.json"),
    ...[project, root].map((folder) => join(folder, ".claude", "settings.local.json")),
  ],
  pinnedModel,

  invocation: (request) => ({
    args: [
      "-p",
      ...permissions(request),
      ...STREAM,
      ...option("--model", request.model),
      ...repeated("--add-dir", [...request.addDirs, request.runDirectory]),
      ...option("--append-system-prompt", WORKER_NOTE),
      ...option("--effort", request.effort),
      ...option(request.resuming ? "--resume" : "--session-id", request.sessionId),
      ...withSettings(request),
      ...spendingCap(request),
    ],
    input: request.prompt,
  }),
  interactiveArgs: (id) => ["--resume", id],
  reader: () => new ClaudeReader(),
  sessionFile({ home, environment, files }, id) {
    const projects = join(ownFolder(home, environment), "projects");
    return files.names(projects).map((name) => join(projects, name, `${id}.jsonl`))
      .find(files.exists);
  },
  hasLiveUsage: true,
  keepsUsdCap: true,

  loginCommand: "claude auth login",
  keyVariables: ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"],
  loginCheck: {
    args: ["auth", "status"],
    read: ({ code, stdout }) =>
      parseJson(stdout, z.object({ loggedIn: z.boolean() }))?.loggedIn ??
        (code === null ? undefined : code === 0),
  },
  catalogue: {
    ...controlRequest({ subtype: "initialize" }),
    read: ({ stdout }) => readCatalogue(stdout),
  },
  quota: {
    ...controlRequest({ subtype: "get_usage", skip_behaviors: true }),
    read: ({ stdout }) => controlReply(stdout, usageReply()),
  },
  updateArgs: ["update"],
};
