import { join } from "node:path";
import process from "node:process";
import { FILE } from "../capture/run-directory.ts";
import { adapterFor, environmentFor } from "../registry/clis.ts";
import type { Plan } from "../store/record.ts";
import type { Command } from "../system/launch.ts";
import { type Environment, isWindows } from "../system/platform.ts";

/** Set for everything that a run starts; a launch under it is refused. */
export const RUN_VARIABLE = "HARNESS_SUBAGENT_RUN";

export interface Launch {
  /** The attempt's own directory. */
  directory: string;
  cwd: string;
  prompt: string;
  images: readonly string[];
  resumedId: string | null;
  /** What remains of the run's time limit. */
  timeoutMs: number;
}

export function childCommand(plan: Plan, launch: Launch): Command & { sessionId: string | null } {
  const adapter = adapterFor(plan.backend);
  const { directory, cwd, resumedId } = launch;
  const sessionId = resumedId ?? (adapter.preassignsSession ? crypto.randomUUID() : null);
  const invocation = adapter.invocation({
    ...launch,
    promptFile: join(directory, FILE.prompt),
    logFile: join(directory, FILE.cliLog),
    // A second attempt's directory lies inside it.
    runDirectory: plan.directory,
    model: plan.modelArgument,
    effort: plan.effort,
    readOnly: plan.readOnly,
    sessionId,
    resuming: resumedId !== null,
  });
  const env = insideRun(environmentFor(adapter, process.env), directory, cwd);
  return { ...invocation, program: plan.program, cwd, env, sessionId };
}

export function insideRun(parent: Environment, directory: string, cwd: string): Environment {
  // Without this, an npm shim would take a `node.cmd` in the project for Node.
  const system = isWindows ? { NoDefaultCurrentDirectoryInExePath: "1" } : { PWD: cwd };
  // A parent inside a git hook would point the child's git at the user's own index.
  const inherited = Object.entries(parent)
    .filter(([name]) => !/^GIT_(DIR|WORK_TREE|INDEX_FILE)$/.test(name));
  return { ...Object.fromEntries(inherited), ...system, [RUN_VARIABLE]: directory };
}
