import fs from "node:fs";
import { parse } from "node:path";
import type { Adapter, Question, User } from "../registry/adapter.ts";
import { environmentFor } from "../registry/clis.ts";
import { readOrEmpty } from "../system/files.ts";
import { type Environment, userHome } from "../system/platform.ts";
import { probe, type ProbeResult } from "../system/probe.ts";
import { SECOND } from "../text/duration.ts";

const PROBE_TIMEOUT_MS = 10 * SECOND;
const SLOW_PROBE_TIMEOUT_MS = 45 * SECOND;

export interface InstalledCli {
  adapter: Adapter;
  program: string;
  /** The caller's. */
  env: Environment;
  signal?: AbortSignal;
  /** Where to ask it, if not in the user's home. */
  cwd?: string;
}

/** Away from the current directory: a CLI would load that project's settings and hooks. */
export function ask(
  { adapter, program, env, signal, cwd: given }: InstalledCli,
  question: Omit<Question<unknown>, "read">,
  timeoutMs = adapter.startsSlowly ? SLOW_PROBE_TIMEOUT_MS : PROBE_TIMEOUT_MS,
): Promise<ProbeResult> {
  const { args, input, isAnswered } = question;
  const home = userHome(env);
  const cwd = given ?? (home && fs.existsSync(home) ? home : parse(program).root);
  return probe(
    { program, args, input, isAnswered, cwd, env: environmentFor(adapter, env, question) },
    timeoutMs,
    signal,
  );
}

export function userOf(adapter: Adapter, env: Environment): User {
  return { home: userHome(env) ?? "~", environment: env, settings: settingsOf(adapter, env) };
}

/** The text of the user's settings for this CLI; empty if there are none. */
export function settingsOf({ settingsFile }: Adapter, env: Environment): string {
  const home = userHome(env);
  return settingsFile && home ? readOrEmpty(settingsFile(home, env)) : "";
}
