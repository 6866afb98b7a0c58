import fs from "node:fs";
import { parse } from "node:path";
import { orUndefined } from "../errors.ts";
import type { Adapter, Files, Question, User } from "../registry/adapter.ts";
import { environmentFor } from "../registry/clis.ts";
import { namesIn, readOrEmpty, realPath } from "../system/files.ts";
import { type Environment, userHome } from "../system/platform.ts";
import { probe, type ProbeResult } from "../system/probe.ts";
import { SECOND } from "../text/duration.ts";

const PROBE_TIMEOUT_MS = 10 * SECOND;
const SLOW_PROBE_TIMEOUT_MS = 45 * SECOND;
/** For `Adapter.busyPattern`. Each clash lets one CLI through. */
export const BUSY_TRIES = 5;

export const FILES: Files = {
  // A pipe in a file's place would block for ever.
  text: (path) => orUndefined(() => fs.statSync(path).isFile()) ? readOrEmpty(path) : "",
  names: namesIn,
  exists: (path) => fs.existsSync(path),
  realPath: (path) => orUndefined(() => realPath(path)),
};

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
export async function ask(
  { adapter, program, env, signal, cwd: given }: InstalledCli,
  question: Omit<Question<unknown>, "read">,
  timeoutMs = adapter.startsSlowly ? SLOW_PROBE_TIMEOUT_MS : PROBE_TIMEOUT_MS,
): Promise<ProbeResult> {
  const { args, input, isAnswered } = question;
  const home = userHome(env);
  const cwd = given ?? (home && fs.existsSync(home) ? home : parse(program).root);
  const ownEnv = environmentFor(adapter, env, question);
  for (let tries = 1;; tries++) {
    const command = { program, args, input, isAnswered, cwd, env: ownEnv };
    const reply = await probe(command, timeoutMs, signal);
    if (!reply.code || tries === BUSY_TRIES || !adapter.busyPattern?.test(reply.stderr)) {
      return reply;
    }
  }
}

export function userOf(adapter: Adapter, env: Environment): User {
  const home = userHome(env) ?? "~";
  return { home, environment: env, settings: settingsOf(adapter, env), files: FILES };
}

/** The text of the user's settings for this CLI; empty if there are none. */
export function settingsOf({ settingsFile }: Adapter, env: Environment): string {
  const home = userHome(env);
  return settingsFile && home ? readOrEmpty(settingsFile(home, env)) : "";
}
