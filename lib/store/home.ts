/** The state directory and its layout. */
import { isAbsolute, join, resolve } from "node:path";
import { messageOf, Refusal } from "../errors.ts";
import type { Host } from "../system/host.ts";
import { type Environment, isWindows, randomHex, userHome, variable } from "../system/platform.ts";
import { PRODUCT } from "../version.ts";

const HOME_VARIABLE = "HARNESS_SUBAGENT_HOME";

/** An id becomes a folder name, and a folder that `clean` deletes. */
export const RUN_ID = /^\d{8}-\d{6}-[0-9a-f]{6}$/;

export function newRunId(now: number): string {
  const stamp = new Date(now).toISOString().replace(/[-:]|\..*/g, "").replace("T", "-");
  return `${stamp}-${randomHex(3)}`;
}

export function findHome(env: Environment, cwd: string): string | undefined {
  const named = variable(env, HOME_VARIABLE);
  if (named) return resolve(cwd, named);
  const user = userHome(env);
  const parents = isWindows
    ? [variable(env, "LOCALAPPDATA"), user && join(user, "AppData", "Local")]
    : [env.XDG_STATE_HOME, user && join(user, ".local", "state")];
  const parent = parents.find((path) => path && isAbsolute(path));
  return parent && join(parent, PRODUCT);
}

export function homeOf({ home }: Host): string {
  if (home === undefined) throw new Error("no home directory is set");
  return home;
}

type Area =
  | "runs"
  | "records"
  | "sessions"
  | "worktrees"
  | "unfinished"
  | "unshown"
  | "locks"
  | "last-patrol";

/**
 * `runs` holds the run directories that we make, and each child can write in its own. The rest is
 * out of its reach.
 */
export function statePath(
  host: Host,
  area: Area,
  ...below: string[]
): string {
  return join(homeOf(host), area, ...below);
}

export function catalogueFile({ home }: Host): string | undefined {
  return home && join(home, "catalogue.json");
}

/** For our own helper processes, which start in another directory. */
export function environmentWithHome({ env, home }: Host): Environment {
  return home ? { ...env, [HOME_VARIABLE]: home } : env;
}

export function homeAdvice(): string {
  return `a sandbox is the likely cause: run outside it, or set ${HOME_VARIABLE} to a writable ` +
    "folder, the same one for every command";
}

export function stateUnusable(error: unknown): Refusal {
  return new Refusal(
    `the state directory cannot be written (${messageOf(error)}); ${homeAdvice()}`,
  );
}
