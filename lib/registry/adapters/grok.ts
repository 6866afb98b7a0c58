import * as z from "zod/mini";
import { once } from "../../once.ts";
import { parseJson } from "../../text/json.ts";
import { type Adapter, option, type ReadOnlySetup, unpriced } from "../adapter.ts";
import {
  causeOfStatus,
  type ChildEvent,
  count,
  flag,
  loose,
  modelEvent,
  sessionEvent,
  text,
  type TurnEnd,
  usageEvent,
} from "../events.ts";
import { TO_MAX } from "../model-table.ts";
import { amount, isoTime, refusedQuota } from "../quota.ts";
import { ACP_GREETING, ACP_NEEDS_LOGIN, rpcQuestion } from "../rpc.ts";
import {
  Conversation,
  messageField,
  tokensOf,
  type ToolResult,
  usageField,
} from "./content-blocks.ts";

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

/** `--tools` leaves the two MCP tools on, and fails open on an unknown name: hence the rest. */
const readOnly = (web: boolean): string[] => [
  ...["--tools", `read_file,grep,list_dir${web ? ",web_search,web_fetch" : ""}`],
  ...["--disallowed-tools", "use_tool,search_tool"],
  ...["Edit", "Write", "Bash"].flatMap((tool) => ["--deny", tool]),
];

/** grok also runs the hooks and MCP servers that were set up for other agents. */
const NO_BORROWED_ADD_ONS = Object.fromEntries(
  ["CLAUDE", "CODEX", "CURSOR"]
    .flatMap((agent) => [`GROK_${agent}_HOOKS_ENABLED`, `GROK_${agent}_MCPS_ENABLED`])
    .map((name) => [name, "false"]),
);

const addOns = once(() => z.array(z.object({ disabled: flag })));
const inspectionSchema = once(() => z.object({ hooks: addOns(), mcpServers: addOns() }));

/** grok has no flag that turns off its own hooks and MCP servers. */
function readInspection(stdout: string): ReadOnlySetup {
  const found = parseJson(stdout, inspectionSchema());
  if (!found) return { args: [], gap: "hooks and MCP servers, which grok inspect failed to list" };
  const active = Object.entries({ hooks: found.hooks, "MCP servers": found.mcpServers })
    .filter(([, all]) => all.some(({ disabled }) => !disabled));
  return { args: [], gap: active.map(([kind]) => kind).join(" and ") || undefined };
}

/** The prompt `/usage` would call the model. */
const billingQuestion = rpcQuestion(
  [{ id: 1, ...ACP_GREETING }],
  { method: "_x.ai/billing", params: {} },
  () =>
    z.object({
      subscription_tier: text,
      config: z.object({
        creditUsagePercent: amount,
        currentPeriod: loose(z.object({ type: text, end: isoTime })),
      }),
    }),
  ({ result, error }) => {
    if (!result) return refusedQuota(error, ACP_NEEDS_LOGIN);
    const { creditUsagePercent: usedPercent, currentPeriod: period } = result.config;
    const name = period?.type?.toLowerCase().replace(/.*_/, "").replace("weekly", "7d");
    return {
      plan: result.subscription_tier,
      windows: [{ name, usedPercent, resetsAt: period?.end }],
    };
  },
);

export const grok: Adapter = {
  name: "grok",
  binary: "grok",
  aliases: ["grokbuild"],
  ownModels: /^grok-/i,
  efforts: ["none", "minimal", ...TO_MAX],
  sessionKey: "session_id",
  preassignsSession: true,
  // It is not confined to the project.
  takesFolders: true,
  takesWeb: true,
  readOnlyMode: "holds",
  readOnlyKeeps: /^(-m|--(model|oauth|max-turns|deny|disable-web-search|sandbox)) /,
  readOnlyCheck: () => ({
    args: ["inspect", "--json"],
    environment: NO_BORROWED_ADD_ONS,
    read: ({ stdout }) => readInspection(stdout),
  }),
  skipsInstructions: true,
  droppedVariables: ["GROK_AGENT", "GROK_SESSION_ID"],
  accountVariables: ["GROK_*"],
  // `--no-subagents` has no effect on a headless run, and a workflow starts agents too.
  environment: { GROK_SUBAGENTS: "0", GROK_WORKFLOWS: "0" },

  invocation: (request) => ({
    args: [
      ...["--permission-mode", "auto"],
      ...(request.readOnly ? readOnly(request.web) : []),
      ...option("-m", request.model),
      ...option("--cwd", request.cwd),
      ...option("--prompt-file", request.promptFile),
      // Without it, a long prompt is cut.
      "--verbatim",
      // It would wait ten minutes for a dev server, and never reads a late command's result.
      "--no-wait-for-background",
      ...["--output-format", "streaming-messages-json"],
      ...option("--effort", request.effort),
      ...option(request.resuming ? "--resume" : "--session-id", request.sessionId),
      ...request.userArgs,
    ],
    environment: {
      ...(request.readOnly && NO_BORROWED_ADD_ONS),
      ...(request.web && { GROK_WEB_FETCH: "1" }),
    },
  }),
  interactiveArgs: (id) => ["--resume", id],
  reader() {
    const conversation = new Conversation();
    return {
      event: (line) => readEvent(line, conversation),
      // Left alone, grok goes on to wait for a browser sign-in.
      stderr: (line) =>
        /Session "[^"]*" not found locally|Session does not exist/.test(line)
          ? [{ kind: "no-session" }]
          : [],
    };
  },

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
  quota: {
    args: ["agent", "--no-leader", "stdio"],
    environment: NO_BORROWED_ADD_ONS,
    ...billingQuestion,
  },
  updateArgs: ["update"],
};
