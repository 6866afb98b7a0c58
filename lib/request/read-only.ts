/** What it takes for a read-only run to hold under the user's own settings. */
import { ask, userOf } from "../health/ask.ts";
import type { Adapter, AddOn, ReadOnlySetup } from "../registry/adapter.ts";
import { namesIn, readOrEmpty } from "../system/files.ts";
import { findProgram } from "../system/find-program.ts";
import type { Environment } from "../system/platform.ts";
import { SECOND } from "../text/duration.ts";

const CHECK_TIMEOUT_MS = 60 * SECOND;

/** The CLI is asked in the project, which has settings of its own; a dry run starts nothing there. */
export async function readOnlySetup(
  adapter: Adapter,
  env: Environment,
  { project, dryRun, signal }: { project: string; dryRun?: boolean; signal?: AbortSignal },
): Promise<ReadOnlySetup> {
  const program = findProgram(adapter.binary, env);
  if (program === undefined) return { args: [] };
  const check = adapter.readOnlyCheck?.(project);
  const cli = { adapter, program, env, signal, cwd: dryRun ? undefined : project };
  const { args, gap } = check?.read(await ask(cli, check, CHECK_TIMEOUT_MS)) ?? { args: [] };
  const addOns = adapter.addOns?.(userOf(adapter, env)).filter(isPresent) ?? [];
  const gaps = new Set([gap, ...addOns.map(({ kind }) => kind)].filter(Boolean));
  return { args, gap: [...gaps].join(" and ") || undefined };
}

function isPresent({ path, pattern }: AddOn): boolean {
  return pattern ? pattern.test(readOrEmpty(path)) : namesIn(path).length > 0;
}
