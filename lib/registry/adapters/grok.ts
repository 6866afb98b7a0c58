import * as z from "zod/mini";
import { once } from "../../once.ts";
import { type Adapter, option, unpriced } from "../adapter.ts";
import { type ChildEvent, count, loose, sessionEvent, text, usageEvent } from "../events.ts";
import { TO_MAX } from "../model-table.ts";
import { messageEvents, messageField, tokensOf, usageField } from "./content-blocks.ts";

const eventSchema = once(() =>
  z.object({
    type: z.string(),
    subtype: text(),
    session_id: text(),
    message: z.optional(z.unknown()),
    result: text(),
    is_error: loose(z.boolean()),
    errors: loose(z.array(z.string())),
    stop_reason: text(),
    usage: usageField(),
    total_cost_usd: count(),
  })
);
type Event = z.infer<ReturnType<typeof eventSchema>>;

const messageSchema = once(messageField);
const toolResultsSchema = once(() =>
  loose(z.object({ content: z.array(z.object({ content: text(), is_error: loose(z.boolean()) })) }))
);

const CANCELLED = "grok cancelled the turn: a permission was refused, or its safety check failed";

function readEvent(line: unknown): ChildEvent[] | undefined {
  const event = eventSchema().safeParse(line).data;
  if (!event) return undefined;
  switch (event.type) {
    case "system":
      return sessionEvent(event.session_id);
    case "assistant":
      return messageEvents(messageSchema().parse(event.message));
    case "user":
      return refusals(event);
    case "error":
      return [{ kind: "error", text: String(event.message) }];
    case "result":
      return [
        ...sessionEvent(event.session_id),
        ...usageEvent("run", tokensOf(event.usage), event.total_cost_usd),
        { kind: "end", answer: event.result, failure: failureOf(event) },
      ];
    default:
      return [];
  }
}

function refusals(event: Event): ChildEvent[] {
  return (toolResultsSchema().parse(event.message)?.content ?? []).flatMap((result) => {
    const refusal = /cancelled the execution for tool `(\w+)`|Tool `(\w+)` was not executed/
      .exec(result.is_error ? result.content ?? "" : "");
    return refusal ? { kind: "denied", action: refusal[1] ?? refusal[2] ?? "" } : [];
  });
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

/** `--tools` leaves the two MCP tools on, and fails open on an unknown name: hence the rest. */
const READ_ONLY = [
  ...["--tools", "read_file,grep,list_dir"],
  ...["--disallowed-tools", "use_tool,search_tool"],
  ...["Edit", "Write", "Bash"].flatMap((tool) => ["--deny", tool]),
];

export const grok: Adapter = {
  name: "grok",
  binary: "grok",
  aliases: ["grokbuild"],
  ownModels: /^grok-/i,
  efforts: ["none", "minimal", ...TO_MAX],
  sessionKey: "session_id",
  preassignsSession: true,
  readOnlyMode: "holds",
  droppedVariables: ["GROK_AGENT", "GROK_SESSION_ID"],
  // `--no-subagents` has no effect on a headless run.
  environment: { GROK_SUBAGENTS: "0" },

  invocation: (request) => ({
    args: [
      ...["--permission-mode", "auto"],
      ...(request.readOnly ? READ_ONLY : []),
      ...option("-m", request.model),
      ...option("--cwd", request.cwd),
      ...option("--prompt-file", request.promptFile),
      // Without it, a long prompt is cut.
      "--verbatim",
      ...["--output-format", "streaming-messages-json"],
      ...option("--effort", request.effort),
      ...option(request.resuming ? "--resume" : "--session-id", request.sessionId),
    ],
  }),
  readEvent,
  // Left alone, grok goes on to wait for a browser sign-in.
  readStderr: (line) =>
    /Session "[^"]*" not found locally|Session does not exist/.test(line)
      ? [{ kind: "no-history", sessionExists: false }]
      : [],

  loginCommand: "grok login",
  keyVariables: ["XAI_API_KEY"],
  loginCheck: {
    args: ["models"],
    read({ stdout, stderr }) {
      if (/not (authenticated|logged in|signed in)/i.test(stdout + stderr)) return false;
      return /You are (logged in|using|authenticated)|using its own API key/.test(stdout) ||
        undefined;
    },
  },
  catalogue: {
    args: ["models"],
    read: ({ stdout }) =>
      Array.from(stdout.matchAll(/^ +[*-] (\S+)/gm), ([, id = ""]) => unpriced("grok", id)),
  },
  updateArgs: ["update"],
};
