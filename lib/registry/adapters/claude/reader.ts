/** claude's stream. One launch can send several results: it goes on when a command finishes. */
import * as z from "zod/mini";
import { once } from "../../../once.ts";
import { someOf } from "../../../text/display.ts";
import type { TurnReader } from "../../adapter.ts";
import {
  addTokens,
  causeOfStatus,
  type ChildEvent,
  count,
  flag,
  loose,
  modelEvent,
  NO_TOKENS,
  RequestUsage,
  sessionEvent,
  type StatedCause,
  text,
  toolDetail,
  type TurnEnd,
  usageEvent,
} from "../../events.ts";
import { BackgroundCommands } from "../../services.ts";
import {
  Conversation,
  messageField,
  replyIn,
  textOf,
  tokensOf,
  usageField,
} from "../content-blocks.ts";

const eventSchema = once(() =>
  z.object({
    type: z.string(),
    subtype: text,
    session_id: text,
    model: text,
    permissionMode: text,
    message: messageField(),
    error: text,
    tool_name: text,
    tool_use_id: text,
    task_id: text,
    status: text,
    summary: text,
    tasks: loose(z.array(z.object({ task_id: text, description: text }))),
    rate_limit_info: loose(z.object({ status: text, resetsAt: count, rateLimitType: text })),
  })
);
type Event = z.infer<ReturnType<typeof eventSchema>>;

const resultSchema = once(() =>
  z.object({
    subtype: text,
    session_id: text,
    result: text,
    is_error: flag,
    num_turns: loose(z.number()),
    errors: loose(z.array(z.string())),
    stop_reason: text,
    terminal_reason: text,
    api_error: text,
    api_error_status: count,
    startup_failure_reason: text,
    permission_denials: loose(
      z.array(
        z.object({ tool_name: text, tool_use_id: text, tool_input: z.optional(z.unknown()) }),
      ),
    ),
    usage: usageField(),
    total_cost_usd: count,
    modelUsage: loose(z.record(z.string(), z.object({ outputTokens: count }))),
    model_usage_since_last_result: loose(z.record(z.string(), z.object({ costUSD: count }))),
  })
);
type Result = z.infer<ReturnType<typeof resultSchema>>;

const CAUSES = new Map<string | undefined, StatedCause>([
  ["usage_limit_reached", "limit"],
  ["billing_error", "billing"],
  ["authentication_failed", "auth"],
  ["no_credential", "auth"],
  ["model_not_found", "other"],
]);

const AUTO_MODE_OFF = "claude's auto mode is off for this account, model or settings, so the " +
  "child ran with acceptEdits: it could edit files, but run only the commands that your " +
  "settings allow";

export class ClaudeReader implements TurnReader {
  readonly #conversation = new Conversation();
  readonly #deniedCalls = new Set<string | undefined>();
  readonly #background = new BackgroundCommands();
  readonly #requests = new RequestUsage();
  /** The latest result, while claude has not gone on from it. */
  #end: TurnEnd | undefined;
  #isEndHeld = false;
  #wasCutOff = false;
  #errorCode: string | undefined;
  #tokens = NO_TOKENS;
  #costUsd = 0;

  event(line: unknown): ChildEvent[] | undefined {
    const event = eventSchema().safeParse(line).data;
    if (!event) return undefined;
    if (event.type === "result") return this.#result(resultSchema().parse(line));
    if (event.type === "system") return this.#system(event);
    if (event.type === "assistant") return this.#assistant(event);
    if (event.type === "user") return this.#user(event);
    const { status, resetsAt, rateLimitType } = event.rate_limit_info ?? {};
    if (status !== "rejected" || !resetsAt) return [];
    const isWindow = /hour|day/.test(rateLimitType ?? "");
    const of = isWindow ? "window" : rateLimitType === "overage" ? "cap" : undefined;
    return [{ kind: "reset", at: resetsAt * 1000, of }];
  }

  /** On stdout, a reply has an output of one token. */
  sessionRecord(record: unknown): ChildEvent[] {
    const reply = replyIn(record);
    return reply ? this.#requests.add(reply.id, reply.tokens) : [];
  }

  finish(): ChildEvent[] {
    return this.#end && this.#isEndHeld ? this.#ending(this.#end) : [];
  }

  #system(event: Event): ChildEvent[] {
    switch (event.subtype) {
      case "init": {
        const events = [...sessionEvent(event.session_id), ...modelEvent(event.model)];
        if (this.#end) events.push({ kind: "reopened" });
        this.#end = undefined;
        // We never ask for this mode, in which every edit is denied.
        const isRefused = ["default", "manual"].includes(event.permissionMode ?? "");
        return isRefused ? [...events, { kind: "mode-refused", warning: AUTO_MODE_OFF }] : events;
      }
      case "api_retry":
        return [{ kind: "notice", text: `retry: ${event.error}` }];
      case "permission_denied": {
        this.#deniedCalls.add(event.tool_use_id);
        const action = this.#conversation.actionOf(event.tool_use_id) ?? event.tool_name ?? "tool";
        return [{ kind: "denied", action }];
      }
      case "background_tasks_changed":
        this.#background.replace(event.tasks ?? []);
        return [];
      case "task_started": {
        const line = this.#conversation.actionOf(event.tool_use_id);
        if (line) this.#background.addCommandLine(event.task_id, line);
        return [];
      }
      case "task_notification":
        return event.status === "failed" ? [failedCall(event.summary ?? "", event.summary)] : [];
      default:
        return [];
    }
  }

  #assistant({ message, error }: Event): ChildEvent[] {
    this.#errorCode = error;
    // An API failure arrives dressed as an assistant message.
    if (error) return [{ kind: "error", text: textOf(message) || error }];
    const said = this.#conversation.said(message, this.#wasCutOff);
    if (said.length > 0) this.#wasCutOff = false;
    for (const event of said) {
      if (event.kind === "tool") this.#background.hear(event.detail);
      if (event.kind === "message") this.#background.hear(event.text);
    }
    return [...modelEvent(message?.model?.startsWith("<") ? undefined : message?.model), ...said];
  }

  #user({ message }: Event): ChildEvent[] {
    this.#wasCutOff = textOf(message).startsWith("Output token limit hit");
    return this.#conversation.results(message)
      .filter(({ id, isError }) => isError && !this.#deniedCalls.has(id))
      .map(({ action, output }) => failedCall(action, output));
  }

  #result(result: Result): ChildEvent[] {
    if (result.startup_failure_reason === "resume_target_not_found") {
      return [{ kind: "end", failure: result.errors?.join("\n") }, { kind: "no-session" }];
    }
    const denials = (result.permission_denials ?? [])
      .filter(({ tool_use_id: id }) => id === undefined || !this.#deniedCalls.has(id))
      .map(({ tool_name, tool_input }): ChildEvent => (
        { kind: "denied", action: `${tool_name} ${toolDetail(tool_input)}` }
      ));
    const events = [...sessionEvent(result.session_id), ...denials, ...this.#usage(result)];
    const end = this.#end = turnEnd(result, this.#errorCode);
    const awaited = this.#background.awaited(end.answer ?? "");
    // A resume first reports on the commands that the last launch left, in a result with no turn.
    this.#isEndHeld = end.failure === undefined && (awaited.length > 0 || result.num_turns === 0);
    if (!this.#isEndHeld) return [...events, ...this.#ending(end)];
    if (awaited.length === 0) return events;
    return [...events, { kind: "notice", text: `waiting for ${someOf(awaited, 3)}` }];
  }

  #ending(end: TurnEnd): ChildEvent[] {
    const left = someOf(this.#background.all, 3);
    if (!left) return [end];
    return [{ kind: "warning", text: `stopped what the child had left running: ${left}` }, end];
  }

  /** `usage` counts from the last result, and `total_cost_usd` from the start of the session. */
  #usage(result: Result): ChildEvent[] {
    const sum = (numbers: number[]): number => numbers.reduce((a, b) => a + b, 0);
    this.#tokens = addTokens(this.#tokens, tokensOf(result.usage));
    const { model_usage_since_last_result: sinceLast, modelUsage = {} } = result;
    if (sinceLast) this.#costUsd += sum(Object.values(sinceLast).map(({ costUSD }) => costUSD));
    else {
      const sessionOutput = sum(Object.values(modelUsage).map(({ outputTokens }) => outputTokens));
      this.#costUsd = sessionOutput > this.#tokens.output ? 0 : result.total_cost_usd;
    }
    return usageEvent("run", this.#tokens, this.#costUsd);
  }
}

function failedCall(action: string, output = ""): ChildEvent {
  const code = /exit code (\d+)/i.exec(output.split("\n", 1)[0] ?? "")?.[1];
  return { kind: "tool-failed", action, exitCode: code === undefined ? undefined : Number(code) };
}

/** `subtype` says "success" for API failures too, so only `is_error` counts. */
function turnEnd(result: Result, errorCode: string | undefined): TurnEnd {
  const { result: answer, stop_reason: reason = "", terminal_reason } = result;
  if (!result.is_error) {
    const isUnfinished = reason === "tool_use"
      ? !answer?.trim()
      : /max_tokens|refusal/.test(reason);
    const failure = isUnfinished ? `the turn stopped early (${reason})` : undefined;
    return { kind: "end", answer, failure };
  }
  if (terminal_reason?.startsWith("aborted")) {
    return { kind: "end", failure: `the turn was interrupted (${terminal_reason})` };
  }
  const cause = CAUSES.get(result.api_error) ?? CAUSES.get(errorCode) ??
    causeOfStatus(result.api_error_status);
  const errors = result.errors?.join("\n");
  // Beside `errors`, `result` is the model's answer; alone, it is the error's text.
  if (errors) return { kind: "end", answer, failure: errors, cause };
  return { kind: "end", failure: answer || result.subtype || "failed", cause };
}
