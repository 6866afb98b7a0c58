import { join } from "node:path";
import { parse as parseToml } from "smol-toml";
import * as z from "zod/mini";
import { orUndefined } from "../../errors.ts";
import { once } from "../../once.ts";
import { parseJson } from "../../text/json.ts";
import { type Adapter, option, type ReadOnlySetup, repeated, unpriced } from "../adapter.ts";
import {
  type ChildEvent,
  count,
  flag,
  loose,
  modelEvent,
  sessionEvent,
  text,
  tooOld,
  usageEvent,
} from "../events.ts";
import { TO_ULTRA } from "../model-table.ts";
import type { Model } from "../model.ts";
import { splitArgs } from "../user-args.ts";
import { rateLimitsQuestion } from "./codex/quota.ts";

const eventSchema = once(() =>
  z.object({
    type: z.string(),
    thread_id: text,
    message: text,
    error: loose(z.object({ message: text })),
    usage: loose(
      z.object({ input_tokens: count, cached_input_tokens: count, output_tokens: count }),
    ),
    item: loose(z.object({
      id: text,
      type: z.string(),
      status: text,
      text: text,
      message: text,
      command: text,
      exit_code: loose(z.number()),
      query: text,
      tool: text,
      changes: loose(z.array(z.object({ path: z.string() }))),
    })),
  })
);
type Event = z.infer<ReturnType<typeof eventSchema>>;

function readEvent(line: unknown): ChildEvent[] | undefined {
  const event = eventSchema().safeParse(line).data;
  if (!event) return undefined;
  switch (event.type) {
    case "thread.started":
      return sessionEvent(event.thread_id);
    case "error": {
      const text = event.message ?? JSON.stringify(line);
      return [{ kind: text.startsWith("Reconnecting") ? "notice" : "error", text }];
    }
    case "turn.failed":
      return [{ kind: "end", failure: event.error?.message ?? "the turn failed" }];
    case "turn.completed": {
      const { input_tokens = 0, cached_input_tokens = 0, output_tokens = 0 } = event.usage ?? {};
      const tokens = { input: input_tokens, cached: cached_input_tokens, output: output_tokens };
      return [...usageEvent("session", tokens), { kind: "end" }];
    }
    default:
      return readItem(event);
  }
}

const TOOL_NAMES = new Map([
  ["command_execution", "shell"],
  ["file_change", "edit"],
  ["web_search", "search"],
  ["mcp_tool_call", "mcp"],
]);

function readItem({ type, item }: Event): ChildEvent[] {
  if (!item || type === "item.updated") return [];
  const completed = type === "item.completed";
  if (item.type === "agent_message") {
    return completed ? [{ kind: "message", text: item.text ?? "" }] : [];
  }
  if (item.type === "error") {
    const text = item.message ?? "";
    return [
      { kind: "notice", text },
      ...modelEvent(/^model rerouted: \S+ -> (\S+)/.exec(text)?.[1]),
    ];
  }
  const name = TOOL_NAMES.get(item.type);
  if (!name) return [];
  const detail = item.command ?? item.changes?.map(({ path }) => path).join(", ") ?? item.query ??
    item.tool ?? "";
  const refused = item.status === "declined" || (name === "edit" && item.status === "failed");
  if (refused) return [{ kind: "denied", action: `${name} ${detail}` }];
  const call: ChildEvent = { kind: "tool", name, detail, id: item.id };
  if (!completed || (item.status !== "failed" && !item.exit_code)) return [call];
  return [call, { kind: "tool-failed", action: `${name} ${detail}`, exitCode: item.exit_code }];
}

const MINIMUM_VERSION = "0.147.0";

function readStderr(line: string): ChildEvent[] {
  if (/no rollout found for thread id/.test(line)) return [{ kind: "no-session" }];
  const isUsage = /^error: unexpected argument '--|^error: unknown feature flag/i.test(line);
  return isUsage ? [tooOld(line, "codex", MINIMUM_VERSION)] : [];
}

/** Each of these runs the user's programs outside the sandbox. */
const NO_ADD_ONS = [
  ...["hooks", "plugins", "apps"].flatMap((feature) => ["--disable", feature]),
  ...["-c", "notify=[]"],
];
/** So does a command that an allow rule matches. */
const READ_ONLY = ["--ignore-rules", "-c", 'approval_policy="never"', ...NO_ADD_ONS];

const READ_ONLY_KEEPS = new RegExp(
  String.raw`^(--oss|--local-provider|-p|--profile|-m|--model|--disable) |^(-c|--config) +` +
    String.raw`(model|\w+_base_url|oss_provider|forced_|cli_auth_|service_tier|` +
    String.raw`shell_environment_policy|[\w.]*budget)`,
);

const serversSchema = once(() =>
  z.array(
    z.object({ name: z.string(), transport: loose(z.object({ url: text })) }),
  )
);

/** MCP servers start outside the sandbox too, and can be turned off only by name. */
function withoutServers(stdout: string): ReadOnlySetup {
  const servers = parseJson(stdout, serversSchema());
  if (!servers) return { args: [], gap: "MCP servers, which codex mcp list failed to name" };
  // Each entry is whole, since a worktree may lack the project's file that defines the server.
  const entries = servers.map(({ name, transport }) =>
    `${JSON.stringify(name)}={enabled=false,${transport?.url ? "url" : "command"}="off"}`
  );
  return { args: servers.length === 0 ? [] : ["-c", `mcp_servers={${entries.join()}}`] };
}

function readCatalogue(stdout: string): Model[] {
  const entry = z.object({
    slug: z.string(),
    visibility: text,
    supported_reasoning_levels: loose(z.array(z.object({ effort: z.string() }))),
  });
  return (parseJson(stdout, z.object({ models: z.array(entry) }))?.models ?? [])
    .filter(({ visibility }) => visibility !== "hide")
    .map(({ slug, supported_reasoning_levels: levels = [] }) =>
      unpriced("codex", slug, levels.map(({ effort }) => effort))
    );
}

const settingsSchema = once(() =>
  z.object({
    model_provider: text,
    model_providers: loose(
      z.record(z.string(), z.object({ requires_openai_auth: flag, env_key: text })),
    ),
  })
);

function settingsIn(toml: string): z.infer<ReturnType<typeof settingsSchema>> | undefined {
  return settingsSchema().safeParse(orUndefined(() => parseToml(toml))).data;
}

function providerKeys(toml: string): string[] {
  const providers = Object.values(settingsIn(toml)?.model_providers ?? {});
  return providers.flatMap(({ env_key }) => env_key ?? []);
}

/** `codex login status` ignores other providers, which need no login, at most a key of their own. */
function hasWorkingProvider(toml: string, environment: Record<string, unknown>): boolean {
  const settings = settingsIn(toml);
  if (!settings?.model_provider) return false;
  const provider = settings.model_providers?.[settings.model_provider];
  if (!provider) return /^(ollama|lmstudio|amazon-bedrock)/.test(settings.model_provider);
  if (provider.requires_openai_auth) return false;
  return provider.env_key === undefined || Boolean(environment[provider.env_key]);
}

export const codex: Adapter = {
  name: "codex",
  binary: "codex",
  aliases: ["codexcli"],
  ownModels: /^gpt-/i,
  efforts: ["none", "minimal", ...TO_ULTRA],
  sessionKey: "thread_id",
  preassignsSession: false,
  takesImages: true,
  // Its sandbox lets it read anywhere.
  takesFolders: true,
  takesWeb: true,
  readOnlyMode: "holds",
  readOnlyKeeps: READ_ONLY_KEEPS,
  readOnlyCheck: (_project, userArgs) => ({
    // A profile can add servers.
    args: [
      ...splitArgs(userArgs, /^(-p|--profile) /).matching,
      "mcp",
      "list",
      "--json",
      ...NO_ADD_ONS,
    ],
    read: ({ stdout }) => withoutServers(stdout),
  }),
  hasReadOnlyShell: () => true,
  litter: [".git", ".codex", ".agents", ".aws"],
  droppedVariables: [
    "CODEX_APPLY_PATCH_PRESERVE_LINE_ENDINGS",
    "CODEX_CI",
    "CODEX_MANAGED_BY_NPM",
    "CODEX_MANAGED_PACKAGE_ROOT",
    "CODEX_SANDBOX",
    "CODEX_SANDBOX_NETWORK_DISABLED",
    "CODEX_SESSION_ID",
    "CODEX_THREAD_ID",
    "CODEX_TOOL_CALL_ID",
    "CODEX_VERSION",
  ],
  accountVariables: [
    "CODEX_HOME",
    "CODEX_SQLITE_HOME",
    "CODEX_OSS_*",
    "CODEX_CA_CERTIFICATE",
    "OPENAI_BASE_URL",
    "OPENAI_ORGANIZATION",
    "OPENAI_PROJECT",
  ],
  loginKeys: ({ settings }) => ["CODEX_API_KEY", "CODEX_ACCESS_TOKEN", ...providerKeys(settings)],
  settingsFile: (home, { CODEX_HOME }) => join(CODEX_HOME ?? join(home, ".codex"), "config.toml"),

  invocation: (request) => ({
    args: [
      "exec",
      // Before `resume`, which takes fewer flags.
      ...request.userArgs,
      // These are usage errors after `resume`.
      ...(request.readOnly ? ["-s", "read-only"] : [
        "--approve-for-me",
        ...repeated("--add-dir", [...request.addDirs, request.runDirectory]),
      ]),
      ...option("-C", request.cwd),
      ...(request.resuming ? ["resume"] : []),
      ...(request.readOnly ? [...READ_ONLY, ...request.readOnlyArgs ?? []] : []),
      ...option("-m", request.model),
      ...option("-c", request.effort && `model_reasoning_effort=${request.effort}`),
      // The point of ultra is that codex delegates to its own sub-agents.
      ...option("-c", request.effort === "ultra" ? null : "agents.enabled=false"),
      ...option("-c", request.web ? 'web_search="live"' : null),
      // `-i` takes every word up to the next flag, so one must follow it.
      ...repeated("-i", request.images),
      "--skip-git-repo-check",
      "--json",
      ...(request.sessionId === null ? [] : [request.sessionId]),
      "-",
    ],
    input: request.prompt,
  }),
  interactiveArgs: (id) => ["resume", id],
  reader: () => ({ event: readEvent, stderr: readStderr }),

  loginCommand: "codex login",
  // OPENAI_API_KEY alone is never sent.
  keyVariables: ["CODEX_API_KEY"],
  isLoginIn: hasWorkingProvider,
  loginCheck: {
    args: ["login", "status"],
    read: ({ code }) => code === null ? undefined : code === 0,
  },
  catalogue: {
    args: ["debug", "models", "--bundled"],
    read: ({ stdout }) => readCatalogue(stdout),
  },
  quota: { args: ["app-server", ...NO_ADD_ONS], ...rateLimitsQuestion },
  updateArgs: ["update"],
  minimumVersion: MINIMUM_VERSION,
};
