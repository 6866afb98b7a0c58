/** The shape of an assistant message that claude, grok and cursor share. */
import * as z from "zod/mini";
import { type ChildEvent, count, loose, text, type Tokens, toolDetail } from "../events.ts";

export const messageField = () =>
  loose(z.object({
    content: z.array(z.object({
      type: text(),
      text: text(),
      name: text(),
      input: z.optional(z.unknown()),
    })),
  }));

export function messageEvents(message: z.infer<ReturnType<typeof messageField>>): ChildEvent[] {
  const blocks = message?.content ?? [];
  const said = blocks.flatMap((block) => block.type === "text" ? block.text ?? [] : []).join("\n");
  const calls = blocks.filter(({ type }) => type === "tool_use")
    .map(({ name = "tool", input }): ChildEvent => (
      { kind: "tool", name, detail: toolDetail(input) }
    ));
  return said.trim() === "" ? calls : [{ kind: "message", text: said }, ...calls];
}

/** Here `input_tokens` leaves out what was read from the cache or written to it. */
export const usageField = () =>
  loose(z.object({
    input_tokens: count(),
    cache_read_input_tokens: count(),
    cache_creation_input_tokens: count(),
    output_tokens: count(),
  }));

export function tokensOf(usage: z.infer<ReturnType<typeof usageField>>): Tokens {
  const cached = usage?.cache_read_input_tokens ?? 0;
  const fresh = (usage?.input_tokens ?? 0) + (usage?.cache_creation_input_tokens ?? 0);
  return { input: fresh + cached, cached, output: usage?.output_tokens ?? 0 };
}
