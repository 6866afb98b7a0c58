import { listModels, refreshModels } from "../operations/models.ts";
import type { Adapter } from "../registry/adapter.ts";
import { ADAPTERS } from "../registry/clis.ts";
import { spokenNames } from "../registry/model-names.ts";
import { modelRows } from "../reply/model-rows.ts";
import { formatTable } from "../reply/table.ts";
import { flag } from "../request/option.ts";
import { type Context, defineCommand, JSON_OPTION } from "./command.ts";

export const command = defineCommand({
  name: "models",
  purpose: "list names, efforts and prices",
  about: "Lists the models with their names, efforts and prices in USD per million tokens. " +
    "agy and cursor take any id, as CLI:MODEL.",
  examples: ["models", "models --refresh"],
  options: { refresh: flag("first add what the installed CLIs list"), json: JSON_OPTION },
  needs: ({ refresh }) => refresh ? ["health", "store"] : ["registry", "home"],
  async run(options, context) {
    if (options.refresh) await refresh(ADAPTERS, context);
    const all = listModels(context.host);
    return {
      lines: [formatTable(modelRows(all))],
      json: all.map((model) => ({ ...model, names: spokenNames(model, all) })),
    };
  },
});

export async function refresh(adapters: readonly Adapter[], context: Context): Promise<void> {
  for (const cli of await refreshModels(context.host, adapters, context.interruptible().signal)) {
    context.note(`${cli} listed no models; is it logged in?`);
  }
}
