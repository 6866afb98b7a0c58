/** Decides which Python installations a copy gets overlays of, and how they are put to use. */
import { createHash } from "node:crypto";
import { join, relative } from "node:path";
import { linkStatus } from "../../system/files.ts";
import { type Environment, isWindows, pathWithin, userHome } from "../../system/platform.ts";
import { type Copy, counterpartOf, sideFolderOf } from "../copy.ts";
import type { Layout } from "../layout.ts";
import { absolutePathsIn } from "../shell-line.ts";
import {
  defaultPython,
  linkedEnvironments,
  namedByVariables,
  poetryEnvironments,
  surveyProject,
  virtualEnvironmentAround,
} from "./find.ts";
import {
  editablesOf,
  type Installation,
  isVirtualEnvironment,
  SCRIPTS,
  virtualEnvironmentAt,
} from "./installation.ts";
import { isOverlay } from "./overlay.ts";

export interface Use {
  copy: Copy;
  /** Where in the project the commands would run. */
  folder: string;
  commands: readonly string[];
  env: Environment;
}

export interface Python {
  /** Every editable install that leads into the project. */
  editables: string[];
  /** The installations that commands reach as they are, past any overlay. */
  bypassed: Installation[];
}

/** Adds the overlays, and the variables that lead to them, to the layout. */
export async function layOutPython(layout: Layout, use: Use): Promise<Python> {
  const { copy, folder, commands, env } = use;
  const { virtualEnvironments, pythonFolders } = surveyProject(copy, folder);
  layout.isPython = pythonFolders.length > 0;
  const active = namedByVariables(env);
  const overlay = (base: Installation, target = placeFor(base, copy)): string => {
    if (!layout.overlays.some((each) => each.target === target)) {
      layout.overlays.push({ base, target });
    }
    return target;
  };
  for (const prefix of [...virtualEnvironments, ...active]) overlay(virtualEnvironmentAt(prefix));
  // Without it, a setup that begins with `uv venv` stops at the overlay.
  if (virtualEnvironments.length > 0) layout.variables.UV_VENV_CLEAR = "1";

  if (layout.isPython && !env.VIRTUAL_ENV) {
    const [poetry, python] = await Promise.all([
      poetryEnvironments(pythonFolders, env),
      defaultPython(folder, env),
    ]);
    for (const [project, prefix] of poetry) {
      const base = virtualEnvironmentAt(prefix);
      // An active environment would serve every project. poetry also takes a project's `.venv`.
      if (poetry.length === 1) layout.variables.VIRTUAL_ENV = overlay(base);
      else overlay(base, join(copy.to, relative(copy.from, project), ".venv"));
    }
    if (python && !active.includes(python.installation.prefix)) {
      const { installation, foundIn } = python;
      const target = overlay(installation);
      layout.path = { add: join(target, SCRIPTS), before: [foundIn, ...installation.scripts] };
      // uv and poetry install into an active conda environment, whatever PATH says.
      if (env.CONDA_PREFIX === installation.prefix && env.CONDA_DEFAULT_ENV !== "base") {
        layout.variables.VIRTUAL_ENV ??= target;
      }
    }
  }

  const bases = layout.overlays.map(({ base }) => base);
  const spelledOut = commands.flatMap((command) => absolutePathsIn(command, userHome(env)))
    .flatMap((path) => virtualEnvironmentAround(path) ?? []);
  // An environment that is committed, or a link to one, comes with the copy's files as it is.
  const cameAlong = virtualEnvironments.map((path) => join(copy.to, relative(copy.from, path)));
  const reached = [...cameAlong, ...linkedEnvironments(env)].map(virtualEnvironmentAt)
    .filter((each) =>
      (!isOverlay(each) && editablesIn([each], copy).length > 0) || leadsOut(each.prefix, copy)
    );
  // On Windows a script is an executable that has its Python's path built in.
  const bypassed = [
    ...spelledOut.map(virtualEnvironmentAt),
    ...reached,
    ...(isWindows ? bases : []),
  ];
  return { editables: editablesIn([...bases, ...bypassed], copy), bypassed };
}

function editablesIn(installations: Installation[], copy: Copy): string[] {
  return installations.flatMap(editablesOf)
    .filter((path) => counterpartOf(copy, path) !== undefined);
}

function leadsOut(path: string, { to }: Copy): boolean {
  return pathWithin(to, path) !== undefined && linkStatus(path)?.isSymbolicLink() === true;
}

/** Where the project has it, so that `.venv/bin/pytest` runs; any other lies beside the copy. */
function placeFor({ prefix, interpreter }: Installation, copy: Copy): string {
  const inside = interpreter ? undefined : pathWithin(copy.from, prefix);
  const same = inside ? join(copy.to, inside) : undefined;
  const status = same && linkStatus(same);
  if (same && (!status || (status.isDirectory() && isVirtualEnvironment(same)))) return same;
  const name = createHash("sha256").update(prefix).digest("hex").slice(0, 8);
  return join(sideFolderOf(copy), `python-${name}`);
}
