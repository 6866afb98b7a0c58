/** The shape of a message that claude, grok and cursor share. */
import * as z from "zod/mini";
import { once } from "../../once.ts";
import { type ChildEvent, count, flag, loose, text, type Tokens, toolDetail } from "../events.ts";

const OPEN_CALLS_LIMIT = 1000;

export const messageField = once(() =>
  loose(z.object({
    model: text,
    content: z.array(z.object({
      type: text,
      text,
      id: text,
      name: text,
      input: z.optional(z.unknown()),
      tool_use_id: text,
      content: text,
      is_error: flag,
    })),
  }))
);
export type Message = z.infer<ReturnType<typeof messageField>>;

export function textOf(message: Message): string {
  return (message?.content ?? []).flatMap(({ type, text }) => type === "text" ? text ?? [] : [])
    .join("\n");
}

export interface ToolResult {
  id: string;
  /** The tool and its most telling argument. */
  action: string;
  output: string;
  isError: boolean;
}

/** Reads messages, and pairs each tool result with the call that it answers. */
export class Conversation {
  readonly #openCalls = new Map<string, string>();

  said(message: Message, continues?: boolean): ChildEvent[] {
    const text = textOf(message);
    const events: ChildEvent[] = text.trim() ? [{ kind: "message", text, continues }] : [];
    for (const { type, id = "", name = "tool", input } of message?.content ?? []) {
      if (type !== "tool_use") continue;
      const detail = toolDetail(input);
      if (this.#openCalls.size >= OPEN_CALLS_LIMIT) this.#openCalls.clear();
      this.#openCalls.set(id, `${name} ${detail}`.slice(0, 1000));
      events.push({ kind: "tool", name, detail });
    }
    return events;
  }

  actionOf(id = ""): string | undefined {
    return this.#openCalls.get(id);
  }

  results(message: Message): ToolResult[] {
    return (message?.content ?? []).filter(({ type }) => type === "tool_result").map((block) => {
      const { tool_use_id: id = "", content: output = "", is_error: isError = false } = block;
      const action = this.actionOf(id) ?? "tool";
      this.#openCalls.delete(id);
      return { id, action, output, isError };
    });
  }
}

/** Here `input_tokens` leaves out what was read from the cache or written to it. */
export const usageField = once(() =>
  loose(z.object({
    input_tokens: count,
    cache_read_input_tokens: count,
    cache_creation_input_tokens: count,
    output_tokens: count,
  }))
);

const replySchema = once(() =>
  z.object({ type: z.literal("assistant"), message: z.object({ id: text, usage: usageField() }) })
);

/** One reply of the model, if that is what the line holds. */
export function replyIn(line: unknown): { id?: string; tokens: Tokens } | undefined {
  const message = replySchema().safeParse(line).data?.message;
  return message && { id: message.id, tokens: tokensOf(message.usage) };
}

export function tokensOf(usage: z.infer<ReturnType<typeof usageField>>): Tokens {
  const cached = usage?.cache_read_input_tokens ?? 0;
  const fresh = (usage?.input_tokens ?? 0) + (usage?.cache_creation_input_tokens ?? 0);
  return { input: fresh + cached, cached, output: usage?.output_tokens ?? 0 };
}
