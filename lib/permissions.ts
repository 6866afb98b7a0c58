/** What each module needs from Deno. No other file touches the `Deno` namespace. */
import process from "node:process";
import { fileURLToPath } from "node:url";
import { Refusal } from "./errors.ts";

const MODULE_NEEDS = {
  /** Finding the state directory. */
  home: ["env"],
  registry: ["read"],
  capture: ["read", "write"],
  health: ["read", "env", "run"],
  bridge: ["read", "env", "run"],
  /** Reading records; whether a supervisor lives can take a look at the process table. */
  lookup: ["read", "env", "run"],
  store: ["read", "write", "env", "run"],
  run: ["read", "write", "env", "run"],
  spawn: ["read", "write", "env", "run"],
  workspace: ["read", "write", "env", "run"],
} as const;

export type ModuleName = keyof typeof MODULE_NEEDS;

const PERMISSIONS = ["read", "write", "env", "run", "net", "ffi", "sys", "import"] as const;

/** The default set of `deno.json`, for starts that have no `deno.json` beside them. */
export const PERMISSION_FLAGS = MODULE_NEEDS.spawn.map((name) => `--allow-${name}`);

export const isDeno = typeof Deno !== "undefined";
export const isDenoExecutable = isDeno && Deno.build.standalone;

export function needsOf(...modules: ModuleName[]): Set<string> {
  const needed = new Set<string>(modules.flatMap((name) => MODULE_NEEDS[name]));
  // There a child's output comes through a temporary file; system/spool.ts says why.
  if (process.platform === "win32" && needed.has("run")) needed.add("write");
  return needed;
}

/** Gives up, for good, whatever these modules do not need. Node and Bun have nothing to give up. */
export function keepOnly(...modules: ModuleName[]): void {
  if (!isDeno) return;
  const needed = needsOf(...modules);
  for (const name of PERMISSIONS) {
    if (!needed.has(name)) Deno.permissions.revokeSync({ name });
    else if (Deno.permissions.querySync({ name }).state !== "granted") throw missing(name);
  }
}

function missing(permission: string): Refusal {
  const script = fileURLToPath(Deno.mainModule);
  const flags = script.endsWith(".ts") ? "-P" : PERMISSION_FLAGS.join(" ");
  return new Refusal(
    `Deno has not granted "${permission}" access: start it as: deno run ${flags} "${script}" …`,
  );
}
