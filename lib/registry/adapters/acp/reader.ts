/** Reads what the bridge prints of one turn of an ACP agent. */
import { Buffer } from "node:buffer";
import * as z from "zod/mini";
import { once } from "../../../once.ts";
import { NOTICE, type Report, reportSchema } from "../../acp-bridge.ts";
import type { TurnReader } from "../../adapter.ts";
import {
  addTokens,
  causeOfStatus,
  type ChildEvent,
  flag,
  loose,
  NO_TOKENS,
  text,
  type Tokens,
  toolDetail,
  type TurnEnd,
  usageEvent,
} from "../../events.ts";
import { ACP_NEEDS_LOGIN, isAboutLogin } from "../../rpc.ts";
import { tokensIn } from "./usage.ts";

const ENCODED = "base64.";
const ID_LIMIT = 128;
const OPEN_CALLS_LIMIT = 1000;
const REPLY_LIMIT = 64 * 1024;
const ERROR_TEXT = /^\s*(API )?Error: /;
/** A verdict, and not just the word. */
const VERDICT = /VERDICT[*_ ]*[—–:=\n-]/;

/** ACP allows any text as an id, and ours must be fit for a file's name. */
function storedSessionId(id: string): string {
  const isFit = /^[A-Za-z0-9][\w.-]*$/.test(id) && !id.startsWith(ENCODED);
  return isFit ? id : ENCODED + Buffer.from(id).toString("base64url");
}

export function agentSessionId(stored: string): string {
  if (!stored.startsWith(ENCODED)) return stored;
  return Buffer.from(stored.slice(ENCODED.length), "base64url").toString();
}

const callSchema = once(() =>
  z.object({
    toolCallId: text,
    kind: text,
    title: text,
    status: text,
    rawInput: z.optional(z.unknown()),
  })
);
const updateSchema = once(() =>
  z.extend(callSchema(), {
    type: z.string(),
    messageId: text,
    /** gemini marks the first piece of a second attempt. */
    _meta: loose(z.object({ reset: flag })),
    content: loose(z.object({ text })),
    cost: loose(z.object({ amount: z.number(), currency: z.literal("USD") })),
  })
);
type Update = z.infer<ReturnType<typeof updateSchema>>;

interface Call {
  name: string;
  detail: string;
  isShown: boolean;
  isDenied?: boolean;
}

export class AcpReader implements TurnReader {
  readonly #calls = new Map<string | undefined, Call>();
  /** The start of the text since the last tool call, and its last piece. */
  #reply = "";
  #lastPiece = "";
  #messageId: string | undefined;
  #isResumed = false;
  /** qwen counts each request, beside its text, and not the turn. */
  #streamedTokens = NO_TOKENS;
  #repliedTokens: Tokens | undefined;
  #costUsd: number | undefined;

  event(line: unknown): ChildEvent[] | undefined {
    const report = reportSchema().safeParse(line).data;
    if (report) return this.#readReport(report);
    const update = updateSchema().safeParse(line).data;
    if (update?.type === "agent_message_chunk") {
      this.#streamedTokens = addTokens(this.#streamedTokens, tokensIn(line) ?? NO_TOKENS);
    }
    return update && this.#readUpdate(update);
  }

  #readReport(report: Report): ChildEvent[] {
    switch (report.type) {
      case "bridge.session": {
        this.#isResumed = report.isResumed;
        const id = storedSessionId(report.id);
        if (!report.canResume || id.length > ID_LIMIT) {
          const text = "the agent cannot resume a session, so this run has only one turn";
          return [{ kind: "warning", text }];
        }
        const session: ChildEvent = { kind: "session", id };
        return report.looksNew ? [session, { kind: "looks-new" }] : [session];
      }
      case "bridge.denied": {
        const call = this.#callOf(callSchema().safeParse(report.toolCall).data ?? {});
        call.isDenied = true;
        return [{ kind: "denied", action: `${call.name} ${call.detail}` }];
      }
      case "bridge.stray":
        return [{ kind: "notice", text: `not ACP: ${report.text}` }];
      case "bridge.unknown":
        return [{ kind: "notice", text: `refused the agent's request ${report.method}` }];
      case "bridge.continued":
        this.#repliedTokens = this.#tokensWith(report.result);
        return [{ kind: "notice", text: "it stopped at a refusal, and is asked to go on" }];
      case "bridge.retracted":
        return this.#retract(report.answer);
      case "bridge.failure":
        return [failedEnd(report)];
      case "bridge.result": {
        const tokens = this.#tokensWith(report.result) ?? this.#streamedTokens;
        // The cost is the session's, of which an earlier turn's share is unknown.
        const cost = this.#isResumed ? undefined : this.#costUsd;
        const failure = this.#errorInReply() ?? earlyStop(report.result);
        return [...usageEvent("run", tokens, cost), { kind: "end", failure }];
      }
    }
  }

  #tokensWith(reply: unknown): Tokens | undefined {
    const tokens = tokensIn(reply);
    return tokens ? addTokens(tokens, this.#repliedTokens ?? NO_TOKENS) : this.#repliedTokens;
  }

  #readUpdate(update: Update): ChildEvent[] {
    if (update.type === "agent_message_chunk") {
      return [...update._meta?.reset ? this.#retract("") : [], ...this.#readText(update)];
    }
    if (update.type === "tool_call" || update.type === "tool_call_update") {
      return this.#readCall(update);
    }
    if (update.type === "notice") return [{ kind: "notice", text: update.title ?? "" }];
    if (update.type === "usage_update") this.#costUsd = update.cost?.amount ?? this.#costUsd;
    return [];
  }

  #retract(answer: string): ChildEvent[] {
    this.#reply = this.#lastPiece = answer.slice(0, REPLY_LIMIT);
    return [{ kind: "retracted", answer }];
  }

  #readText({ content, messageId = this.#messageId }: Update): ChildEvent[] {
    const text = content?.text ?? "";
    const isNotice = this.#reply === "" && NOTICE.test(text) && !VERDICT.test(text);
    if (isNotice) return [{ kind: "notice", text }];
    const gap = this.#reply !== "" && messageId !== this.#messageId ? "\n\n" : "";
    this.#messageId = messageId;
    if (this.#reply.length < REPLY_LIMIT) this.#reply += gap + text;
    if (text.trim() !== "") this.#lastPiece = text;
    return [{ kind: "fragment", text: gap + text }];
  }

  /** A call is announced before its input is known, and each update holds only what is new. */
  #readCall(update: Update): ChildEvent[] {
    const { status, rawInput, toolCallId } = update;
    const call = this.#callOf(update);
    const { name, detail } = call;
    const events: ChildEvent[] = [];
    if (!call.isShown && (toolDetail(rawInput) || (status ?? "pending") !== "pending")) {
      call.isShown = true;
      this.#reply = this.#lastPiece = "";
      events.push({ kind: "tool", name, detail });
    }
    if (status === "failed" && !call.isDenied) {
      events.push({ kind: "tool-failed", action: `${name} ${detail}` });
    }
    if (status === "failed" || status === "completed") this.#calls.delete(toolCallId);
    return events;
  }

  #callOf(
    { toolCallId, kind, title, rawInput }: Partial<z.infer<ReturnType<typeof callSchema>>>,
  ): Call {
    if (this.#calls.size > OPEN_CALLS_LIMIT) this.#calls.clear();
    const call = this.#calls.get(toolCallId) ?? { name: "tool", detail: "", isShown: false };
    call.name = kind ?? call.name;
    call.detail = toolDetail(rawInput) || title || call.detail;
    this.#calls.set(toolCallId, call);
    return call;
  }

  /** Some agents end a turn as a success whose answer is the provider's error. */
  #errorInReply(): string | undefined {
    if (VERDICT.test(this.#reply)) return undefined;
    return [this.#reply, this.#lastPiece].find((text) => ERROR_TEXT.test(text))?.trim();
  }
}

function earlyStop(result: unknown): string | undefined {
  const reason = z.object({ stopReason: text }).safeParse(result).data?.stopReason;
  return reason === "end_turn" ? undefined : `the turn stopped early (${reason ?? "no reason"})`;
}

function failedEnd({ text, code }: Extract<Report, { type: "bridge.failure" }>): TurnEnd {
  const needsLogin = code === ACP_NEEDS_LOGIN && isAboutLogin(text);
  const failure = code === 429 ? `${text} (status 429)` : text;
  return { kind: "end", failure, cause: needsLogin ? "auth" : causeOfStatus(code) };
}
