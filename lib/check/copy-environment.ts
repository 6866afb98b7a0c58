/** A copy's own environment: whatever led into the project leads into the copy. */
import { delimiter } from "node:path";
import { messageOf } from "../errors.ts";
import { linkStatus } from "../system/files.ts";
import { type Environment, isWindows, variable } from "../system/platform.ts";
import { cargoVariables } from "./cargo.ts";
import type { Copy } from "./copy.ts";
import { emptyLayout, loadLayout, saveLayout } from "./layout.ts";
import { layOutPython, type Use } from "./python/index.ts";
import { buildOverlay } from "./python/overlay.ts";
import { type Redirected, redirectVariables } from "./variables.ts";

/** Makes what `inCopy` points to. Returns what still leads out of the copy, to the user's files. */
export async function prepareCopy(use: Use): Promise<string[]> {
  const { copy, folder, env } = use;
  const layout = { ...emptyLayout(), variables: cargoVariables(copy, folder, env) };
  const python = await layOutPython(layout, use);
  saveLayout(copy, layout);
  await repairCopy(copy, env);
  return [...redirected(env, copy).unchanged, ...python];
}

/** Builds the overlays that are missing, as they are after a `git clean -x`. */
export async function repairCopy(copy: Copy, env: Environment): Promise<void> {
  for (const { base, target } of loadLayout(copy).overlays) {
    if (linkStatus(target)) continue;
    await buildOverlay(base, target, copy, env).catch((cause) => {
      const reason = `the copy could not get its own Python in place of ${base.prefix}`;
      throw new Error(`${reason}: ${messageOf(cause)}`, { cause });
    });
  }
}

export function inCopy(env: Environment, copy: Copy): Environment {
  return redirected(env, copy).env;
}

function redirected(given: Environment, copy: Copy): Redirected {
  const { overlays, variables, path, pythonPath } = loadLayout(copy);
  let env = { ...given };
  for (const { base: { prefix, interpreter }, target } of overlays) {
    if (!interpreter) env = redirectVariables(env, { from: prefix, to: target }).env;
  }
  const entriesOf = (name: string): string[] => variable(env, name)?.split(delimiter) ?? [];
  const set = (name: string, entries: string[]): void => {
    const spelled = isWindows && Object.keys(env).find((each) => each.toUpperCase() === name);
    env[spelled || name] = entries.join(delimiter);
  };
  if (path) {
    const at = entriesOf("PATH").findIndex((entry) => path.before.includes(entry));
    set("PATH", entriesOf("PATH").toSpliced(Math.max(at, 0), 0, path.add));
  }
  if (pythonPath.length > 0) set("PYTHONPATH", [...pythonPath, ...entriesOf("PYTHONPATH")]);
  return redirectVariables({ ...env, ...variables }, copy);
}
