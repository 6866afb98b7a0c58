import type { Adapter } from "../registry/adapter.ts";
import { type CliName, type Model, modelSchema } from "../registry/model.ts";
import { findProgram } from "../system/find-program.ts";
import type { Environment } from "../system/platform.ts";
import { ask } from "./ask.ts";

/** What each installed CLI lists as its models; empty where it gave no usable answer. */
export async function askCatalogues(
  env: Environment,
  adapters: readonly Adapter[],
  signal?: AbortSignal,
): Promise<{ cli: CliName; models: Model[] }[]> {
  const replies = await Promise.all(adapters.map(async (adapter) => {
    const program = findProgram(adapter.binary, env);
    const { name, catalogue, objectionTo } = adapter;
    if (program === undefined || !catalogue) return [];
    const models = catalogue.read(await ask({ adapter, program, env, signal }, catalogue))
      .filter((model) => modelSchema.safeParse(model).success && !objectionTo?.(model.id));
    return { cli: name, models };
  }));
  return replies.flat();
}
