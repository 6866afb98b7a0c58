import fs from "node:fs";
import { join } from "node:path";
import { FILE } from "../capture/run-directory.ts";
import { userOf } from "../health/ask.ts";
import type { Invocation } from "../registry/adapter.ts";
import { adapterOf, environmentFor } from "../registry/clis.ts";
import { argsUnderReadOnly } from "../registry/user-args.ts";
import type { Plan } from "../store/plan.ts";
import { findProgram } from "../system/find-program.ts";
import type { Host } from "../system/host.ts";
import type { Command } from "../system/launch.ts";
import { insideRun } from "./environment.ts";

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
  /** The CLI has refused its usual permission mode. */
  fallback?: boolean;
}

export interface ChildCommand extends Command, Pick<Invocation, "policy" | "bridgedTurn"> {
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
  const env = insideRun(environmentFor(adapter, host.env, invocation), runDirectory, cwd);
  // A version manager's path for one shell is gone after a reboot.
  const moved = fs.existsSync(plan.program) ? undefined : findProgram(adapter.binary, host.env);
  return {
    args: invocation.args,
    input: invocation.input,
    bridgedTurn: invocation.bridgedTurn,
    policy: invocation.policy,
    program: moved ?? plan.program,
    cwd,
    env,
    sessionId,
  };
}
