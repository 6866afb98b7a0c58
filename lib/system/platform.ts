import { isAbsolute, relative, sep } from "node:path";
import process from "node:process";

export const isWindows = process.platform === "win32";

export type Environment = Record<string, string | undefined>;

/** Windows ignores the case of names, and a copy of its environment does not. */
export function variable(env: Environment, name: string): string | undefined {
  if (!isWindows) return env[name];
  return Object.entries(env).find(([each]) => each.toUpperCase() === name.toUpperCase())?.[1];
}

export function userHome(env: Environment): string | undefined {
  return isWindows ? variable(env, "USERPROFILE") ?? variable(env, "HOME") : env.HOME;
}

/** For the system's own tools, which must not depend on the caller's PATH. */
export const SYSTEM_ENVIRONMENT: Environment = {
  PATH: "/usr/bin:/bin:/run/current-system/sw/bin",
  LC_ALL: "C",
  TZ: "UTC",
};

/** `C:/…` on Windows: every tool there reads it, and a model cannot mangle it as escapes. */
export function withForwardSlashes(path: string): string {
  return isWindows ? path.replaceAll("\\", "/") : path;
}

/** The path below `folder` with forward slashes: empty for `folder`, `undefined` if outside. */
export function pathWithin(folder: string, path: string): string | undefined {
  const below = relative(folder, path);
  const outside = below === ".." || below.startsWith(`..${sep}`) || isAbsolute(below);
  return outside ? undefined : withForwardSlashes(below);
}

export function randomHex(bytes: number): string {
  const values = crypto.getRandomValues(new Uint8Array(bytes));
  return Array.from(values, (value) => value.toString(16).padStart(2, "0")).join("");
}
