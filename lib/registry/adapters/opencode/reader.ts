/** opencode's stream has no final event. Only its log shows the model, and a failed request. */
import * as z from "zod/mini";
import { once } from "../../../once.ts";
import { printable } from "../../../text/display.ts";
import { MINUTE } from "../../../text/duration.ts";
import { parseJson } from "../../../text/json.ts";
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
  sessionEvent,
  text,
  toolDetail,
  tooOld,
  usageEvent,
} from "../../events.ts";

export const OPENCODE_VERSION = "1.19.5";

/** Longer than its own pauses between tries, and than the wait that a limit per minute asks for. */
const PATIENCE_MS = 2 * MINUTE;
/** A limit that says how long it lasts. Nothing more is learnt by waiting for opencode to give up. */
const LONG_LIMIT = /\b(limit|quota|usage)\b.*\breset.*\d/i;

const partSchema = once(() =>
  z.object({
    text,
    /** opencode's own words to the model. */
    synthetic: flag,
    metadata: loose(z.object({ compaction_continue: flag })),
    tool: text,
    state: loose(z.object({
      status: text,
      input: z.optional(z.unknown()),
      error: text,
      metadata: loose(z.object({ exit: loose(z.number()) })),
    })),
    reason: text,
    cost: count,
    tokens: loose(z.object({
      input: count,
      output: count,
      reasoning: count,
      cache: loose(z.object({ read: count, write: count })),
    })),
  })
);
type Part = z.infer<ReturnType<typeof partSchema>>;

const errorSchema = once(() =>
  z.object({
    name: text,
    data: loose(z.object({ message: text, statusCode: loose(z.number()), responseBody: text })),
  })
);
const eventSchema = once(() =>
  z.object({
    type: z.string(),
    sessionID: text,
    part: loose(partSchema()),
    error: loose(errorSchema()),
  })
);

const LOG_LINE = /^timestamp=\S+ level=(\w+) /;
const REQUEST =
  /^\S+ level=\w+ \S+ message=(stream|"stream error") providerID=(\S+) modelID=(\S+) session\.id=(\S+) small=false /;

export class OpencodeReader implements TurnReader {
  #tokens = NO_TOKENS;
  #costUsd = 0;
  #stepHasCalls = false;
  #isSummarising = false;
  #state: "working" | "answered" | "failed" = "working";
  #loggedError: string | undefined;

  event(line: unknown): ChildEvent[] | undefined {
    const event = eventSchema().safeParse(line).data;
    if (!event) return undefined;
    const { type, sessionID, part, error } = event;
    const events = type === "error" ? this.#failure(error) : part ? this.#part(type, part) : [];
    return [...sessionEvent(sessionID), ...events];
  }

  stderr(line: string): ChildEvent[] {
    const request = REQUEST.exec(line);
    if (request) return this.#request(request, line);
    if (LOG_LINE.test(line)) {
      if (line.includes(" level=ERROR ")) this.#loggedError = errorIn(line) ?? this.#loggedError;
      return [];
    }
    const said = printable(line).trim();
    if (/^Error: Session not found$/.test(said)) return [{ kind: "no-session" }];
    // That agent would write, and start sub-agents.
    if (/^! +agent .* Falling back to default agent$/.test(said)) {
      return [{
        kind: "fatal",
        text: `opencode did not take our permissions: ${said}`,
        halts: true,
      }];
    }
    const isUsage = said === "opencode run [message..]";
    return isUsage ? [tooOld("opencode refused its arguments", "opencode", OPENCODE_VERSION)] : [];
  }

  isChatter(line: string): boolean {
    const level = LOG_LINE.exec(line)?.[1];
    return level ? level !== "ERROR" : line.includes("permission requested: ");
  }

  #request([, message, provider, model, session]: string[], line: string): ChildEvent[] {
    if (this.#state === "failed") return [];
    if (message === "stream") {
      return [...sessionEvent(session), ...modelEvent(`${provider}/${model}`), { kind: "retry" }];
    }
    // It now sleeps, without a word, for as long as the provider has asked.
    const text = errorIn(line) ?? "a request to the model failed";
    const patienceMs = LONG_LIMIT.test(text) ? undefined : PATIENCE_MS;
    return [...this.#reopen(), { kind: "error", text, stuck: true, patienceMs }];
  }

  #reopen(): ChildEvent[] {
    if (this.#state === "working") return [];
    this.#state = "working";
    return [{ kind: "reopened" }];
  }

  #part(type: string, part: Part): ChildEvent[] {
    switch (type) {
      case "step_start":
        this.#stepHasCalls = false;
        return this.#reopen();
      case "text":
        if (part.metadata?.compaction_continue) return [{ kind: "summarised" }, ...this.#reopen()];
        return part.synthetic || this.#isSummarising
          ? []
          : [{ kind: "message", text: part.text ?? "" }];
      case "tool_use":
        this.#stepHasCalls = true;
        return toolCall(part);
      case "step_finish":
        if (!this.#isSummarising) return [...this.#usage(part), ...this.#ending(part)];
        this.#isSummarising = false;
        return this.#usage(part);
      default:
        return [];
    }
  }

  /** Its counts do not overlap. */
  #usage({ tokens, cost }: Part): ChildEvent[] {
    const { input = 0, output = 0, reasoning = 0, cache } = tokens ?? {};
    const { read = 0, write = 0 } = cache ?? {};
    const step = { input: input + read + write, cached: read, output: output + reasoning };
    this.#tokens = addTokens(this.#tokens, step);
    const totals = usageEvent("run", this.#tokens, this.#costUsd += cost);
    return totals.length > 0 ? [...totals, { kind: "live-usage", tokens: this.#tokens }] : [];
  }

  #ending({ reason = "unknown" }: Part): ChildEvent[] {
    if (this.#stepHasCalls || ["tool-calls", "unknown"].includes(reason)) return [];
    if (this.#state === "failed") return [];
    this.#state = "answered";
    const failure = reason === "stop" ? undefined : `the turn stopped early (${reason})`;
    // The summary of a long session ends in the same way, and the work then goes on.
    return [{ kind: "end", failure, patienceMs: PATIENCE_MS }];
  }

  #failure(error: z.infer<ReturnType<typeof errorSchema>> | undefined): ChildEvent[] {
    const { message = error?.name ?? "failed", statusCode, responseBody } = error?.data ?? {};
    const isVague = message.startsWith("Unexpected server error");
    if (isVague && this.#state === "failed") return [];
    this.#state = "failed";
    this.#isSummarising = error?.name === "ContextOverflowError";
    // The body has a limit's reset time.
    const failure = [
      isVague ? this.#loggedError ?? message : `${statusCode ?? ""} ${message}`.trim(),
      statusCode === 429 && responseBody?.slice(0, 1000),
    ].filter(Boolean).join("\n");
    const cause = error?.name === "ProviderAuthError" ? "auth" : causeOfStatus(statusCode);
    // After an overlong request it summarises the session and goes on.
    return [{ kind: "end", failure, cause, patienceMs: PATIENCE_MS }];
  }
}

function errorIn(line: string): string | undefined {
  const value = / error(?:\.error)?=("(?:[^"\\]|\\.)*")/.exec(line)?.[1];
  return parseJson(value ?? "", z.string())?.replace(/^AI_\w+: /, "");
}

const unavailableSchema = once(() => z.object({ tool: z.string(), error: z.string() }));

/** A call is announced only when it is over. */
function toolCall({ tool = "tool", state }: Part): ChildEvent[] {
  const invalid = tool === "invalid" ? unavailableSchema().safeParse(state?.input).data : undefined;
  const [name, detail] = invalid ? [invalid.tool, ""] : [tool, toolDetail(state?.input)];
  const call: ChildEvent = { kind: "tool", name, detail };
  const action = `${name} ${detail}`.trim();
  const error = invalid?.error ?? state?.error ?? "";
  if (
    /^(The user (rejected permission|has specified a rule)|Model tried to call unavailable)/.test(
      error,
    )
  ) {
    return [call, { kind: "denied", action }];
  }
  const exitCode = state?.metadata?.exit || undefined;
  const hasFailed = invalid || state?.status === "error" || exitCode;
  return hasFailed ? [call, { kind: "tool-failed", action, exitCode }] : [call];
}
