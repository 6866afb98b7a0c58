/** What it takes for a read-only run to hold under the user's own settings. */
import { ask } from "../health/ask.ts";
import type { Adapter, ReadOnlySetup } from "../registry/adapter.ts";
import { findProgram } from "../system/find-program.ts";
import type { Environment } from "../system/platform.ts";
import { SECOND } from "../text/duration.ts";

const CHECK_TIMEOUT_MS = 30 * SECOND;

/** The CLI is asked in the project, which has settings of its own; a dry run starts nothing there. */
export async function readOnlySetup(
  adapter: Adapter,
  env: Environment,
  { project, dryRun, signal }: { project: string; dryRun?: boolean; signal?: AbortSignal },
): Promise<ReadOnlySetup> {
  const { readOnlyCheck: check, binary } = adapter;
  const program = findProgram(binary, env);
  if (!check || program === undefined) return { args: [] };
  const cli = { adapter, program, env, signal, cwd: dryRun ? undefined : project };
  return check.read(await ask(cli, check, CHECK_TIMEOUT_MS));
}
