import fs from "node:fs";
import { dirname, join } from "node:path";
import { FILE } from "../../capture/run-directory.ts";
import { userOf } from "../../health/ask.ts";
import { variableRoles } from "../../health/variables.ts";
import type { Invocation } from "../../registry/adapter.ts";
import { adapterOf, environmentFor } from "../../registry/clis.ts";
import { argsUnderReadOnly } from "../../registry/user-args.ts";
import type { Plan } from "../../store/plan.ts";
import { findProgram } from "../../system/find-program.ts";
import type { Host } from "../../system/host.ts";
import type { Command } from "../../system/launch.ts";
import { gitRootAbove } from "../../work/index.ts";
import { type Copy, insideRun } from "../environment.ts";

export interface TurnInput {
  runDirectory: string;
  /** Where the turn's own files go: the run's directory, or one inside it. */
  directory: string;
  cwd: string;
  prompt: string;
  images: readonly string[];
  resumedId: string | null;
  /** What remains of the run's time limit. */
  timeoutMs: number;
  /** What remains of the run's cap on its cost. */
  usdLeft?: number | null;
  /** The worktree, if the run has one. */
  copy?: Copy;
  /** The CLI has refused its usual permission mode. */
  fallback?: boolean;
}

export interface ChildCommand
  extends Command, Pick<Invocation, "policy" | "bridgedTurn" | "warning"> {
  sessionId: string | null;
}

export function childCommand(
  host: Host,
  plan: Plan,
  turn: TurnInput,
): ChildCommand {
  const adapter = adapterOf(plan);
  const { runDirectory, directory, cwd, resumedId } = turn;
  const sessionId = resumedId ?? (adapter.preassignsSession ? crypto.randomUUID() : null);
  const invocation = adapter.invocation({
    ...turn,
    user: userOf(adapter, host.env),
    projectFolders: foldersDownTo(plan.project),
    promptFile: join(directory, FILE.prompt),
    logFile: join(directory, FILE.cliLog),
    policyFile: join(directory, FILE.cliPolicy),
    model: plan.modelArgument,
    effort: plan.effort,
    readOnly: plan.readOnly,
    userArgs: plan.readOnly ? argsUnderReadOnly(adapter, plan.extraArgs).kept : plan.extraArgs,
    readOnlyArgs: plan.readOnlyArgs,
    addDirs: plan.addDirs.filter((folder) => fs.existsSync(folder)),
    web: plan.web,
    sessionId,
    resuming: resumedId !== null,
  });
  const own = environmentFor(adapter, host.env, invocation);
  // A login or a configuration that lies in the project is still read from there.
  const roleOf = variableRoles(adapter, host.env);
  const unmoved = Object.entries(own)
    .filter(([name]) => roleOf(name) !== undefined || name in (invocation.environment ?? {}));
  const env = { ...insideRun(own, runDirectory, cwd, turn.copy), ...Object.fromEntries(unmoved) };
  // A version manager's path for one shell is gone after a reboot.
  const moved = fs.existsSync(plan.program) ? undefined : findProgram(adapter.binary, host.env);
  return {
    args: invocation.args,
    input: invocation.input,
    bridgedTurn: invocation.bridgedTurn,
    policy: invocation.policy,
    warning: invocation.warning,
    program: moved ?? plan.program,
    cwd,
    env,
    sessionId,
  };
}

/** From the root of the folder's repository, or just the folder outside one. */
function foldersDownTo(folder: string, root = gitRootAbove(folder) ?? folder): string[] {
  return folder === root ? [folder] : [...foldersDownTo(dirname(folder), root), folder];
}
