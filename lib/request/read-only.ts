/** What it takes for a read-only run to hold under the user's own settings. */
import fs from "node:fs";
import { orUndefined } from "../errors.ts";
import { ask, userOf } from "../health/ask.ts";
import type { Adapter, AddOn, ReadOnlySetup } from "../registry/adapter.ts";
import { argsUnderReadOnly } from "../registry/user-args.ts";
import { namesIn, readOrEmpty } from "../system/files.ts";
import { findProgram } from "../system/find-program.ts";
import { type Environment, userHome } from "../system/platform.ts";
import { SECOND } from "../text/duration.ts";
import { futureGitLitter } from "../work/index.ts";

const CHECK_TIMEOUT_MS = 60 * SECOND;

interface Inquiry {
  project: string;
  cliArgs?: Map<string, string[]>;
  dryRun?: boolean;
  signal?: AbortSignal;
}

/** The CLI is asked in the project, which has settings of its own; a dry run starts nothing there. */
export async function readOnlySetup(
  adapter: Adapter,
  env: Environment,
  { project, cliArgs, dryRun, signal }: Inquiry,
): Promise<ReadOnlySetup> {
  const program = findProgram(adapter.binary, env);
  if (program === undefined) return { args: [] };
  const { kept } = argsUnderReadOnly(adapter, cliArgs?.get(adapter.name) ?? []);
  const check = adapter.readOnlyCheck?.(project, kept, userOf(adapter, env));
  const cli = { adapter, program, env, signal, cwd: dryRun ? undefined : project };
  const litter = await futureGitLitter(adapter.gitLitter, cli.cwd ?? userHome(env) ?? project, env);
  const reply = check && await ask(cli, check, CHECK_TIMEOUT_MS)
    .finally(() => litter && orUndefined(() => fs.unlinkSync(litter)));
  const { args, gap }: ReadOnlySetup = (reply && check.read(reply)) ?? { args: [] };
  const addOns = adapter.addOns?.(userOf(adapter, env)).filter(isPresent) ?? [];
  const gaps = new Set([gap, ...addOns.map(({ kind }) => kind)].filter(Boolean));
  return { args, gap: [...gaps].join(" and ") || undefined };
}

function isPresent({ path, pattern }: AddOn): boolean {
  return pattern ? pattern.test(readOrEmpty(path)) : namesIn(path).length > 0;
}
