/** A copy's own environment: whatever led into the project leads into the copy. */
import { delimiter, join, relative } from "node:path";
import { messageOf, orUndefined } from "../errors.ts";
import { linkStatus, realPath } from "../system/files.ts";
import { findProgram } from "../system/find-program.ts";
import { type Environment, isWindows, pathWithin, variable } from "../system/platform.ts";
import { Git } from "../work/index.ts";
import { cargoVariables } from "./cargo.ts";
import { type Copy, counterpartOf, onlyInProject } from "./copy.ts";
import { emptyLayout, type Layout, loadLayout, saveLayout, staysIn } from "./layout.ts";
import { layOutPython, type Use } from "./python/index.ts";
import { SCRIPTS } from "./python/installation.ts";
import { buildOverlay } from "./python/overlay.ts";
import { startupFolderOf, writeStartup } from "./python/startup.ts";
import { commandsIn } from "./shell-line.ts";
import { type Redirected, redirectVariables } from "./variables.ts";

/** Makes what `inCopy` points to. Returns what still leads out of the copy, to the user's files. */
export async function prepareCopy(use: Use): Promise<string[]> {
  const { copy, folder, env } = use;
  const layout: Layout = {
    ...emptyLayout(),
    variables: cargoVariables(copy, folder, env),
    installed: loadLayout(copy).installed,
  };
  const { editables, bypassed } = await layOutPython(layout, use);
  layout.ignored = await ignoredAmong(editables, use);
  saveLayout(copy, layout);
  if (layout.isPython) writeStartup(copy, layout.ignored);
  await repairCopy(copy, env);
  const { env: own, unchanged } = redirected(env, copy);
  return [
    ...new Set([
      ...unchanged,
      ...editables.filter((path) => layout.ignored.includes(path))
        .map((path) => `the editable install of ${relative(copy.from, path)}`),
      ...bypassed.map(({ prefix }) => `the programs in ${join(prefix, SCRIPTS)}`),
      ...linkedPrograms(use, own).map((name) => `the program ${name}`),
    ]),
  ];
}

/** Of these paths and those in variables, the ones that the copy lacks and git does not list. */
async function ignoredAmong(paths: string[], { copy, env }: Use): Promise<string[]> {
  const named = new Set(paths);
  redirectVariables(env, copy, (path) => Boolean(named.add(path)));
  const ignored: string[] = [];
  for (const path of named) {
    const counterpart = counterpartOf(copy, path);
    if (counterpart === undefined || !onlyInProject(path, counterpart)) continue;
    const inside = `:(literal)${pathWithin(copy.to, counterpart)}`;
    const args = ["ls-files", "--cached", "--others", "--exclude-standard", "--", inside];
    // Output past the limit comes as `undefined`.
    if (await Git.at(copy.from, env).readUpTo(args, 0)) ignored.push(path);
  }
  return ignored;
}

/** The commands' programs that are links into the project, as `npm link` makes them. */
function linkedPrograms({ copy, commands }: Use, env: Environment): string[] {
  return commands.flatMap(commandsIn).flatMap(([name = ""]) => {
    const program = findProgram(name, env);
    const real = program && orUndefined(() => realPath(program));
    return real && counterpartOf(copy, real) !== undefined ? name : [];
  });
}

/** Builds the overlays that are missing, as they are after a `git clean -x`. */
export async function repairCopy(copy: Copy, env: Environment): Promise<void> {
  const layout = loadLayout(copy);
  for (const { base, target } of layout.overlays) {
    if (linkStatus(target)) continue;
    await buildOverlay(base, target, copy, staysIn(layout), env).catch((cause) => {
      const reason = `the copy could not get its own Python in place of ${base.prefix}`;
      throw new Error(`${reason}: ${messageOf(cause)}`, { cause });
    });
  }
}

export function inCopy(env: Environment, copy: Copy): Environment {
  return redirected(env, copy).env;
}

function redirected(given: Environment, copy: Copy): Redirected {
  const layout = loadLayout(copy);
  const { overlays, variables, path, isPython } = layout;
  let env = { ...given };
  for (const { base: { prefix, interpreter }, target } of overlays) {
    if (!interpreter) env = redirectVariables(env, { from: prefix, to: target }, onlyInProject).env;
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
  if (isPython) set("PYTHONPATH", [startupFolderOf(copy), ...entriesOf("PYTHONPATH")]);
  return redirectVariables({ ...env, ...variables }, copy, staysIn(layout));
}
