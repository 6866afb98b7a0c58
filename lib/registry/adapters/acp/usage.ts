/** Usage is not in ACP's stable schema, so agents differ in where and how they give it. */
import * as z from "zod/mini";
import { once } from "../../../once.ts";
import { count, loose, type Tokens } from "../../events.ts";

const usage = once(() =>
  loose(z.object({
    inputTokens: count,
    outputTokens: count,
    cachedReadTokens: count,
    cachedWriteTokens: count,
    thoughtTokens: count,
    totalTokens: count,
  }))
);
const resultSchema = once(() =>
  z.object({ usage: usage(), _meta: loose(z.object({ usage: usage() })) })
);

/** From a reply or an update. Only the total shows whether one count includes another. */
export function tokensIn(result: unknown): Tokens | undefined {
  const reply = resultSchema().safeParse(result).data;
  const used = reply?.usage ?? reply?._meta?.usage;
  if (!used) return undefined;
  const { inputTokens, outputTokens, cachedReadTokens: cached, thoughtTokens } = used;
  const caches = cached + used.cachedWriteTokens;
  const beside = used.totalTokens - inputTokens - outputTokens;
  const areCachesBeside = caches > inputTokens || [caches, caches + thoughtTokens].includes(beside);
  const ownCaches = areCachesBeside ? caches : 0;
  const ownThoughts = beside - ownCaches >= thoughtTokens ? thoughtTokens : 0;
  return { input: inputTokens + ownCaches, cached, output: outputTokens + ownThoughts };
}
