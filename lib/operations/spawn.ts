import fs from "node:fs";
import { join, relative } from "node:path";
import { type Brief, briefFromFile, briefFromText, titleOf } from "../capture/brief.ts";
import type { RunResult } from "../capture/result.ts";
import { FILE, RunDirectory } from "../capture/run-directory.ts";
import { CommandError, EXIT, orUndefined, Refusal } from "../errors.ts";
import type { Adapter } from "../registry/adapter.ts";
import { ADAPTERS } from "../registry/clis.ts";
import type { SpawnOptions } from "../request/launch-options.ts";
import { checkProject, checkRunDirectory } from "../request/places.ts";
import { planRuns, refuseInsideARun } from "../request/plan.ts";
import { readSchema } from "../request/schema.ts";
import {
  checkAgainstSession,
  type Session,
  sessionAfter,
  sessionFilesIn,
  sessionOfFiles,
} from "../request/session.ts";
import { blamingSettings, type Defaults, defaultsFor, readSettings } from "../request/settings.ts";
import { childCommand } from "../run/child-command.ts";
import type { Material } from "../run/create.ts";
import { REVIEW_TASK } from "../run/prompts/review.ts";
import { statePath } from "../store/home.ts";
import { isOurFile } from "../store/own-files.ts";
import type { Plan } from "../store/plan.ts";
import { latestRunOf } from "../store/sessions.ts";
import { linkStatus } from "../system/files.ts";
import type { Host } from "../system/host.ts";
import type { Command } from "../system/launch.ts";
import { quoted } from "../text/display.ts";
import { redact, secretsIn } from "../text/secrets.ts";
import { gitRootAbove, reviewDiff, treePath } from "../work/index.ts";
import type { Caller } from "./caller.ts";
import { launch } from "./launch.ts";
import { lastRunOfSession } from "./resume.ts";

/** More than any model can read. */
const DIFF_LIMIT = 4 * 1024 * 1024;

/** Hands a task to each model. Without a brief, it is `brief.md` in the run's directory. */
export async function spawn(
  host: Host,
  brief: Brief | undefined,
  options: SpawnOptions,
  caller: Caller = {},
): Promise<RunResult[]> {
  const planned = await plan(host, brief, options, caller);
  return await launch(host, planned, options.wait ?? planned.defaults.wait, caller);
}

export interface DryRun extends Pick<Plan, "backend" | "model" | "effort"> {
  cwd: string;
  command: string[];
  /** What the user's settings have added to the call. */
  settings: Defaults & { args?: string[] };
}

/** What `spawn` would launch. It writes nothing. */
export async function dryRun(
  host: Host,
  brief: Brief | undefined,
  options: SpawnOptions,
  { signal }: Caller = {},
): Promise<DryRun[]> {
  const { plans, defaults } = await plan(host, brief, options, { signal, dryRun: true });
  return plans.map((plan) => {
    const cwd = futureCwd(host, plan);
    const { program, args } = futureCommand(host, plan);
    const { backend, model, effort, extraArgs } = plan;
    const settings = { ...defaults, ...(extraArgs.length > 0 && { args: extraArgs }) };
    return { backend, model, effort, cwd, command: [program, ...args], settings };
  });
}

function futureCommand(host: Host, plan: Plan): Command {
  return childCommand(host, plan, {
    ...plan,
    runDirectory: plan.directory,
    cwd: futureCwd(host, plan),
    prompt: "",
    resumedId: plan.resumes?.sessionId ?? null,
  });
}

function futureCwd(host: Host, { project, worktree }: Plan): string {
  const root = gitRootAbove(project);
  if (!worktree || root === undefined) return project;
  return join(treePath(statePath(host, "worktrees", worktree.id), root), relative(root, project));
}

async function plan(
  host: Host,
  task: Brief | undefined,
  given: SpawnOptions,
  { signal, dryRun }: { signal?: AbortSignal; dryRun?: boolean },
): Promise<{ plans: Plan[]; defaults: Defaults } & Material> {
  refuseInsideARun(host);
  const { layersFor, cliArgs, agents } = readSettings(host.env);
  const { run, review, "resume-id": resumeId } = given;
  const project = checkProject(host.cwd, given.project ?? ".");
  const directory = run && checkRunDirectory(host.cwd, run, resumeId !== undefined);
  const brief = await briefFor(task, directory, review);
  const session = resumeId === undefined
    ? undefined
    : await sessionWithId(host, resumeId.trim(), directory, agents);
  const defaults = defaultsFor({ ...session && settledBy(session), ...given }, layersFor(project));
  const options = { ...defaults, ...given };
  const { backend, model: models = [], effort: efforts = [] } = options;
  if (models.length > 1 && (run ?? resumeId) !== undefined) {
    throw new Refusal("several models make several new runs: leave out --run and --resume-id");
  }
  const wish = { backend, model: models[0], effort: efforts.at(-1) || undefined };
  if (session) checkAgainstSession(wish, project, session, agents);
  const mask = (text: string): string => redact(text, secretsIn(host.env));
  const title = brief.text === REVIEW_TASK ? `Review since ${review}` : titleOf(mask(brief.text));
  const schema = given.schema ? await readSchema(host.cwd, given.schema) : null;
  const diff = review &&
    await reviewDiff(project, host.env, review, DIFF_LIMIT, isOurFile(host, project, directory));
  const request = {
    options,
    title,
    project,
    directory,
    session,
    schema,
    cliArgs,
    agents,
    signal,
    dryRun,
  };
  const plans = await planRuns(host, request).catch((error) => {
    const isMissing = error instanceof CommandError && error.exitCode === EXIT.notInstalled;
    if (isMissing && directory) leaveBlocked(new RunDirectory(directory), error.message);
    throw blamingSettings(error, defaults);
  });
  // An adapter refuses what it cannot put on its command line.
  for (const each of plans) futureCommand(host, each);
  const files = diff ? { [FILE.diff]: mask(diff.patch) } : {};
  return { plans, defaults, brief, files, messages: session?.undelivered };
}

/** The options about which a session leaves the settings no say. */
function settledBy({ backend, readOnly }: Session): SpawnOptions {
  return { backend, effort: [], "read-only": readOnly, worktree: false };
}

/** A parent that names the directory may be watching only its files. */
function leaveBlocked(directory: RunDirectory, cause: string): void {
  directory.write(FILE.answer, `VERDICT — BLOCKED: ${cause}\n`);
  directory.write(FILE.status, "no-verdict\n");
}

async function briefFor(
  given: Brief | undefined,
  directory: string | undefined,
  review: string | undefined,
): Promise<Brief> {
  const file = directory && join(directory, FILE.brief);
  if (!file || !linkStatus(file)) {
    if (given) return given;
    if (review !== undefined) return briefFromText(REVIEW_TASK);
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
  agents: readonly Adapter[],
): Promise<Session> {
  const files = sessionFilesIn(directory, sessionId, agents);
  const recorded = [files.backend, ...[...ADAPTERS, ...agents].map(({ name }) => name)]
    .map((backend) => latestRunOf(host, { backend, sessionId })).find(Boolean);
  return recorded
    ? sessionAfter(await lastRunOfSession(host, recorded), recorded.plan.id, agents)
    : sessionOfFiles(files, sessionId, agents);
}
