/**
 * copilot refuses a command whose program is a link that leaves the project, as the interpreter of
 * every Python environment is. It has no narrower way to allow one than to add the link's folder.
 */
import { delimiter, dirname, join } from "node:path";
import type { LaunchRequest } from "../../adapter.ts";

const PYTHON_PROJECT = /^(pyproject\.toml|setup\.py|requirements.*\.txt|Pipfile)$/;

export function interpreterFolders({ cwd, user: { files, environment } }: LaunchRequest): string[] {
  const names = files.names(cwd);
  const existing = names.filter((name) => files.exists(join(cwd, name, "bin", "python")))
    .map((name) => join(cwd, name, "bin", "python"));
  // An environment that the child makes will link to this one.
  const onPath = names.some((name) => PYTHON_PROJECT.test(name))
    ? environment.PATH?.split(delimiter).map((folder) => join(folder, "python3")).find(files.exists)
    : undefined;
  const targets = [...existing, onPath].flatMap((path) => (path && files.realPath(path)) ?? []);
  return [...new Set(targets.map((target) => dirname(target)))];
}
