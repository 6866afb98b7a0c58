/** Finds the Python installations that a project's commands would use. */
import fs from "node:fs";
import { basename, delimiter, dirname, isAbsolute, join, relative, resolve } from "node:path";
import { orUndefined } from "../../errors.ts";
import { namesIn } from "../../system/files.ts";
import { findProgram } from "../../system/find-program.ts";
import { type Environment, pathWithin, userHome, variable } from "../../system/platform.ts";
import { probe } from "../../system/probe.ts";
import { MINUTE } from "../../text/duration.ts";
import type { Copy } from "../copy.ts";
import {
  type Installation,
  installationSchema,
  isVirtualEnvironment,
  SCRIPTS,
  virtualEnvironmentAt,
} from "./installation.ts";

const PROJECT_FILES = ["pyproject.toml", "setup.py", "setup.cfg", "requirements.txt"];
/** Deep enough for `services/api/.venv`. Every worktree pays for this search, so it is bounded. */
const DEPTH = 3;
const MOST_FOLDERS = 2000;
/** Asking poetry takes most of a second each time. */
const MOST_POETRY_PROJECTS = 12;

const DESCRIBE = `import json, os, site, sys, sysconfig
user = "PYTHONNOUSERSITE" not in os.environ
print(json.dumps({
  "prefix": sys.prefix, "interpreter": sys.executable,
  "sites": [site.getusersitepackages()] * user + site.getsitepackages(),
  "scripts": [os.path.join(site.getuserbase(), "bin")] * user
    + [sysconfig.get_path("scripts"), os.path.dirname(sys.executable)]}))`;

export interface Survey {
  /** The virtual environments among the project's own files. */
  virtualEnvironments: string[];
  /** The folders that hold a Python project, nearest first. */
  pythonFolders: string[];
}

/** Looks below the root and below `folder`, in the folders that the copy has too. */
export function surveyProject({ from, to }: Copy, folder: string): Survey {
  const found = new Set<string>();
  const pythonFolders = new Set<string>();
  const queue: [string, number][] = [[folder, DEPTH]];
  for (let above = folder; above.length > from.length;) queue.push([above = dirname(above), DEPTH]);
  for (const [parent, depth] of queue) {
    for (const entry of orUndefined(() => fs.readdirSync(parent, { withFileTypes: true })) ?? []) {
      const path = join(parent, entry.name);
      if (PROJECT_FILES.includes(entry.name)) pythonFolders.add(parent);
      if (entry.isFile()) continue;
      if (isVirtualEnvironment(path)) found.add(path);
      else if (
        depth > 1 && queue.length < MOST_FOLDERS && entry.isDirectory() &&
        !/^(\.|node_modules$)/.test(entry.name) && fs.existsSync(join(to, relative(from, path)))
      ) queue.push([path, depth - 1]);
    }
  }
  return { virtualEnvironments: [...found], pythonFolders: [...pythonFolders] };
}

/** The virtual environments that are active, or that uv is told to use. */
export function namedByVariables(env: Environment): string[] {
  const onPath = (variable(env, "PATH") ?? "").split(delimiter)
    .filter((folder) => basename(folder) === SCRIPTS).map((folder) => dirname(folder));
  return [env.VIRTUAL_ENV ?? "", env.UV_PROJECT_ENVIRONMENT ?? "", ...onPath]
    .filter((folder) => isAbsolute(folder) && isVirtualEnvironment(folder));
}

/** The virtual environment that holds this path, such as its `bin/pytest`. */
export function virtualEnvironmentAround(path: string): string | undefined {
  return [path, dirname(path), dirname(dirname(path))].find(isVirtualEnvironment);
}

/** Those that links in the user's own PATH folders lead to, as pipx and `uv tool` make them. */
export function linkedEnvironments(env: Environment): string[] {
  const home = userHome(env);
  const found = (variable(env, "PATH") ?? "").split(delimiter)
    .filter((folder) => home && isAbsolute(folder) && pathWithin(home, folder) !== undefined)
    .filter((folder) => !isVirtualEnvironment(dirname(folder)))
    .flatMap((folder) => namesIn(folder).map((name) => join(folder, name)))
    .flatMap((path) => orUndefined(() => resolve(dirname(path), fs.readlinkSync(path))) ?? [])
    .flatMap((target) => virtualEnvironmentAround(target) ?? []);
  return [...new Set(found)];
}

/**
 * Each of these projects that has one, with its environment. poetry names that after the project's
 * path, so in a copy it would make an empty one.
 */
export async function poetryEnvironments(
  folders: readonly string[],
  env: Environment,
): Promise<[string, string][]> {
  const program = findProgram("poetry", env);
  if (!program) return [];
  const projects = folders.filter((folder) =>
    fs.existsSync(join(folder, "poetry.lock")) && !isVirtualEnvironment(join(folder, ".venv"))
  );
  const found = await Promise.all(
    projects.slice(0, MOST_POETRY_PROJECTS).map(async (cwd) => {
      const { code, stdout } = await probe(
        { program, args: ["env", "info", "-p"], cwd, env },
        MINUTE,
      );
      if (code === null) throw new Error("poetry env info gave no answer");
      const prefix = stdout.trim().split("\n").at(-1) ?? "";
      return code === 0 && isVirtualEnvironment(prefix) ? [[cwd, prefix] as [string, string]] : [];
    }),
  );
  return found.flat();
}

/** What `python` starts in this folder, and its entry in PATH. It may be a version manager's shim. */
export async function defaultPython(
  cwd: string,
  env: Environment,
): Promise<{ installation: Installation; foundIn: string } | undefined> {
  const program = findProgram("python", env) ?? findProgram("python3", env);
  if (!program) return undefined;
  const { code, stdout } = await probe({ program, args: ["-I", "-c", DESCRIBE], cwd, env }, MINUTE);
  if (code === null) throw new Error(`${program} gave no answer`);
  // One that cannot start, or is too old for this, runs no tests of today's either.
  const described = orUndefined(() => installationSchema.parse(JSON.parse(stdout)));
  if (!described) return undefined;
  const { prefix, sites } = described;
  const installation = isVirtualEnvironment(prefix)
    ? virtualEnvironmentAt(prefix)
    : { ...described, sites: sites.filter((site) => fs.existsSync(site)) };
  return { installation, foundIn: dirname(program) };
}
