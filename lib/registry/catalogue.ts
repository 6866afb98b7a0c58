/** The built-in models plus what `models --refresh` has cached from the CLIs' own catalogues. */
import fs from "node:fs";
import * as z from "zod/mini";
import { orUndefined } from "../errors.ts";
import { once } from "../once.ts";
import { formatJson, parseJson } from "../text/json.ts";
import { CLI_NAMES } from "./clis.ts";
import { BUILT_IN_MODELS } from "./model-table.ts";
import { type Model, modelSchema } from "./model.ts";

const cacheSchema = once(() => z.object({ format: z.literal(1), models: z.array(modelSchema) }));

/** A missing or damaged cache reads as empty: the next refresh writes it anew. */
export function cachedModels(cacheFile: string | undefined): Model[] {
  const text = cacheFile && orUndefined(() => fs.readFileSync(cacheFile, "utf8"));
  if (!text) return [];
  return parseJson(text, cacheSchema())?.models ?? [];
}

export function formatCache(models: readonly Model[]): string {
  return `${formatJson({ format: 1, models })}\n`;
}

/** A catalogue only ever adds: models, efforts, and prices that the table lacks. */
export function withBuiltIns(cached: readonly Model[]): Model[] {
  const models = new Map<string, Model>();
  for (const model of [...BUILT_IN_MODELS, ...cached]) {
    const key = `${model.cli} ${model.id}`;
    const known = models.get(key) ?? model;
    models.set(key, {
      ...model,
      ...known,
      efforts: [...new Set([...known.efforts, ...model.efforts])],
      usd_per_mtok_in: known.usd_per_mtok_in ?? model.usd_per_mtok_in,
      usd_per_mtok_out: known.usd_per_mtok_out ?? model.usd_per_mtok_out,
    });
  }
  return [...models.values()].sort((a, b) => CLI_NAMES.indexOf(a.cli) - CLI_NAMES.indexOf(b.cli));
}
