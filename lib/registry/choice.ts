/** From what the user said to a CLI, a model id and an effort that fit each other. */
import { Refusal } from "../errors.ts";
import { say, suggest } from "../message.ts";
import { quoted } from "../text/display.ts";
import { didYouMean } from "../text/suggest.ts";
import type { Adapter } from "./adapter.ts";
import { adapterOf, ADAPTERS, findAdapter, resolveAdapter } from "./clis.ts";
import { findModel, newestFitting, spokenNames } from "./model-names.ts";
import { BUILT_IN_MODELS } from "./model-table.ts";
import { type CliName, EFFORT, type Model, MODEL_ID } from "./model.ts";

export interface Wish {
  backend?: string;
  model?: string;
  effort?: string;
}

/** `null` leaves the model or the effort to the CLI. */
export interface Choice {
  backend: CliName;
  /** The command of an ACP agent. */
  agent?: string[];
  model: string | null;
  effort: string | null;
}

const PLAIN_MODEL_ID = /^[A-Za-z0-9][\w.+-]{0,199}$/;

export function resolveChoice(
  given: Wish,
  models: readonly Model[],
  agents: readonly Adapter[] = [],
): Choice {
  const wish = withNamedCli(given, agents, models);
  const spoken = wish.model?.trim();
  const adapter = wish.backend === undefined
    ? adapterOfModel(spoken, models)
    : resolveAdapter(wish.backend, agents);
  const model = spoken === undefined
    ? adapter.defaultModel ?? null
    : modelId(adapter, spoken, models);
  const objection = model === null ? undefined : adapter.objectionTo?.(model);
  if (objection) throw new Refusal(objection);
  const effort = wish.effort === undefined ? null : normalEffort(wish.effort);
  if (effort !== null) checkEffort(adapter, model, effort, models);
  const { name: backend, agentCommand: agent } = adapter;
  return { backend, ...(agent && { agent }), model, effort };
}

/** Another effort for a model that is chosen already. */
export function resolveEffort(
  choice: Choice,
  spoken: string,
  models: readonly Model[],
): string {
  const effort = normalEffort(spoken);
  checkEffort(adapterOf(choice), choice.model, effort, models);
  return effort;
}

/** Takes `CLI:MODEL` apart. A CLI's name alone, with or without the colon, means its default model. */
export function withNamedCli(
  wish: Wish,
  agents: readonly Adapter[] = [],
  models: readonly Model[] = BUILT_IN_MODELS,
): Wish {
  const spoken = isCliAlone(wish, agents, models) ? `${wish.model?.trim()}:` : wish.model ?? "";
  const [, prefix = "", model] = /^\s*([A-Za-z][\w -]*):\s*(.*)$/.exec(spoken) ?? [];
  if (model === undefined) return wish;
  // Some ids have a colon of their own, and those need a backend.
  const named = wish.backend === undefined
    ? resolveAdapter(prefix, agents)
    : findAdapter(prefix, agents);
  if (!named) return wish;
  if (wish.backend !== undefined && resolveAdapter(wish.backend, agents).name !== named.name) {
    throw new Refusal(
      say`${quoted(wish.model ?? "")} names ${named.name}, and --backend another CLI: leave out
        --backend, and give each model as CLI:MODEL`,
    );
  }
  return { ...wish, backend: named.name, model: model || undefined };
}

/** "Grok" and "Muse" are models too, and stay so. An ACP agent's models can have any name. */
function isCliAlone(
  { backend, model = "" }: Wish,
  agents: readonly Adapter[],
  models: readonly Model[],
): boolean {
  const cli = findAdapter(model, agents);
  if (!cli || findModel(model.trim(), models)) return false;
  if (backend === undefined) return true;
  const chosen = resolveAdapter(backend, agents);
  return !chosen.agentCommand && (chosen === cli || chosen.ownModels !== undefined);
}

export function normalEffort(spoken: string): string {
  return spoken.trim().toLowerCase();
}

function adapterOfModel(
  spoken: string | undefined,
  models: readonly Model[],
): Adapter {
  if (spoken === undefined) {
    throw new Refusal(say`no model is named: ask the user which one, and pass it as --model`);
  }
  const model = findModel(spoken, models);
  if (model) return resolveAdapter(model.cli);
  const owner = ADAPTERS.find(({ claimsUnlistedIds, ownModels }) =>
    claimsUnlistedIds && ownModels?.test(`${spoken}-`)
  );
  if (owner) return owner;
  if (spoken.includes("/")) {
    throw new Refusal(
      `${quoted(spoken)} names no CLI: put one before it, as in opencode:PROVIDER/MODEL`,
    );
  }
  const objection = ADAPTERS.map((adapter) => adapter.objectionTo?.(spoken)).find(Boolean);
  throw objection ? new Refusal(objection) : unknownModel(spoken, models);
}

function modelId(adapter: Adapter, spoken: string, models: readonly Model[]): string {
  if (adapter.agentCommand) {
    if (MODEL_ID.test(spoken)) return spoken;
    throw new Refusal(`${quoted(spoken)} is not a model id: pass the id that ${adapter.name} uses`);
  }
  const known = findModel(spoken, models);
  if (adapter.spellModel) {
    const isName = !/[/:-]/.test(spoken);
    const listed = newestFitting(spoken, models.filter(({ cli }) => cli === adapter.name));
    const id = adapter.spellModel(spoken, isName ? listed ?? known : undefined);
    if (MODEL_ID.test(id)) return id;
    throw unknownModel(spoken, models);
  }
  if (!adapter.ownModels) {
    if (PLAIN_MODEL_ID.test(spoken)) return spoken;
    if (known) return known.id;
    throw new Refusal(
      `${quoted(spoken)} is not a model id for ${adapter.name}: use letters, digits and ._+-`,
    );
  }
  const owner = known?.cli ?? ADAPTERS.find(({ ownModels }) => ownModels?.test(spoken))?.name;
  if (owner !== undefined && owner !== adapter.name) {
    throw new Refusal(
      say`${quoted(spoken)} is a model of ${owner}, not ${adapter.name}: pass --backend ${owner}`,
    );
  }
  if (known) return known.id;
  if (MODEL_ID.test(spoken)) return spoken;
  throw unknownModel(spoken, models);
}

function unknownModel(spoken: string, models: readonly Model[]): Refusal {
  const names = models.flatMap((model) => [...spokenNames(model, models), model.id]);
  const fix = didYouMean(spoken, names.filter((name) => name !== spoken)) ??
    say`an unlisted id needs --backend; to list the names: ${suggest("models")}`;
  return new Refusal(say`unknown model ${quoted(spoken)}: ${fix}`);
}

function checkEffort(
  adapter: Adapter,
  model: string | null,
  effort: string,
  models: readonly Model[],
): void {
  if (model === null && adapter.modelWithEffort) {
    throw new Refusal(say`${adapter.name} takes an effort only with a model: add --model`);
  }
  if (adapter.agentCommand) {
    if (EFFORT.test(effort)) return;
    throw new Refusal(`${quoted(effort)} is not an effort: pass a word such as high`);
  }
  const ofCli = models.filter(({ cli }) => cli === adapter.name);
  const efforts = ofCli.find(({ id, efforts }) => id === model && efforts.length > 0)?.efforts ??
    [...new Set([...adapter.efforts, ...ofCli.flatMap(({ efforts }) => efforts)])];
  if (efforts.includes(effort)) return;
  if (efforts.length === 0) {
    throw new Refusal(say`${adapter.name} has no efforts: leave out --effort`);
  }
  throw new Refusal(
    say`${model ?? adapter.name} has no effort ${quoted(effort)}: use one of ${efforts.join(", ")}`,
  );
}
