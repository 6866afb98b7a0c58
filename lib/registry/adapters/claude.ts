import { join } from "node:path";
import * as z from "zod/mini";
import { parseJson } from "../../text/json.ts";
import {
  type Adapter,
  type Environment,
  type LaunchRequest,
  option,
  type ReadOnlySetup,
  repeated,
} from "../adapter.ts";
import { flag, loose, text } from "../events.ts";
import { TO_MAX } from "../model-table.ts";
import type { Model } from "../model.ts";
import { usageReply } from "./claude-quota.ts";
import { ClaudeReader } from "./claude-reader.ts";

const WORKER_NOTE = "You are a worker for another agent. Do the task yourself and start no " +
  "agent. Before you end, stop every background command that you are not waiting for.";

const STREAM = ["--output-format", "stream-json", "--verbose"];
const READING_TOOLS = "Read,Glob,Grep";
/** Without Git Bash, the shell on Windows is `PowerShell`. */
const WEB_TOOLS = ["WebSearch", "WebFetch"];
const WRITING_TOOLS = "Bash,PowerShell,Read,Edit,Write,NotebookEdit,Glob,Grep,Monitor,TaskStop";

/** Where the user has turned claude's sandbox on, it would approve every command by itself. */
const READ_ONLY_SETTINGS = { disableAllHooks: true, sandbox: { autoAllowBashIfSandboxed: false } };
/** Well within the 8,191 characters that cmd.exe takes, after quoting. */
const POLICY_LIMIT = 3000;

/** A read-only run's `readOnlyArgs` are the deny rules for a shell, or nothing if it gets none. */
function permissions({ readOnly, readOnlyArgs = [], web, fallback }: LaunchRequest): string[] {
  const allowed = web ? WEB_TOOLS : [];
  const tools = (...names: string[]): string[] => ["--tools", [...names, ...allowed].join()];
  const allow = option("--allowedTools", allowed.join() || null);
  if (!readOnly) {
    return [
      "--permission-mode",
      fallback ? "acceptEdits" : "auto",
      ...tools(WRITING_TOOLS),
      ...allow,
    ];
  }
  const [denied] = readOnlyArgs;
  // Our policy voids `--allowedTools` too.
  const reading = denied === undefined
    ? [...tools(READING_TOOLS), ...allow]
    : [...tools("Bash", READING_TOOLS), "--managed-settings", policy(JSON.parse(denied), allowed)];
  // Plan mode passes shell writes to a check, and `--tools` leaves MCP tools on.
  return ["--permission-mode", "dontAsk", ...reading, "--strict-mcp-config"];
}

function settings({ readOnly, effort }: LaunchRequest): string | null {
  if (!readOnly && effort === null) return null;
  return JSON.stringify({
    ...(readOnly && READ_ONLY_SETTINGS),
    // This variable beats `--effort`, whether it is inherited or set in the user's settings.
    ...(effort !== null && { env: { CLAUDE_CODE_EFFORT_LEVEL: effort } }),
  });
}

/** A question that claude answers without calling a model, a hook or an MCP server. */
function controlRequest(request: object, ...args: string[]): { args: string[]; input: string } {
  return {
    args: [
      ...["-p", "--input-format", "stream-json", ...STREAM, "--no-session-persistence"],
      ...["--strict-mcp-config", "--settings", JSON.stringify(READ_ONLY_SETTINGS), ...args],
    ],
    input: `${JSON.stringify({ type: "control_request", request_id: "1", request })}\n`,
  };
}

function controlReply<T>(stdout: string, response: z.ZodMiniType<T>): T | undefined {
  const reply = z.object({ response: z.object({ response }) });
  return stdout.split("\n").map((line) => parseJson(line, reply)).find(Boolean)?.response.response;
}

const ruleList = z.optional(z.array(z.string()));
const rulesSchema = z.object({
  allowManagedPermissionRulesOnly: flag,
  permissions: z.optional(z.object({ allow: ruleList, ask: ruleList, deny: ruleList })),
});
const settingsReply = z.object({
  effective: rulesSchema,
  sources: z.array(z.object({ source: z.string(), settings: rulesSchema })),
});

function policy(deny: string[], allow: string[] = []): string {
  const permissions = { deny, ...(allow.length > 0 && { allow }) };
  return JSON.stringify({ allowManagedPermissionRulesOnly: true, permissions });
}

/**
 * With no allow rule, claude runs only the commands that it knows to be read-only. Our policy voids
 * the user's rules, so those that forbid are carried over. In any doubt there is no shell.
 */
function readOnlyShell(stdout: string): ReadOnlySetup {
  const { effective, sources = [] } = controlReply(stdout, settingsReply) ?? {};
  // An administrator's policy displaces ours.
  const inForce = sources.find(({ source }) => source === "policySettings")?.settings;
  const { deny = [], ask = [] } = effective?.permissions ?? {};
  const ours = JSON.stringify([...deny, ...ask]);
  // A path with one leading slash is relative to the file that holds the rule.
  const holds = inForce?.allowManagedPermissionRulesOnly && !inForce.permissions?.allow?.length &&
    ours.length <= POLICY_LIMIT && !/\(\/(?!\/)/.test(ours);
  return { args: holds ? [ours] : [] };
}

const environmentSchema = z.object({ env: z.record(z.string(), text) });

/** On Bedrock and the like, only the id that the user has pinned for a family may exist. */
function pinnedModel(
  spoken: string,
  settings: string[],
  inherited: Environment,
): string | undefined {
  const family = /^(?:claude[\s-]*)?([a-z]+)$/i.exec(spoken.trim())?.[1]?.toUpperCase();
  const layers = [
    inherited,
    ...settings.map((text) => parseJson(text.trim(), environmentSchema)?.env),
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
  readOnlyCheck: () => ({
    ...controlRequest({ subtype: "get_settings" }, "--managed-settings", policy([])),
    read: ({ stdout }) => readOnlyShell(stdout),
  }),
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
  environment: { CLAUDE_CODE_MAX_SUBAGENT_SPAWN_DEPTH: "1" },
  settingsFile: (home, { CLAUDE_CONFIG_DIR }) =>
    join(CLAUDE_CONFIG_DIR ?? join(home, ".claude"), "settings.json"),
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
      ...option("--settings", settings(request)),
      ...option(request.resuming ? "--resume" : "--session-id", request.sessionId),
    ],
    input: request.prompt,
  }),
  reader: () => new ClaudeReader(),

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
    read: ({ stdout }) => controlReply(stdout, usageReply),
  },
  updateArgs: ["update"],
};
