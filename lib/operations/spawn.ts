import fs from "node:fs";
import { join, relative } from "node:path";
import { type Brief, briefFromFile, titleOf } from "../capture/brief.ts";
import type { RunResult } from "../capture/result.ts";
import { FILE, RunDirectory } from "../capture/run-directory.ts";
import { CommandError, EXIT, orUndefined, Refusal } from "../errors.ts";
import { CLI_NAMES } from "../registry/clis.ts";
import type { SpawnOptions } from "../request/launch-options.ts";
import { checkProject, checkRunDirectory } from "../request/places.ts";
import { planRuns, refuseInsideARun } from "../request/plan.ts";
import {
  checkAgainstSession,
  type Session,
  sessionFilesIn,
  sessionOfFiles,
} from "../request/session.ts";
import { childCommand } from "../run/child-command.ts";
import { statePath } from "../store/home.ts";
import type { Plan } from "../store/plan.ts";
import { latestRunOf } from "../store/sessions.ts";
import { linkStatus } from "../system/files.ts";
import type { Host } from "../system/host.ts";
import { quoted } from "../text/display.ts";
import { redact, secretsIn } from "../text/secrets.ts";
import { gitRootAbove } from "../workspace/repository.ts";
import { treePath } from "../workspace/worktree-state.ts";
import type { Caller } from "./caller.ts";
import { launch } from "./launch.ts";
import { sessionOfRun } from "./resume.ts";

/** Hands a task to each model. Without a brief, it is `brief.md` in the run's directory. */
export async function spawn(
  host: Host,
  brief: Brief | undefined,
  options: SpawnOptions,
  caller: Caller = {},
): Promise<RunResult[]> {
  return await launch(host, await plan(host, brief, options, caller), options.wait, caller);
}

export interface DryRun extends Pick<Plan, "backend" | "model" | "effort"> {
  cwd: string;
  command: string[];
}

/** What `spawn` would launch. It writes nothing. */
export async function dryRun(
  host: Host,
  brief: Brief | undefined,
  options: SpawnOptions,
  { signal }: Caller = {},
): Promise<DryRun[]> {
  const { plans } = await plan(host, brief, options, { signal, dryRun: true });
  return plans.map((plan) => {
    const cwd = futureCwd(host, plan);
    const { program, args } = childCommand(host, plan, {
      ...plan,
      runDirectory: plan.directory,
      cwd,
      prompt: "",
      resumedId: plan.resumes?.sessionId ?? null,
    });
    const { backend, model, effort } = plan;
    return { backend, model, effort, cwd, command: [program, ...args] };
  });
}

function futureCwd(host: Host, { project, worktree }: Plan): string {
  const root = gitRootAbove(project);
  if (!worktree || root === undefined) return project;
  return join(treePath(statePath(host, "worktrees", worktree.id), root), relative(root, project));
}

async function plan(
  host: Host,
  given: Brief | undefined,
  options: SpawnOptions,
  { signal, dryRun }: { signal?: AbortSignal; dryRun?: boolean },
): Promise<{ plans: Plan[]; brief: Brief }> {
  refuseInsideARun(host);
  const { model: models = [], run, "resume-id": resumeId } = options;
  if (models.length > 1 && (run ?? resumeId) !== undefined) {
    throw new Refusal("several models make several new runs: leave out --run and --resume-id");
  }
  const project = checkProject(host.cwd, options.project ?? ".");
  const directory = run && checkRunDirectory(host.cwd, run, resumeId !== undefined);
  const brief = await briefFor(given, directory);
  const session = resumeId === undefined
    ? undefined
    : await sessionWithId(host, resumeId.trim(), directory);
  const wish = { backend: options.backend, model: models[0], effort: options.effort || undefined };
  if (session) checkAgainstSession(wish, project, session);
  const title = titleOf(redact(brief.text, secretsIn(host.env)));
  const request = { options, title, project, directory, session, signal, dryRun };
  const plans = await planRuns(host, request).catch((error) => {
    const isMissing = error instanceof CommandError && error.exitCode === EXIT.notInstalled;
    if (isMissing && directory) leaveBlocked(new RunDirectory(directory), error.message);
    throw error;
  });
  return { plans, brief };
}

/** A parent that names the directory may be watching only its files. */
function leaveBlocked(directory: RunDirectory, cause: string): void {
  directory.write(FILE.answer, `VERDICT — BLOCKED: ${cause}\n`);
  directory.write(FILE.status, "no-verdict\n");
}

async function briefFor(given: Brief | undefined, directory: string | undefined): Promise<Brief> {
  const file = directory && join(directory, FILE.brief);
  if (!file || !linkStatus(file)) {
    if (given) return given;
    throw new Refusal(
      `there is no task: pass --task or --brief${file ? `, or write ${file}` : ""}`,
    );
  }
  // A pipe in its place would block for ever.
  if (!orUndefined(() => fs.statSync(file).isFile())) {
    throw new Refusal(`the brief ${quoted(file)} is not a regular file: write the task in one`);
  }
  const present = await briefFromFile(file);
  if (!given || given.text.trim() === present.text.trim()) return present;
  throw new Refusal(
    `${quoted(file)} holds another task: leave out --task and --brief, or use a new directory`,
  );
}

/** The child could rewrite the copied files, their CLI included, so our record wins. */
async function sessionWithId(
  host: Host,
  sessionId: string,
  directory: string | undefined,
): Promise<Session> {
  const files = sessionFilesIn(directory, sessionId);
  const recorded = [files.backend, ...CLI_NAMES]
    .map((backend) => latestRunOf(host, { backend, sessionId })).find(Boolean);
  return recorded ? await sessionOfRun(host, recorded) : sessionOfFiles(files, sessionId);
}
