/** copilot's stream. It waits for commands in the background, and answers again after each. */
import * as z from "zod/mini";
import { once } from "../../../once.ts";
import { someOf } from "../../../text/display.ts";
import type { TurnReader } from "../../adapter.ts";
import {
  causeOfStatus,
  type ChildEvent,
  flag,
  loose,
  modelEvent,
  OpenCalls,
  RequestUsage,
  sessionEvent,
  type StatedCause,
  text,
  toolDetail,
  tooOld,
  type TurnEnd,
} from "../../events.ts";
import { BackgroundCommands } from "../../services.ts";
import { requestIn, totalsIn } from "./usage.ts";

export const COPILOT_VERSION = "1.0.81";

const number = once(() => loose(z.number()));
const dataSchema = once(() =>
  z.object({
    model: text,
    content: text,
    deltaContent: text,
    toolCallId: text,
    toolName: text,
    arguments: z.optional(z.unknown()),
    success: flag,
    shellExecution: loose(z.object({ exitCode: number() })),
    result: loose(z.object({ content: text })),
    error: loose(z.object({ code: text, message: text })),
    kind: loose(z.object({ type: text, shellId: text, exitCode: number() })),
    reason: text,
    errorType: text,
    errorMessage: text,
    message: text,
    statusCode: number(),
  })
);
type Data = z.infer<ReturnType<typeof dataSchema>>;

const eventSchema = once(() =>
  z.object({
    type: z.string(),
    data: loose(dataSchema()),
    sessionId: text,
    exitCode: number(),
  })
);

const CAUSES = new Map<string | undefined, StatedCause>([
  ["rate_limit", "limit"],
  ["quota", "billing"],
  ["authentication", "auth"],
]);
const STREAMED_LIMIT = 8 * 1024 * 1024;
const IN_BACKGROUND =
  /<command (?:started in background )?with shellId: (\w+)(?:>| is still running)/;
/** Older versions give it only in the text. */
const EXIT_CODE = /with exit code (\d+)>$/;
const SHELL_ENDED = /<(?:command with )?(?:shellId|id): (\w+) (?:completed|stopped)[^<]*$/;

export class CopilotReader implements TurnReader {
  readonly #calls = new OpenCalls();
  readonly #background = new BackgroundCommands();
  readonly #requests = new RequestUsage();
  #answer = "";
  /** The pieces of a message that has not come whole. One that the output limit cuts never does. */
  #streamed = "";
  #wasCut = false;
  #finishReason: string | undefined;
  #failure: Pick<TurnEnd, "failure" | "cause"> | undefined;
  /** The provider's own reply to the last request, which may name a reset time. */
  #refusal: string | undefined;
  #hasEnded = false;

  event(line: unknown): ChildEvent[] | undefined {
    const event = eventSchema().safeParse(line).data;
    if (!event) return undefined;
    if (event.type !== "result") return event.data ? this.#read(event.type, event.data) : [];
    const cut = this.#wasCut ? "the answer was cut short" : undefined;
    const failure = event.exitCode ? `copilot ended with code ${event.exitCode}` : cut;
    return [...sessionEvent(event.sessionId), { kind: "end", failure, ...this.#failure }];
  }

  stderr(line: string): ChildEvent[] {
    if (line.startsWith("Error: No session, task, or name matched")) {
      return [{ kind: "no-session" }];
    }
    const isUsage = /^error: (unknown option|unexpected argument) '--/.test(line);
    return isUsage ? [tooOld(line, "copilot", COPILOT_VERSION)] : [];
  }

  sessionRecord(record: unknown): ChildEvent[] {
    const request = requestIn(record);
    this.#finishReason = request?.finishReason ?? this.#finishReason;
    return request ? this.#requests.add(undefined, request.tokens) : [];
  }

  /** It gives up on a reply that is cut three times, or filtered, and its stream does not say so. */
  finish(): ChildEvent[] {
    const reason = this.#finishReason ?? "";
    if (!["length", "content_filter"].includes(reason)) return [];
    return [{ kind: "fatal", text: `the turn stopped early (${reason})` }];
  }

  log(text: string): ChildEvent[] {
    return totalsIn(text);
  }

  #read(type: string, data: Data): ChildEvent[] {
    switch (type) {
      case "user.message":
        return [{ kind: "session-saved" }];
      case "assistant.message_start":
        this.#streamed = "";
        return [];
      case "assistant.message_delta":
        if (this.#streamed.length < STREAMED_LIMIT) this.#streamed += data.deltaContent ?? "";
        return [];
      case "assistant.message":
        this.#failure = this.#refusal = undefined;
        return [...modelEvent(data.model), ...this.#message(data.content ?? "", false)];
      case "assistant.turn_end":
        return this.#streamed ? this.#message(this.#streamed, true) : [];
      case "tool.execution_start":
        if (data.toolName === "task_complete") return this.#completion(data);
        this.#background.hear(toolDetail(data.arguments));
        return [this.#calls.open(data.toolCallId, data.toolName, data.arguments)];
      case "tool.execution_complete":
        return this.#toolResult(data, this.#calls.close(data.toolCallId));
      case "system.notification":
        return this.#commandEnded(data);
      case "assistant.idle":
        return this.#idle();
      case "model.call_failure":
        this.#streamed = "";
        this.#refusal = data.statusCode === 429 ? data.errorMessage?.slice(0, 1000) : undefined;
        return [];
      case "assistant.turn_retry":
        return [{ kind: "notice", text: `retry: ${data.reason}` }];
      case "session.error":
        return this.#error(data);
      case "abort":
        // The result that follows says 0.
        if (!this.#hasEnded) this.#failure ??= { failure: "the turn was interrupted" };
        return [];
      default:
        return [];
    }
  }

  #message(text: string, isCut: boolean): ChildEvent[] {
    const continues = this.#wasCut;
    this.#wasCut = isCut;
    this.#streamed = "";
    this.#background.hear(this.#answer = continues ? this.#answer + text : text);
    return text ? [{ kind: "message", text, ...(continues && { continues }) }] : [];
  }

  /** Under `--autopilot` the model ends its turn with this tool, which takes the answer. */
  #completion({ arguments: input }: Data): ChildEvent[] {
    const summary = z.object({ summary: z.string() }).safeParse(input).data?.summary;
    return summary ? this.#message(summary, false) : [];
  }

  #toolResult({ success, shellExecution, result, error }: Data, action: string): ChildEvent[] {
    const lastWords = result?.content?.slice(-500) ?? "";
    const started = IN_BACKGROUND.exec(lastWords)?.[1];
    if (started) this.#background.add(started, action);
    this.#background.remove(SHELL_ENDED.exec(lastWords)?.[1]);
    if (error?.code === "denied" || /^Tool '.*' does not exist/.test(error?.message ?? "")) {
      return [{ kind: "denied", action }];
    }
    const exitCode = (shellExecution?.exitCode ?? Number(EXIT_CODE.exec(lastWords)?.[1])) ||
      undefined;
    return success === false || exitCode ? [{ kind: "tool-failed", action, exitCode }] : [];
  }

  #commandEnded({ kind }: Data): ChildEvent[] {
    const action = this.#background.remove(kind?.shellId);
    this.#hasEnded = false;
    const exitCode = kind?.exitCode;
    const failed: ChildEvent[] = action && exitCode
      ? [{ kind: "tool-failed", action, exitCode }]
      : [];
    return [{ kind: "reopened" }, ...failed];
  }

  /** The model has answered. copilot would wait for a server too, which never ends. */
  #idle(): ChildEvent[] {
    const running = this.#background.all;
    if (running.length === 0 || this.#failure || this.#hasEnded) return [];
    const awaited = this.#background.awaited(this.#answer);
    if (awaited.length > 0) return [{ kind: "notice", text: `waiting for ${someOf(awaited, 3)}` }];
    this.#hasEnded = true;
    const text = `stopped what the child had left running: ${someOf(running, 3)}`;
    return [{ kind: "warning", text }, { kind: "end" }];
  }

  #error({ errorType, message = "failed", statusCode }: Data): ChildEvent[] {
    const addsTime = !/reset/i.test(message) && /reset|retry/i.test(this.#refusal ?? "");
    const failure = [message, addsTime && this.#refusal]
      .filter(Boolean).join("\n");
    this.#failure = { failure, cause: causeOfStatus(statusCode) ?? CAUSES.get(errorType) };
    return [{ kind: "error", text: failure }];
  }
}
