import { join } from "node:path";
import { parse as parseToml } from "smol-toml";
import * as z from "zod/mini";
import { orUndefined } from "../../errors.ts";
import { once } from "../../once.ts";
import { DAY } from "../../text/duration.ts";
import { parseJson } from "../../text/json.ts";
import {
  type Adapter,
  type LaunchRequest,
  option,
  type ReadOnlySetup,
  repeated,
  unpriced,
  type User,
} from "../adapter.ts";
import { flag, loose, text } from "../events.ts";
import { TO_ULTRA } from "../model-table.ts";
import type { Model } from "../model.ts";
import { splitArgs } from "../user-args.ts";
import { ownFolder, rulesIn, sandboxArgs, trustArgs } from "./codex/permissions.ts";
import { rateLimitsQuestion } from "./codex/quota.ts";
import { CODEX_VERSION, codexReader } from "./codex/reader.ts";

/** Each of these runs the user's programs outside the sandbox. */
const NO_ADD_ONS = [
  ...["hooks", "plugins", "apps"].flatMap((feature) => ["--disable", feature]),
  ...["-c", "notify=[]"],
];
/** Among `readOnlyArgs`, it stands for leaving out `--ignore-rules`. */
const KEEPS_RULES = "keeps-rules";

function readOnlyFlags({ readOnlyArgs = [] }: LaunchRequest): string[] {
  return [
    ...(readOnlyArgs.includes(KEEPS_RULES) ? [] : ["--ignore-rules"]),
    ...["-c", 'approval_policy="never"', ...NO_ADD_ONS],
    ...readOnlyArgs.filter((word) => word !== KEEPS_RULES),
  ];
}

function withRules({ args, gap }: ReadOnlySetup, user: User, project: string): ReadOnlySetup {
  const { forbidsReading, allows } = rulesIn(user, project);
  if (!forbidsReading) return { args, gap };
  const gaps = [gap, allows && "rules that allow commands"].filter(Boolean);
  return { args: [...args, KEEPS_RULES], gap: gaps.join(" and ") || undefined };
}

const READ_ONLY_KEEPS = new RegExp(
  String.raw`^(--oss|--local-provider|-p|--profile|-m|--model|--disable) |^(-c|--config) +` +
    String.raw`(model|\w+_base_url|oss_provider|forced_|cli_auth_|service_tier|` +
    String.raw`(default_)?permissions|shell_environment_policy|[\w.]*budget)`,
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

/** Sessions are filed by the local day on which they began. */
function filesAround(instant: number, { home, environment, files }: User): string[] {
  return [0, -DAY, DAY].flatMap((shift) => {
    const day = new Date(instant + shift).toJSON()?.slice(0, 10).split("-") ?? [];
    const folder = join(ownFolder(home, environment), "sessions", ...day);
    return files.names(folder).map((name) => join(folder, name));
  });
}

/** A session's id starts with the instant at which it began. */
function startOf(id: string): number {
  return parseInt(id.replace("-", "").slice(0, 12), 16);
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
  readOnlyCheck: (project, userArgs, user) => ({
    // A profile can add servers.
    args: [
      ...splitArgs(userArgs, /^(-p|--profile) /).matching,
      "mcp",
      "list",
      "--json",
      ...NO_ADD_ONS,
    ],
    read: ({ stdout }) => withRules(withoutServers(stdout), user, project),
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
  projectFiles: [".codex/config.toml", ".codex/rules"],
  accountVariables: [
    "CODEX_HOME",
    "CODEX_SQLITE_HOME",
    "CODEX_OSS_*",
    "CODEX_CA_CERTIFICATE",
    "OPENAI_ORGANIZATION",
    "OPENAI_PROJECT",
  ],
  loginKeys: ({ settings }) => ["CODEX_API_KEY", "CODEX_ACCESS_TOKEN", ...providerKeys(settings)],
  settingsFile: (home, environment) => join(ownFolder(home, environment), "config.toml"),

  invocation: (request) => ({
    args: [
      "exec",
      // Before `resume`, which takes fewer flags.
      ...request.userArgs,
      // These are usage errors after `resume`.
      ...sandboxArgs(request),
      ...trustArgs(request),
      ...repeated("--add-dir", request.readOnly ? [] : [...request.addDirs, request.runDirectory]),
      ...option("-C", request.cwd),
      ...(request.resuming ? ["resume"] : []),
      ...(request.readOnly ? readOnlyFlags(request) : []),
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
  reader: codexReader,
  sessionFile: (user, id) =>
    filesAround(startOf(id), user).find((path) => path.endsWith(`${id}.jsonl`)),
  subAgentFiles: (user, id, effort) =>
    effort === "ultra" ? [startOf(id), Date.now()].flatMap((day) => filesAround(day, user)) : [],
  hasLiveUsage: true,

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
  minimumVersion: CODEX_VERSION,
};
