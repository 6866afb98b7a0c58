/** grok's stream. It prints nothing until the model has answered and the first tool has ended. */
import * as z from "zod/mini";
import { once } from "../../../once.ts";
import { parseJson } from "../../../text/json.ts";
import type { TurnReader } from "../../adapter.ts";
import {
  causeOfStatus,
  type ChildEvent,
  count,
  loose,
  modelEvent,
  RequestUsage,
  sessionEvent,
  text,
  type TurnEnd,
  usageEvent,
} from "../../events.ts";
import {
  Conversation,
  messageField,
  replyIn,
  tokensOf,
  type ToolResult,
  usageField,
} from "../content-blocks.ts";

const eventSchema = once(() =>
  z.object({
    type: z.string(),
    subtype: text,
    session_id: text,
    message: z.optional(z.unknown()),
    result: text,
    is_error: loose(z.boolean()),
    errors: loose(z.array(z.string())),
    stop_reason: text,
    usage: usageField(),
    total_cost_usd: count,
  })
);
type Event = z.infer<ReturnType<typeof eventSchema>>;

const CANCELLED = "grok cancelled the turn: a permission was refused, or its safety check failed";

function readEvent(line: unknown, conversation: Conversation): ChildEvent[] | undefined {
  const event = eventSchema().safeParse(line).data;
  if (!event) return undefined;
  switch (event.type) {
    case "system":
      return sessionEvent(event.session_id);
    case "assistant": {
      const message = messageField().parse(event.message);
      return [...modelEvent(message?.model), ...conversation.said(message)];
    }
    case "user":
      return conversation.results(messageField().parse(event.message)).flatMap(readToolResult);
    case "error":
      return [{ kind: "error", text: String(event.message) }];
    case "result":
      return [
        ...sessionEvent(event.session_id),
        ...usageEvent("run", tokensOf(event.usage), event.total_cost_usd),
        turnEnd(event),
      ];
    default:
      return [];
  }
}

const commandSchema = once(() => z.object({ exit_code: z.number() }));

function readToolResult({ action, output, isError }: ToolResult): ChildEvent[] {
  if (isError && /cancelled the execution for tool `|Tool `\w+` was not executed/.test(output)) {
    return [{ kind: "denied", action }];
  }
  // A command that fails is not marked as an error.
  const exitCode = parseJson(output, commandSchema())?.exit_code;
  return isError || exitCode ? [{ kind: "tool-failed", action, exitCode }] : [];
}

const internalErrorSchema = once(() => z.object({ message: z.string(), http_status: count }));

/** An HTTP error comes as a JSON object of many lines, of which one is a sentence. */
function turnEnd(event: Event): TurnEnd {
  const failure = failureOf(event);
  const error = parseJson(failure?.replace(/^Internal error: /, "") ?? "", internalErrorSchema());
  const cause = causeOfStatus(error?.http_status);
  return { kind: "end", answer: event.result, failure: error?.message ?? failure, cause };
}

/** grok exits 0 for every stop reason but the turn limit. */
function failureOf({ is_error, errors = [], stop_reason, subtype }: Event): string | undefined {
  const reason = stop_reason?.toLowerCase().replaceAll("_", "");
  const said = errors.filter((error) => error.toLowerCase() !== "cancelled").join("\n");
  if (is_error && said) return said;
  if (reason === "cancelled") return CANCELLED;
  if (is_error) return subtype ?? "failed";
  const finished = reason === undefined || ["endturn", "stopsequence", "stop"].includes(reason);
  return finished ? undefined : `the turn stopped early (${stop_reason})`;
}

export function grokReader(): TurnReader {
  const conversation = new Conversation();
  const requests = new RequestUsage();
  return {
    event(line) {
      const [events, reply] = [readEvent(line, conversation), replyIn(line)];
      return events && reply ? [...events, ...requests.add(reply.id, reply.tokens)] : events;
    },
    // Left alone, grok goes on to wait for a browser sign-in.
    stderr: (line) =>
      /Session "[^"]*" not found locally|Session does not exist/.test(line)
        ? [{ kind: "no-session" }]
        : [],
    sessionRecord: () => [{ kind: "session-saved" }],
  };
}
