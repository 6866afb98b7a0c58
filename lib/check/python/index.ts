/** Decides which Python installations a copy gets overlays of, and how they are put to use. */
import { createHash } from "node:crypto";
import { join, relative } from "node:path";
import { linkStatus } from "../../system/files.ts";
import { type Environment, isWindows, pathWithin, userHome } from "../../system/platform.ts";
import { canStandIn, type Copy, counterpartOf, sideFolderOf } from "../copy.ts";
import type { Layout } from "../layout.ts";
import { absolutePathsIn } from "../shell-line.ts";
import {
  defaultPython,
  namedByVariables,
  poetryEnvironment,
  surveyProject,
  virtualEnvironmentAround,
} from "./find.ts";
import {
  editableFoldersOf,
  type Installation,
  isVirtualEnvironment,
  SCRIPTS,
  virtualEnvironmentAt,
} from "./installation.ts";

export interface Use {
  copy: Copy;
  /** Where in the project the commands would run. */
  folder: string;
  commands: readonly string[];
  env: Environment;
}

/** Adds to the layout, and returns what still leads into the project or the user's Python. */
export async function layOutPython(layout: Layout, use: Use): Promise<string[]> {
  const { copy, folder, commands, env } = use;
  const { virtualEnvironments, isPython } = surveyProject(copy, folder);
  const active = namedByVariables(env);
  const overlay = (base: Installation): string => {
    const target = placeFor(base, copy);
    if (!layout.overlays.some((each) => each.target === target)) {
      layout.overlays.push({ base, target });
    }
    return target;
  };
  for (const prefix of [...virtualEnvironments, ...active]) overlay(virtualEnvironmentAt(prefix));
  // Without it, a setup that begins with `uv venv` stops at the overlay.
  if (virtualEnvironments.length > 0) layout.variables.UV_VENV_CLEAR = "1";

  if (isPython && !env.VIRTUAL_ENV) {
    const [poetry, python] = await Promise.all([
      poetryEnvironment(copy, folder, env),
      defaultPython(folder, env),
    ]);
    if (poetry) layout.variables.VIRTUAL_ENV = overlay(virtualEnvironmentAt(poetry));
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

  // A command that spells out an environment's path gets that one, and no overlay.
  const spelledOut = commands.flatMap((command) => absolutePathsIn(command, userHome(env)))
    .flatMap((path) => virtualEnvironmentAround(path) ?? []).map(virtualEnvironmentAt);
  const bases = layout.overlays.map(({ base }) => base);
  // A committed environment comes with the copy's files, and must stay as it is.
  const committed = layout.overlays.map(({ target }) => virtualEnvironmentAt(target))
    .filter((installation) =>
      editablesIn([installation], copy).some(([path, counterpart]) => canStandIn(path, counterpart))
    );
  // On Windows a script is an executable that has its Python's path built in.
  const usedAsTheyAre = [...spelledOut, ...committed, ...(isWindows ? bases : [])];
  layout.pythonPath = editablesIn(usedAsTheyAre, copy)
    .flatMap(([path, counterpart]) => canStandIn(path, counterpart) ? counterpart : []);
  return [
    ...editablesIn([...bases, ...spelledOut], copy)
      .filter(([path, counterpart]) => !canStandIn(path, counterpart))
      .map(([path]) => `the editable install of ${relative(copy.from, path)}`),
    ...usedAsTheyAre.map(({ prefix }) => `the programs in ${join(prefix, SCRIPTS)}`),
  ];
}

/** Each editable folder in the project, with its place in the copy. */
function editablesIn(installations: Installation[], copy: Copy): [string, string][] {
  return [...new Set(installations.flatMap(editableFoldersOf))].flatMap((path) => {
    const counterpart = counterpartOf(copy, path);
    const isPackages = /[\\/](site|dist)-packages$/.test(path);
    return counterpart === undefined || isPackages ? [] : [[path, counterpart]];
  });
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
