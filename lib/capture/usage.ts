import { addTokens, NO_TOKENS, type Tokens } from "../registry/events.ts";
import { type RunResult, UNKNOWN_USAGE } from "./result.ts";
import type { UsageReport } from "./transcript.ts";

export interface Price {
  usdPerMtokIn: number;
  usdPerMtokOut: number;
}

/**
 * What one run used, over its attempts. `before` is what the session had used when the run began:
 * without it, a CLI's session totals say nothing about this run.
 */
export function usageOfRun(
  reports: readonly UsageReport[],
  before: Tokens | null,
  price: Price | null,
): RunResult["usage"] {
  const tokens = tokensOfRun(reports, before);
  if (!tokens) return UNKNOWN_USAGE;
  const isReported = reports.every(({ costUsd }) => costUsd !== undefined);
  const cost = isReported
    ? reports.reduce((sum, { costUsd = 0 }) => sum + costUsd, 0)
    : price && (tokens.input * price.usdPerMtokIn + tokens.output * price.usdPerMtokOut) / 1e6;
  return {
    input_tokens: tokens.input,
    cached_input_tokens: tokens.cached,
    output_tokens: tokens.output,
    cost_usd: cost === null ? null : Number(cost.toFixed(8)),
    cost_estimated: cost !== null && !isReported,
  };
}

function tokensOfRun(reports: readonly UsageReport[], before: Tokens | null): Tokens | undefined {
  const last = reports.at(-1);
  if (!last) return undefined;
  if (last.scope === "run") {
    return reports.reduce((sum, { tokens }) => addTokens(sum, tokens), NO_TOKENS);
  }
  const own = before && addTokens(last.tokens, before, -1);
  return own && Math.min(own.input, own.cached, own.output) >= 0 ? own : undefined;
}
