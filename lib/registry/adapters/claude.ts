import * as z from "zod/mini";
import { once } from "../../once.ts";
import { parseJson } from "../../text/json.ts";
import { type Adapter, option } from "../adapter.ts";
import {
  type ChildEvent,
  count,
  loose,
  sessionEvent,
  text,
  toolDetail,
  usageEvent,
} from "../events.ts";
import { TO_MAX } from "../model-table.ts";
import type { Model } from "../model.ts";
import { messageEvents, messageField, tokensOf, usageField } from "./content-blocks.ts";

const WORKER_NOTE = "You are a worker for another agent. Do the task yourself and start no agent.";

const eventSchema = once(() =>
  z.object({
    type: z.string(),
    subtype: text(),
    session_id: text(),
    message: messageField(),
    error: text(),
    rate_limit_info: loose(z.object({ status: text(), resetsAt: loose(z.number()) })),
  })
);

const resultSchema = once(() =>
  z.object({
    subtype: text(),
    result: text(),
    is_error: loose(z.boolean()),
    errors: loose(z.array(z.string())),
    terminal_reason: text(),
    api_error: text(),
    startup_failure_reason: text(),
    permission_denials: loose(
      z.array(z.object({ tool_name: text(), tool_input: z.optional(z.unknown()) })),
    ),
    usage: usageField(),
    total_cost_usd: count(),
    modelUsage: loose(z.record(z.string(), z.object({ outputTokens: count() }))),
    model_usage_since_last_result: loose(z.record(z.string(), z.object({ costUSD: count() }))),
  })
);
type Result = z.infer<ReturnType<typeof resultSchema>>;

function readEvent(line: unknown): ChildEvent[] | undefined {
  const event = eventSchema().safeParse(line).data;
  if (!event) return undefined;
  if (event.type === "result") return readResult(resultSchema().parse(line), event.session_id);
  if (event.subtype === "init") return sessionEvent(event.session_id);
  if (event.subtype === "api_retry") return [{ kind: "notice", text: `retry: ${event.error}` }];
  if (event.type === "rate_limit_event") {
    const { status, resetsAt } = event.rate_limit_info ?? {};
    return status === "rejected" && resetsAt ? [{ kind: "reset", at: resetsAt * 1000 }] : [];
  }
  if (event.type !== "assistant") return [];
  // An API failure arrives dressed as an assistant message.
  return messageEvents(event.message).map((each) =>
    event.error && each.kind === "message" ? { ...each, kind: "error" } : each
  );
}

function readResult(result: Result, sessionId: string | undefined): ChildEvent[] {
  const errors = result.errors?.join("\n");
  if (result.startup_failure_reason === "resume_target_not_found") {
    return [{ kind: "end", failure: errors }, { kind: "no-history", sessionExists: false }];
  }
  const denials = (result.permission_denials ?? []).map((denial): ChildEvent => (
    { kind: "denied", action: `${denial.tool_name} ${toolDetail(denial.tool_input)}` }
  ));
  const usage = usageEvent("run", tokensOf(result.usage), costOfRun(result));
  return [...sessionEvent(sessionId), ...denials, ...usage, turnEnd(result, errors)];
}

/** `subtype` says "success" for API failures too, so only `is_error` counts. */
function turnEnd(result: Result, errors: string | undefined): ChildEvent {
  if (!result.is_error) return { kind: "end", answer: result.result };
  if (result.terminal_reason?.startsWith("aborted")) {
    return { kind: "end", failure: `the turn was interrupted (${result.terminal_reason})` };
  }
  const isLimit = result.api_error === "usage_limit_reached";
  // Beside `errors`, `result` is the model's answer; alone, it is the error's text.
  if (errors) return { kind: "end", answer: result.result, failure: errors, isLimit };
  return { kind: "end", failure: result.result || result.subtype || "failed", isLimit };
}

/** `total_cost_usd` covers the whole session, so it serves only if this run is all of it. */
function costOfRun(result: Result): number {
  const sinceLast = result.model_usage_since_last_result;
  if (sinceLast) return Object.values(sinceLast).reduce((sum, { costUSD }) => sum + costUSD, 0);
  const sessionOutput = Object.values(result.modelUsage ?? {})
    .reduce((sum, { outputTokens }) => sum + outputTokens, 0);
  return sessionOutput > tokensOf(result.usage).output ? 0 : result.total_cost_usd;
}

function readCatalogue(stdout: string): Model[] {
  const entry = z.object({
    resolvedModel: text(),
    description: text(),
    supportedEffortLevels: loose(z.array(z.string())),
  });
  const reply = z.object({
    response: z.object({ response: z.object({ models: z.array(entry) }) }),
  });
  return stdout.split("\n")
    .flatMap((line) => parseJson(line, reply)?.response.response.models ?? [])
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

const STREAM = ["--output-format", "stream-json", "--verbose"];

export const claude: Adapter = {
  name: "claude",
  binary: "claude",
  aliases: ["claudecode"],
  ownModels: /^claude-/i,
  efforts: TO_MAX,
  sessionKey: "session_id",
  preassignsSession: true,
  readOnlyMode: "holds",
  droppedVariables: [
    "AI_AGENT",
    "CLAUDECODE",
    "CLAUDE_CODE_CHILD_NOTES_DIR",
    "CLAUDE_CODE_CHILD_SESSION",
    "CLAUDE_CODE_EFFORT_LEVEL",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_EXECPATH",
    "CLAUDE_CODE_MESSAGING_SOCKET",
    "CLAUDE_CODE_MESSAGING_TOKEN",
    "CLAUDE_CODE_PERSONS_COREDUMP_FILTER",
    "CLAUDE_CODE_SESSION_ATTENDED",
    "CLAUDE_CODE_SESSION_ID",
    "CLAUDE_CODE_STARTER_READS_FOLDER_SETTINGS",
    "CLAUDE_CODE_TOOL_USE_ID",
    "CLAUDE_EFFORT",
    "CLAUDE_PID",
  ],
  environment: { CLAUDE_CODE_MAX_SUBAGENT_SPAWN_DEPTH: "1" },

  invocation: (request) => ({
    args: [
      "-p",
      // Plan mode passes shell writes to a check, and `--tools` leaves MCP tools on.
      ...(request.readOnly
        ? ["--permission-mode", "dontAsk", "--tools", "Read,Glob,Grep", "--strict-mcp-config"]
        : ["--permission-mode", "auto", "--tools", "Bash,Read,Edit,Write,Glob,Grep"]),
      ...STREAM,
      ...option("--model", request.model),
      ...option("--add-dir", request.runDirectory),
      ...option("--append-system-prompt", WORKER_NOTE),
      ...option("--effort", request.effort),
      ...option(request.resuming ? "--resume" : "--session-id", request.sessionId),
    ],
    input: request.prompt,
  }),
  readEvent,

  loginCommand: "claude auth login",
  keyVariables: ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"],
  loginCheck: {
    args: ["auth", "status"],
    read: ({ code, stdout }) =>
      parseJson(stdout, z.object({ loggedIn: z.boolean() }))?.loggedIn ??
        (code === null ? undefined : code === 0),
  },
  catalogue: {
    args: ["-p", "--input-format", "stream-json", ...STREAM],
    input: '{"type":"control_request","request_id":"1","request":{"subtype":"initialize"}}\n',
    read: ({ stdout }) => readCatalogue(stdout),
  },
  updateArgs: ["update"],
};
