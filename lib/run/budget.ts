/** `--max-usd` and `--max-tokens`, held against all that a run and its reviews have used. */
import type { Stop } from "../capture/judge.ts";
import { EXIT } from "../errors.ts";
import type { Plan } from "../store/plan.ts";
import type { RunState } from "../store/record.ts";
import { allUsage } from "./usage.ts";

/** A part without a price adds nothing, so the known costs still stop the run. */
function spending(state: RunState): Record<keyof Plan["budget"], number> {
  const spent = { usd: 0, tokens: 0 };
  for (const used of allUsage(state)) {
    const fresh = (used.input_tokens ?? 0) - (used.cached_input_tokens ?? 0);
    spent.tokens += fresh + (used.output_tokens ?? 0);
    spent.usd = Number((spent.usd + (used.cost_usd ?? 0)).toFixed(8));
  }
  return spent;
}

export function hasBudget({ budget }: Plan): boolean {
  return budget.usd !== null || budget.tokens !== null;
}

export function budgetLeft(state: RunState): Plan["budget"] {
  const [{ usd, tokens }, spent] = [state.plan.budget, spending(state)];
  return {
    usd: usd && Math.max(usd - spent.usd, 0),
    tokens: tokens && Math.max(tokens - spent.tokens, 0),
  };
}

/** The stop that is due once a cap is reached. */
export function overBudget(state: RunState): Stop | undefined {
  if (!hasBudget(state.plan)) return undefined;
  const [{ usd, tokens }, spent] = [state.plan.budget, spending(state)];
  const dollars = (amount: number): string => `$${Number(amount.toPrecision(4))}`;
  const reason = tokens !== null && spent.tokens >= tokens
    ? `${spent.tokens} tokens were used, of ${tokens} (--max-tokens)`
    : usd !== null && spent.usd >= usd
    ? `${dollars(spent.usd)} was used, of ${dollars(usd)} (--max-usd)`
    : undefined;
  return reason === undefined
    ? undefined
    : { outcome: "over-budget", exitCode: EXIT.failed, reason };
}
