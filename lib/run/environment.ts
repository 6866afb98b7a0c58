/** The variables with which a run starts its child, its setup and its check. */
import { RUN_VARIABLE } from "../system/host.ts";
import { type Environment, isWindows } from "../system/platform.ts";

export function insideRun(parent: Environment, directory: string, cwd: string): Environment {
  // Without this, an npm shim would take a `node.cmd` in the project for Node.
  const system = isWindows ? { NoDefaultCurrentDirectoryInExePath: "1" } : { PWD: cwd };
  // A parent inside a git hook would point the child's git at the user's own index.
  const inherited = Object.entries(parent)
    .filter(([name]) => !/^GIT_(DIR|WORK_TREE|INDEX_FILE)$/.test(name));
  return { ...Object.fromEntries(inherited), ...system, [RUN_VARIABLE]: directory };
}
