/** Which caps on spending can be kept with a run's CLIs. */
import { Refusal } from "../errors.ts";
import { askCatalogues } from "../health/catalogues.ts";
import { type Message, say } from "../message.ts";
import { adapterOf, ADAPTERS } from "../registry/clis.ts";
import { bareModelId, type Model } from "../registry/model.ts";
import type { Plan, PlannedCli } from "../store/plan.ts";
import type { Environment } from "../system/platform.ts";

type Cap = keyof Plan["budget"];
type Budgeted = PlannedCli & Pick<Plan, "budget" | "reviewers">;

/** A provider's spelling of an id, such as one with a region, has the vendor's price. */
export function priceOf(
  { backend, model }: Pick<PlannedCli, "backend" | "model">,
  models: readonly Model[],
): PlannedCli["price"] {
  const own = models.filter(({ cli }) => cli === backend);
  const found = own.find(({ id }) => id === model) ??
    own.find(({ id }) => model !== null && id === bareModelId(model));
  const { usd_per_mtok_in: usdPerMtokIn = null, usd_per_mtok_out: usdPerMtokOut = null } = found ??
    {};
  if (usdPerMtokIn === null || usdPerMtokOut === null) return null;
  const usdPerMtokCached = found?.usd_per_mtok_cached;
  return {
    usdPerMtokIn,
    usdPerMtokOut,
    ...(usdPerMtokCached !== undefined && { usdPerMtokCached }),
  };
}

function canKeep(cli: PlannedCli, cap: Cap): boolean {
  const { hasLiveUsage = false, keepsUsdCap = false } = adapterOf(cli);
  return hasLiveUsage && (cap === "tokens" || keepsUsdCap || cli.price !== null);
}

/** The caps that were given, and that hold for the child and every reviewer. */
export function capsKept(plan: Budgeted): Cap[] {
  return (["usd", "tokens"] as const).filter((cap) =>
    plan.budget[cap] !== null && [plan, ...plan.reviewers].every((cli) => canKeep(cli, cap))
  );
}

/** The plan with the prices that its cap needs. It refuses unless one of the caps can be kept. */
export async function withBudget<T extends Budgeted>(
  plan: T,
  env: Environment,
  signal?: AbortSignal,
): Promise<T> {
  const priced = async <Cli extends PlannedCli>(cli: Cli): Promise<Cli> => {
    const adapter = adapterOf(cli);
    if (plan.budget.usd === null || !adapter.listsPrices || cli.price) return cli;
    const [listed] = await askCatalogues(env, [adapter], signal);
    return { ...cli, price: priceOf(cli, listed?.models ?? []) };
  };
  const whole = { ...await priced(plan), reviewers: await Promise.all(plan.reviewers.map(priced)) };
  checkBudget(whole);
  return whole;
}

function checkBudget(plan: Budgeted): void {
  const { usd, tokens } = plan.budget;
  if ((usd === null && tokens === null) || capsKept(plan).length > 0) return;
  const clis = [plan, ...plan.reviewers];
  const silent = clis.find((cli) => !canKeep(cli, "tokens"));
  if (!silent) throw new Refusal(lacksPrice(clis.find((cli) => !canKeep(cli, "usd")) ?? plan));
  const able = ADAPTERS.filter(({ hasLiveUsage }) => hasLiveUsage).map(({ name }) => name);
  throw new Refusal(
    say`${usd === null ? say`--max-tokens` : say`--max-usd`} cannot be kept, since
      ${silent.backend} shows no usage during a turn: give none as the cap and limit the run with --timeout, or use one of
      ${able.join(", ")}`,
  );
}

function lacksPrice({ backend, model }: PlannedCli): Message {
  const name = model ?? `${backend}'s default model`;
  return say`--max-usd cannot be kept, since the price of ${name} is unknown: give --max-tokens,
    or name a model that has a price in the list of models`;
}
