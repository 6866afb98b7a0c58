import { askQuota, type Quota } from "../health/quota.ts";
import type { Host } from "../system/host.ts";
import { adaptersNamed } from "./adapters.ts";

/** The usage windows of the named CLIs or, without names, of every installed one. */
export async function quota(host: Host, names: string[], signal?: AbortSignal): Promise<Quota[]> {
  const asked = adaptersNamed(host, names).map((adapter) => askQuota(adapter, host, signal));
  // After an interruption too, every CLI is gone before this settles.
  await Promise.allSettled(asked);
  return (await Promise.all(asked)).filter(({ state }) => names.length > 0 || state !== "missing");
}
