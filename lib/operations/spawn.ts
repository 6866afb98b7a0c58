import fs from "node:fs";
import { join, relative } from "node:path";
import { type Brief, briefFromFile, briefFromText, titleOf } from "../capture/brief.ts";
import type { RunResult } from "../capture/result.ts";
import { FILE, RunDirectory } from "../capture/run-directory.ts";
import { CommandError, EXIT, orUndefined, Refusal } from "../errors.ts";
import { say, suggest } from "../message.ts";
import type { Adapter } from "../registry/adapter.ts";
import { ADAPTERS } from "../registry/clis.ts";
import type { SpawnOptions } from "../request/launch-options.ts";
import { checkProject, checkRunDirectory } from "../request/places.ts";
import { planRuns } from "../request/plan.ts";
import { readSchema } from "../request/schema.ts";
import {
  checkAgainstSession,
  type Session,
  sessionAfter,
  sessionFilesIn,
  sessionOfFiles,
} from "../request/session.ts";
import {
  fromSettings,
  resolve,
  type Resolved,
  tableFolder,
  withSource,
} from "../request/resolve.ts";
import { readSettings } from "../request/settings.ts";
import { childCommand } from "../run/child/command.ts";
import { REVIEW_TASK } from "../run/prompts/review.ts";
import { hostForResume } from "../run/resume/environment.ts";
import { statePath } from "../store/home.ts";
import type { Plan } from "../store/plan.ts";
import { loadRecord } from "../store/records.ts";
import { latestRunOf } from "../store/sessions.ts";
import { linkStatus } from "../system/files.ts";
import type { Host } from "../system/host.ts";
import type { Command } from "../system/launch.ts";
import { quoted } from "../text/display.ts";
import { runSecrets } from "../system/run-secrets.ts";
import { redact } from "../text/secrets.ts";
import { gitRootAbove, treePath } from "../work/index.ts";
import type { Caller } from "./caller.ts";
import { launch } from "./launch.ts";
import { keyOfLaunch } from "./repeats.ts";
import { refuseInsideARun } from "./nesting.ts";
import { lastRunOfTask, type Planned } from "./resume.ts";
import { findSubject, renewSubject, withSubject } from "./review-subject.ts";

/** Hands a task to each model. Without a brief, it is `brief.md` in the run's directory. */
export async function spawn(
  host: Host,
  brief: Brief | undefined,
  options: SpawnOptions,
  caller: Caller = {},
): Promise<RunResult[]> {
  const planned = await plan(host, brief, options, caller);
  const { plans, secrets: _, ...material } = planned.launch;
  // To a repeat of the call, `last` is the run that the first one started, so the key has the word.
  const after = options.after?.includes("last") && options.after;
  const key = after
    ? await keyOfLaunch(host, plans.map((each) => ({ ...each, after })), material)
    : undefined;
  return await launch(
    planned.host,
    { ...planned.launch, key },
    planned.resolved.values.wait,
    caller,
  );
}

export interface DryRun extends Pick<Plan, "backend" | "model" | "effort"> {
  cwd: string;
  command: string[];
  /** What the user's settings have added to the call. */
  settings: SpawnOptions & { args?: string[] };
}

/** What `spawn` would launch. It writes nothing. */
export async function dryRun(
  host: Host,
  brief: Brief | undefined,
  options: SpawnOptions,
  { signal }: Caller = {},
): Promise<DryRun[]> {
  const { launch: { plans }, resolved } = await plan(host, brief, options, {
    signal,
    dryRun: true,
  });
  return plans.map((plan) => {
    const cwd = futureCwd(host, plan);
    const { program, args } = futureCommand(host, plan);
    const { backend, model, effort, extraArgs } = plan;
    const settings = {
      ...fromSettings(resolved),
      ...(extraArgs.length > 0 && { args: extraArgs }),
    };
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
): Promise<Planned & { resolved: Resolved }> {
  refuseInsideARun(host);
  const settings = readSettings(host.env);
  const { run, review, "resume-id": resumeId } = given;
  const here = checkProject(host.cwd, given.project ?? ".");
  const directory = run && checkRunDirectory(host.cwd, run, resumeId !== undefined);
  const brief = await briefFor(task, directory, review);
  const session = resumeId === undefined
    ? undefined
    : await sessionWithId(host, resumeId.trim(), directory, settings.agents);
  const subject = review === undefined
    ? session?.review && await renewSubject(host, here, session.review)
    : await findSubject(host, here, review, directory);
  const project = subject?.project ?? here;
  const resolved = resolve(given, {
    layers: settings.layersFor(project),
    isInGit: gitRootAbove(project) !== undefined,
    kept: session && { ...session.options, ...settledBy(session) },
  });
  const options = resolved.values;
  const { backend, model: models = [], effort: efforts = [] } = options;
  if (models.length > 1 && (run ?? resumeId) !== undefined) {
    const text =
      say`--model names several models, which make several new runs: leave out --run and --resume-id`;
    throw withSource(new Refusal(text), resolved);
  }
  const wish = { backend, model: models[0], effort: efforts.at(-1) || undefined };
  if (session) checkAgainstSession(wish, project, session, settings.agents);
  const latest = loadRecord(host, session?.follows ?? "");
  const { host: resuming, warnings } = latest
    ? hostForResume(host, latest)
    : { host, warnings: [] };
  const commands = [options.setup, options.verify];
  const secrets = runSecrets({ env: resuming.env, project, commands });
  const plans = await planRuns(resuming, {
    options,
    title: subject && brief.text === REVIEW_TASK
      ? subject.title
      : titleOf(redact(brief.text, secrets)),
    project,
    directory,
    session,
    schema: given.schema ? await readSchema(host.cwd, given.schema) : null,
    review: subject?.review,
    verifyIn: tableFolder(resolved, "verify"),
    ...settings,
    signal,
    dryRun,
  }).catch((error) => {
    const isMissing = error instanceof CommandError && error.exitCode === EXIT.notInstalled;
    if (isMissing && directory) leaveBlocked(new RunDirectory(directory), error.message);
    throw withSource(error, resolved);
  });
  // An adapter refuses what it cannot put on its command line.
  for (const each of plans) futureCommand(host, each);
  const material = withSubject({ brief, messages: session?.undelivered }, subject);
  return { host: resuming, launch: { plans, secrets, warnings, ...material }, resolved };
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
      say`there is no task: pass --task or --brief${file ? `, or write ${file}` : ""}`,
    );
  }
  // A pipe in its place would block for ever.
  if (!orUndefined(() => fs.statSync(file).isFile())) {
    throw new Refusal(`the brief ${quoted(file)} is not a regular file: write the task in one`);
  }
  const present = await briefFromFile(file);
  if (!given || given.text.trim() === present.text.trim()) return present;
  throw new Refusal(
    say`${quoted(file)} holds another task: leave out --task and --brief, or use a new directory`,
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
  if (!recorded) return sessionOfFiles(files, sessionId, agents);
  const latest = await lastRunOfTask(host, recorded);
  if (latest.sessionId === sessionId) return sessionAfter(latest, recorded.plan.id, agents);
  throw new Refusal(
    say`another session has taken this one's task over: ${suggest("resume", latest.plan.id)}`,
  );
}
