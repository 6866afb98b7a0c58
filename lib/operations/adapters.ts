import type { Adapter } from "../registry/adapter.ts";
import { ADAPTERS, resolveAdapter } from "../registry/clis.ts";
import { readSettings } from "../request/settings.ts";
import type { Host } from "../system/host.ts";

/** The named CLIs or, without names, all of them: the built-in ones, then the user's agents. */
export function adaptersNamed({ env }: Host, names: string[]): Adapter[] {
  const { agents } = readSettings(env);
  const named = names.map((name) => resolveAdapter(name, agents));
  return [...ADAPTERS, ...agents].filter((each) => named.length === 0 || named.includes(each));
}
