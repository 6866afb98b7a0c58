import { EXIT } from "../errors.ts";
import { listModels, refreshModels } from "../operations/models.ts";
import { modelRows } from "../reply/model-rows.ts";
import { formatTable } from "../reply/table.ts";
import type { Adapter } from "../registry/adapter.ts";
import { ADAPTERS } from "../registry/clis.ts";
import { spokenNames } from "../registry/model-names.ts";
import { describeNoModels } from "../replies/health.ts";
import { flag } from "../request/option.ts";
import { defineCommand, JSON_OPTION } from "./command.ts";
import { print, printJson, printProgress } from "./print.ts";
import { interruptions, processHost } from "./process.ts";

export const models = defineCommand({
  name: "models",
  about: "Lists the models with their names, efforts and prices in USD per million tokens.\n" +
    "agy and cursor take any id; name them with --backend.",
  examples: ["models", "models --refresh"],
  options: { refresh: flag("first add what the installed CLIs list"), json: JSON_OPTION },
  needs: ({ refresh }) => refresh ? ["health", "store"] : ["registry", "home"],
  async run({ refresh, json }) {
    if (refresh) await showRefresh(ADAPTERS, interruptions());
    const all = listModels(processHost());
    if (json) printJson(all.map((model) => ({ ...model, names: spokenNames(model, all) })));
    else print(formatTable(modelRows(all)));
    return EXIT.ok;
  },
});

export async function showRefresh(
  adapters: readonly Adapter[],
  signal: AbortSignal,
): Promise<void> {
  for (const cli of await refreshModels(processHost(), adapters, signal)) {
    printProgress(describeNoModels(cli));
  }
}
