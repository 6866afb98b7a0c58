import { dirname } from "node:path";
import { CommandError, EXIT, messageOf } from "../errors.ts";
import { modelRows } from "../output/model-rows.ts";
import { print, printJson, printProgress } from "../output/print.ts";
import { formatTable } from "../output/table.ts";
import { keepOnly } from "../permissions.ts";
import type { Adapter } from "../registry/adapter.ts";
import { cachedModels, formatCache, withBuiltIns } from "../registry/catalogue.ts";
import { spokenNames } from "../registry/model-names.ts";
import { catalogueFile, homeAdvice } from "../store/home.ts";
import { makePrivateFolder, writeAtomically } from "../system/files.ts";
import { defineCommand, flag, JSON_OPTION } from "./command.ts";

export const models = defineCommand({
  name: "models",
  about: "Lists the models with their names, efforts and prices in USD per million tokens.\n" +
    "agy and cursor take any id; name them with --backend.",
  examples: ["models", "models --refresh"],
  options: { refresh: flag("first add what the installed CLIs list"), json: JSON_OPTION },
  async run({ refresh, json }) {
    if (refresh) {
      keepOnly("health", "store");
      await refreshCatalogue();
    } else keepOnly("registry", "home");
    const all = withBuiltIns(cachedModels(catalogueFile()));
    if (json) printJson(all.map((model) => ({ ...model, names: spokenNames(model, all) })));
    else print(formatTable(modelRows(all)));
    return EXIT.ok;
  },
});

/** A CLI that gives no list keeps its old entries. */
export async function refreshCatalogue(adapters?: readonly Adapter[]): Promise<void> {
  const replies = await (await import("../health/catalogues.ts")).askCatalogues(adapters);
  const renewed = new Set(replies.flatMap(({ cli, models }) => models.length > 0 ? cli : []));
  for (const { cli } of replies.filter(({ cli }) => !renewed.has(cli))) {
    printProgress(`${cli} listed no models; is it logged in?`);
  }
  if (renewed.size === 0) return;
  const file = catalogueFile();
  const kept = cachedModels(file).filter(({ cli }) => !renewed.has(cli));
  try {
    if (file === undefined) throw new Error("no home directory is set");
    makePrivateFolder(dirname(file));
    writeAtomically(file, formatCache([...kept, ...replies.flatMap(({ models }) => models)]));
  } catch (error) {
    throw new CommandError(`the models cannot be saved (${messageOf(error)}); ${homeAdvice()}`);
  }
}
