/** Is a CLI installed, working and logged in? */
import type { Adapter } from "../registry/adapter.ts";
import type { CliName } from "../registry/model.ts";
import { sleep } from "../system/clock.ts";
import { findProgram } from "../system/find-program.ts";
import type { Environment } from "../system/platform.ts";
import type { ProbeResult } from "../system/probe.ts";
import { oneLine } from "../text/display.ts";
import { MINUTE, SECOND } from "../text/duration.ts";
import { redact, secretsIn } from "../text/secrets.ts";
import { ask, type InstalledCli, settingsOf } from "./ask.ts";

const UPDATE_TIMEOUT_MS = 5 * MINUTE;
/** An agent that is asked over its protocol has to start in full. */
const START_TIMEOUT_MS = 30 * SECOND;
const LOGIN_RETRY_PAUSE_MS = 500;

export interface Health {
  name: CliName;
  state: "installed" | "missing" | "broken";
  version: string | null;
  login: "logged-in" | "not-logged-in" | "login-unknown" | null;
  update: "updated" | "update-failed" | null;
  /** The outcome of `--live`'s task. */
  live: string | null;
  /** What to do about this row; `null` if all is well. */
  fix: string | null;
}

export async function checkCli(
  adapter: Adapter,
  env: Environment,
  { update, signal }: { update?: boolean; signal?: AbortSignal },
): Promise<Health> {
  const { name, binary, updateArgs, loginCommand, minimumVersion } = adapter;
  const row = { name, version: null, login: null, update: null, live: null };
  const program = findProgram(binary, env);
  if (program === undefined) return { ...row, state: "missing", fix: `install ${binary}` };

  const cli = { adapter, program, env, signal };
  const updating = update && updateArgs
    ? await ask(cli, { args: updateArgs }, UPDATE_TIMEOUT_MS)
    : undefined;
  const { version, reply } = await versionOf(cli);
  if (!version) {
    return {
      ...row,
      state: "broken",
      fix: `${adapter.versionCheck?.fix ?? `reinstall ${binary}: --version`} ${
        failureOf(reply, env)
      }`,
    };
  }
  const isLoggedIn = await checkLogin(cli);
  const fixes = [
    minimumVersion && isOlder(version, minimumVersion) &&
    `update ${binary}: version ${minimumVersion} or later is needed`,
    isLoggedIn === false && `log in: ${loginCommand}`,
    isLoggedIn === undefined && adapter.loginCheck &&
    `run ${binary} ${adapter.loginCheck.args.join(" ")} to see why its login check fails`,
    updating && updating.code !== 0 && `update ${binary} by hand: it ${failureOf(updating, env)}`,
  ];
  return {
    ...row,
    state: "installed",
    version,
    login: isLoggedIn === undefined ? "login-unknown" : isLoggedIn ? "logged-in" : "not-logged-in",
    update: updating ? updating.code === 0 ? "updated" : "update-failed" : null,
    fix: fixes.filter(Boolean).join("; ") || null,
  };
}

export function shown(text: string, limit: number, env: Environment): string {
  return oneLine(redact(text, secretsIn(env)), limit);
}

/** The version is empty if the CLI gave none. */
export async function versionOf(
  cli: InstalledCli,
): Promise<{ version: string; reply: ProbeResult }> {
  const { versionCheck } = cli.adapter;
  const reply = await ask(
    cli,
    versionCheck ?? { args: ["--version"] },
    versionCheck && START_TIMEOUT_MS,
  );
  const printed = reply.code === 0 ? reply.stdout || reply.stderr : "";
  const output = versionCheck ? versionCheck.read(reply) ?? "" : printed;
  return {
    version: shown(/\d+\.\d+(?:[\w.+-]*\w)?/.exec(output)?.[0] ?? output, 60, cli.env),
    reply,
  };
}

export function failureOf({ code, stdout, stderr }: ProbeResult, env: Environment): string {
  const said = shown(stderr || stdout, 120, env);
  return `${code === null ? "gave no answer" : `exited ${code}`}${said && ` (${said})`}`;
}

export async function checkLogin(cli: InstalledCli): Promise<boolean | undefined> {
  const { loginCheck } = cli.adapter;
  if (hasKey(cli)) return true;
  if (!loginCheck) return undefined;
  const first = loginCheck.read(await ask(cli, loginCheck));
  if (first) return true;
  // grok says that it is logged out while it refreshes its token.
  await sleep(LOGIN_RETRY_PAUSE_MS);
  return loginCheck.read(await ask(cli, loginCheck)) ?? first;
}

function hasKey({ adapter, env }: InstalledCli): boolean {
  if (adapter.keyVariables.some((name) => env[name]?.trim())) return true;
  return adapter.isLoginIn?.(settingsOf(adapter, env), env) ?? false;
}

export function isOlder(version: string, minimum: string): boolean {
  // A build from source calls itself 0.0.0.
  return /^\d/.test(version) && !version.startsWith("0.0.0") &&
    version.localeCompare(minimum, "en", { numeric: true }) < 0;
}
