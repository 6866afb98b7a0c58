/** codex's stream, and its session file, which alone has each request's tokens. */
import * as z from "zod/mini";
import { once } from "../../../once.ts";
import type { TurnReader } from "../../adapter.ts";
import {
  type ChildEvent,
  count,
  loose,
  modelEvent,
  RequestUsage,
  sessionEvent,
  text,
  type Tokens,
  tooOld,
  usageEvent,
} from "../../events.ts";

export const CODEX_VERSION = "0.147.0";

const usageSchema = once(() =>
  z.object({ input_tokens: count, cached_input_tokens: count, output_tokens: count })
);
const requestSchema = once(() =>
  z.object({
    type: z.literal("token_usage_record"),
    payload: z.object({ response_id: text, root_turn_id: text, usage: usageSchema() }),
  })
);
const eventSchema = once(() =>
  z.object({
    type: z.string(),
    thread_id: text,
    message: text,
    error: loose(z.object({ message: text })),
    usage: loose(usageSchema()),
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
    case "turn.completed":
      return [...usageEvent("session", tokensOf(event.usage)), { kind: "end" }];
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

function readStderr(line: string): ChildEvent[] {
  if (/no rollout found for thread id/.test(line)) return [{ kind: "no-session" }];
  const isUsage = /^error: unexpected argument '--|^error: unknown feature flag/i.test(line);
  return isUsage ? [tooOld(line, "codex", CODEX_VERSION)] : [];
}

function tokensOf(usage: z.infer<ReturnType<typeof usageSchema>> | undefined): Tokens {
  const { input_tokens = 0, cached_input_tokens = 0, output_tokens = 0 } = usage ?? {};
  return { input: input_tokens, cached: cached_input_tokens, output: output_tokens };
}

export function codexReader(): TurnReader {
  const requests = new RequestUsage();
  const turnIds = new Set<string | undefined>();
  return {
    event: readEvent,
    stderr: readStderr,
    sessionRecord(record) {
      const request = requestSchema().safeParse(record).data?.payload;
      if (!request) return [];
      turnIds.add(request.root_turn_id);
      return requests.add(request.response_id, tokensOf(request.usage));
    },
    // The session's totals leave sub-agents out. Their files also hold what earlier turns used.
    subAgentRecord(record) {
      const request = requestSchema().safeParse(record).data?.payload;
      const isNow = request && turnIds.has(request.root_turn_id);
      return isNow ? requests.add(request.response_id, tokensOf(request.usage)) : [];
    },
  };
}
