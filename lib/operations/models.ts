import { dirname } from "node:path";
import { CommandError, messageOf } from "../errors.ts";
import { askCatalogues } from "../health/catalogues.ts";
import type { Adapter } from "../registry/adapter.ts";
import { cachedModels, formatCache, withBuiltIns } from "../registry/catalogue.ts";
import type { Model } from "../registry/model.ts";
import { catalogueFile, homeAdvice } from "../store/home.ts";
import { makePrivateFolder, writeAtomically } from "../system/files.ts";
import type { Host } from "../system/host.ts";

export function listModels(host: Host): Model[] {
  return withBuiltIns(cachedModels(catalogueFile(host)));
}

/** Returns the CLIs that gave no list. They keep their old entries. */
export async function refreshModels(
  host: Host,
  adapters: readonly Adapter[],
  signal?: AbortSignal,
): Promise<string[]> {
  const replies = await askCatalogues(host.env, adapters, signal);
  const renewed = new Set(replies.flatMap(({ cli, models }) => models.length > 0 ? cli : []));
  const silent = replies.map(({ cli }) => cli).filter((cli) => !renewed.has(cli));
  if (renewed.size === 0) return silent;
  const file = catalogueFile(host);
  const kept = cachedModels(file).filter(({ cli }) => !renewed.has(cli));
  try {
    if (file === undefined) throw new Error("no home directory is set");
    makePrivateFolder(dirname(file));
    writeAtomically(file, formatCache([...kept, ...replies.flatMap(({ models }) => models)]));
  } catch (error) {
    throw new CommandError(`the models cannot be saved (${messageOf(error)}); ${homeAdvice()}`);
  }
  return silent;
}
