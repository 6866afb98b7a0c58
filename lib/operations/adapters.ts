import type { Adapter } from "../registry/adapter.ts";
import { ADAPTERS, resolveAdapter } from "../registry/clis.ts";

/** The named CLIs or, without names, all of them, in the registry's order. */
export function adaptersNamed(names: string[]): Adapter[] {
  const named = names.map(resolveAdapter);
  return ADAPTERS.filter((adapter) => named.length === 0 || named.includes(adapter));
}
