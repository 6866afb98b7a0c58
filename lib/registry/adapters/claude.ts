import { join } from "node:path";
import * as z from "zod/mini";
import { Refusal } from "../../errors.ts";
import { once } from "../../once.ts";
import { quoted } from "../../text/display.ts";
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
import { mergeSettings } from "../settings.ts";
import { flagsIn, splitArgs } from "../user-args.ts";
import { usageReply } from "./claude/quota.ts";
import { ClaudeReader } from "./claude/reader.ts";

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

/** The user's arguments and our settings. claude takes one `--settings`, so two are merged. */
function withSettings(
  { readOnly, effort, userArgs }: Pick<LaunchRequest, "readOnly" | "effort" | "userArgs">,
): string[] {
  if (!readOnly && effort === null) return [...userArgs];
  const given = flagsIn(userArgs).findLast(({ name }) => name === "--settings")?.values[0] ?? "{}";
  const own = parseJson(given, z.record(z.string(), z.unknown()));
  if (!own && !readOnly) return [...userArgs];
  if (!own) {
    throw new Refusal(
      `a read-only run cannot add to the file ${quoted(given)} in [clis.claude] args: give ` +
        "those settings there as JSON, or move them to claude's own settings",
    );
  }
  // This variable beats `--effort`, whether it is inherited or set in the user's settings.
  const ofEffort = effort === null ? {} : { env: { CLAUDE_CODE_EFFORT_LEVEL: effort } };
  const merged = mergeSettings(own, readOnly ? READ_ONLY_SETTINGS : {}, ofEffort);
  return ["--settings", JSON.stringify(merged), ...splitArgs(userArgs, /^--settings /).others];
}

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

const ruleList = once(() => z.optional(z.array(z.string())));
const rulesSchema = once(() =>
  z.object({
    allowManagedPermissionRulesOnly: flag,
    permissions: z.optional(z.object({ allow: ruleList(), ask: ruleList(), deny: ruleList() })),
  })
);
const settingsReply = once(() =>
  z.object({
    effective: rulesSchema(),
    sources: z.array(z.object({ source: z.string(), settings: rulesSchema() })),
  })
);

function policy(deny: string[], allow: string[] = []): string {
  const permissions = { deny, ...(allow.length > 0 && { allow }) };
  return JSON.stringify({ allowManagedPermissionRulesOnly: true, permissions });
}

/**
 * With no allow rule, claude runs only the commands that it knows to be read-only. Our policy voids
 * the user's rules, so those that forbid are carried over. In any doubt there is no shell.
 */
function readOnlyShell(stdout: string): ReadOnlySetup {
  const { effective, sources = [] } = controlReply(stdout, settingsReply()) ?? {};
  // An administrator's policy displaces ours.
  const inForce = sources.find(({ source }) => source === "policySettings")?.settings;
  const { deny = [], ask = [] } = effective?.permissions ?? {};
  const ours = JSON.stringify([...deny, ...ask]);
  // A path with one leading slash is relative to the file that holds the rule.
  const holds = inForce?.allowManagedPermissionRulesOnly && !inForce.permissions?.allow?.length &&
    ours.length <= POLICY_LIMIT && !/\(\/(?!\/)/.test(ours);
  return { args: holds ? [ours] : [] };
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
        : readOnlyShell(stdout),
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
  accountVariables: [
    "CLAUDE_CONFIG_DIR",
    "CLAUDE_CODE_USE_*",
    "CLAUDE_CODE_SKIP_*",
    "CLAUDE_CODE_GIT_BASH_PATH",
    "ANTHROPIC_*",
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
