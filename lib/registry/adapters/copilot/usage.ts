/** copilot's stream has no token counts. Its session file and its usage file do. */
import * as z from "zod/mini";
import { once } from "../../../once.ts";
import { parseJson } from "../../../text/json.ts";
import {
  addTokens,
  type ChildEvent,
  count,
  NO_TOKENS,
  text,
  type Tokens,
  usageEvent,
} from "../../events.ts";

const usageSchema = once(() =>
  z.object({
    usage: z.object({
      inputTokens: count,
      cacheReadTokens: count,
      outputTokens: count,
      finishReason: text,
      interactionType: text,
    }),
  })
);
const totalsSchema = once(() => z.object({ modelMetrics: z.record(z.string(), usageSchema()) }));
const requestSchema = once(() =>
  z.object({ type: z.literal("session.usage_record"), data: usageSchema() })
);

function tokensOf({ usage }: z.infer<ReturnType<typeof usageSchema>>): Tokens {
  return { input: usage.inputTokens, cached: usage.cacheReadTokens, output: usage.outputTokens };
}

/** `finishReason` is given for the conversation's own requests. */
export function requestIn(record: unknown): { tokens: Tokens; finishReason?: string } | undefined {
  const data = requestSchema().safeParse(record).data?.data;
  if (!data) return undefined;
  const { interactionType = "conversation-agent", finishReason } = data.usage;
  const isOwn = interactionType === "conversation-agent";
  return { tokens: tokensOf(data), finishReason: isOwn ? finishReason : undefined };
}

export function totalsIn(usageFile: string): ChildEvent[] {
  const tokens = Object.values(parseJson(usageFile, totalsSchema())?.modelMetrics ?? {})
    .map(tokensOf);
  return usageEvent("session", tokens.reduce((sum, each) => addTokens(sum, each), NO_TOKENS));
}
