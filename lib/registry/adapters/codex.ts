import { join } from "node:path";
import * as z from "zod/mini";
import { once } from "../../once.ts";
import { parseJson } from "../../text/json.ts";
import { type Adapter, option, unpriced } from "../adapter.ts";
import { type ChildEvent, count, loose, sessionEvent, text, usageEvent } from "../events.ts";
import { TO_ULTRA } from "../model-table.ts";
import type { Model } from "../model.ts";

const eventSchema = once(() =>
  z.object({
    type: z.string(),
    thread_id: text(),
    message: text(),
    error: loose(z.object({ message: text() })),
    usage: loose(
      z.object({ input_tokens: count(), cached_input_tokens: count(), output_tokens: count() }),
    ),
    item: loose(z.object({
      id: text(),
      type: z.string(),
      status: text(),
      text: text(),
      message: text(),
      command: text(),
      query: text(),
      tool: text(),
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
  if (item.type === "error") return [{ kind: "notice", text: item.message ?? "" }];
  const name = TOOL_NAMES.get(item.type);
  if (!name) return [];
  const detail = item.command ?? item.changes?.map(({ path }) => path).join(", ") ?? item.query ??
    item.tool ?? "";
  const refused = item.status === "declined" || (name === "edit" && item.status === "failed");
  if (refused) return [{ kind: "denied", action: `${name} ${detail}` }];
  return [{ kind: "tool", name, detail, id: item.id }];
}

function readCatalogue(stdout: string): Model[] {
  const entry = z.object({
    slug: z.string(),
    visibility: text(),
    supported_reasoning_levels: loose(z.array(z.object({ effort: z.string() }))),
  });
  return (parseJson(stdout, z.object({ models: z.array(entry) }))?.models ?? [])
    .filter(({ visibility }) => visibility !== "hide")
    .map(({ slug, supported_reasoning_levels: levels = [] }) =>
      unpriced("codex", slug, levels.map(({ effort }) => effort))
    );
}

/** `codex login status` ignores a custom provider, which needs no login, only its own key. */
function hasWorkingProvider(settings: string, environment: Record<string, unknown>): boolean {
  const [top = "", ...tables] = settings.split(/^\s*\[/m);
  const provider = /^\s*model_provider\s*=\s*["']([^"']+)/m.exec(top)?.[1];
  const table = tables.find((each) =>
    each.replace(/["']/g, "").startsWith(`model_providers.${provider}]`)
  );
  if (table === undefined || /^\s*requires_openai_auth\s*=\s*true/m.test(table)) return false;
  const keyVariable = /^\s*env_key\s*=\s*["']([^"']+)/m.exec(table)?.[1];
  return keyVariable === undefined || Boolean(environment[keyVariable]);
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
  readOnlyMode: "holds",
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

  invocation: (request) => ({
    args: [
      "exec",
      // These are usage errors after `resume`.
      ...(request.readOnly
        ? ["-s", "read-only", "-c", 'approval_policy="never"']
        : ["--approve-for-me", "--add-dir", request.runDirectory]),
      ...option("-C", request.cwd),
      ...(request.resuming ? ["resume"] : []),
      ...option("-m", request.model),
      ...option("-c", request.effort && `model_reasoning_effort=${request.effort}`),
      // The point of ultra is that codex delegates to its own sub-agents.
      ...option("-c", request.effort === "ultra" ? null : "agents.enabled=false"),
      // `-i` takes every word up to the next flag, so one must follow it.
      ...request.images.flatMap((image) => ["-i", image]),
      "--skip-git-repo-check",
      "--json",
      ...(request.sessionId === null ? [] : [request.sessionId]),
      "-",
    ],
    input: request.prompt,
  }),
  readEvent,
  readStderr: (line) =>
    /no rollout found for thread id/.test(line)
      ? [{ kind: "no-history", sessionExists: false }]
      : [],

  loginCommand: "codex login",
  // OPENAI_API_KEY alone is never sent.
  keyVariables: ["CODEX_API_KEY"],
  providerSettings: {
    path: ({ CODEX_HOME, HOME, USERPROFILE }) =>
      join(CODEX_HOME ?? join(USERPROFILE ?? HOME ?? "", ".codex"), "config.toml"),
    isLogin: hasWorkingProvider,
  },
  loginCheck: {
    args: ["login", "status"],
    read: ({ code }) => code === null ? undefined : code === 0,
  },
  catalogue: {
    args: ["debug", "models", "--bundled"],
    read: ({ stdout }) => readCatalogue(stdout),
  },
  updateArgs: ["update"],
};
