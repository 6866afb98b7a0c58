/** What one run used, over all of its turns. */
import type { RunResult } from "../capture/result.ts";
import { addTokens, NO_TOKENS, type Tokens } from "../registry/events.ts";
import type { RunState } from "../store/record.ts";
import { type StepOf, stepsOf } from "../store/steps.ts";

type Report = NonNullable<StepOf<"turn">["usage"]>;

export function usageOf(state: RunState): RunResult["usage"] {
  const { resumes, price } = state.plan;
  const turns = stepsOf(state, "turn");
  const reports = turns.flatMap(({ usage }) => usage ?? []);
  const tokens = tokensOf(reports, resumes ? resumes.tokens : NO_TOKENS);
  // A turn that was cut short has used something, and not said how much.
  const isExact = turns.every(({ isWhole }) => isWhole) &&
    reports.every(({ costUsd }) => costUsd !== undefined);
  const cost = tokens && costOf(reports, tokens, price);
  return {
    input_tokens: tokens?.input ?? null,
    cached_input_tokens: tokens?.cached ?? null,
    output_tokens: tokens?.output ?? null,
    cost_usd: cost === undefined ? null : Number(cost.toFixed(8)),
    cost_is_upper_bound: false,
    cost_estimated: cost !== undefined && !isExact,
  };
}

/** `before` is what the session had used: without it, its totals say nothing about this run. */
function tokensOf(reports: readonly Report[], before: Tokens | null): Tokens | undefined {
  const last = reports.at(-1);
  if (!last) return undefined;
  if (last.scope === "run") {
    return reports.reduce((sum, { tokens }) => addTokens(sum, tokens), NO_TOKENS);
  }
  const own = before && addTokens(last.tokens, before, -1);
  return own && Math.min(own.input, own.cached, own.output) >= 0 ? own : undefined;
}

function costOf(
  reports: readonly Report[],
  { input, output }: Tokens,
  price: RunState["plan"]["price"],
): number | undefined {
  if (reports.every(({ costUsd }) => costUsd !== undefined)) {
    return reports.reduce((sum, { costUsd = 0 }) => sum + costUsd, 0);
  }
  return price ? (input * price.usdPerMtokIn + output * price.usdPerMtokOut) / 1e6 : undefined;
}
