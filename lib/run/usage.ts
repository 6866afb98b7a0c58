/** What one run's child used, over all of its turns and the one under way. */
import type { RunResult } from "../capture/result.ts";
import type { Transcript } from "../capture/transcript.ts";
import { addTokens, NO_TOKENS, type Tokens } from "../registry/events.ts";
import type { Plan } from "../store/plan.ts";
import type { RunState } from "../store/record.ts";
import { stepsOf } from "../store/steps.ts";
import type { TurnUsage } from "../store/turn-step.ts";
import { reviewUsage } from "./review/result.ts";

/** One turn's own use. */
type Share = Omit<TurnUsage, "scope">;

/** A turn's usage. The sum of its requests stands in where the CLI gives no total for the turn. */
export function usageIn({ usage, liveTokens, end }: Transcript): TurnUsage | undefined {
  const size = ({ input, output }: Tokens): number => input + output;
  const isTotal = usage?.scope === "run" &&
    (end !== undefined || size(usage.tokens) >= size(liveTokens ?? NO_TOKENS));
  if (liveTokens && !isTotal) return { scope: "run", tokens: liveTokens };
  return usage && { scope: usage.scope, tokens: usage.tokens, costUsd: usage.costUsd };
}

/** The child's usage, then each review's. */
export function allUsage(state: RunState): RunResult["usage"][] {
  return [usageOf(state), ...reviewUsage(state).map(({ usage }) => usage)];
}

export function usageOf(state: RunState): RunResult["usage"] {
  const { price } = state.plan;
  const shares = sharesOf(state);
  const tokens = shares.length === 0
    ? undefined
    : shares.reduce((sum, { tokens }) => addTokens(sum, tokens), NO_TOKENS);
  const costs = shares.flatMap(({ tokens, costUsd }) => costUsd ?? estimate(tokens, price) ?? []);
  const cost = costs.length === 0 ? null : Number(costs.reduce((a, b) => a + b).toFixed(8));
  const unpriced = shares.filter(({ costUsd }) => costUsd === undefined);
  // A turn that was cut short has used something, and not said how much.
  const isWhole = state.launch === null && stepsOf(state, "turn").every(({ isWhole }) => isWhole);
  return {
    input_tokens: tokens?.input ?? null,
    cached_input_tokens: tokens?.cached ?? null,
    output_tokens: tokens?.output ?? null,
    cost_usd: cost,
    cost_is_upper_bound: price !== null && price.usdPerMtokCached === undefined &&
      unpriced.some(({ tokens }) => tokens.cached > 0),
    cost_estimated: cost !== null && (!isWhole || unpriced.length > 0),
  };
}

/** A session's totals say something about a turn only if those from before it are known. */
function sharesOf(state: RunState): Share[] {
  const { plan: { resumes }, launch } = state;
  const turns = [...stepsOf(state, "turn"), { usage: launch?.usage, session: undefined }];
  const shares: Share[] = [];
  let before = resumes ? resumes.tokens : NO_TOKENS;
  for (const { usage, session } of turns) {
    if (usage?.scope === "run") {
      shares.push(usage);
      before = session?.tokens ?? (before && addTokens(before, usage.tokens));
    } else if (usage) {
      const tokens = before && addTokens(usage.tokens, before, -1);
      if (tokens && Math.min(...Object.values(tokens)) >= 0) shares.push({ tokens });
      before = usage.tokens;
    }
  }
  return shares;
}

/** Without a price of their own, cached tokens count in full. */
function estimate({ input, cached, output }: Tokens, price: Plan["price"]): number | undefined {
  if (!price) return undefined;
  const { usdPerMtokIn, usdPerMtokOut, usdPerMtokCached = usdPerMtokIn } = price;
  const fresh = input - cached;
  return (fresh * usdPerMtokIn + cached * usdPerMtokCached + output * usdPerMtokOut) / 1e6;
}
