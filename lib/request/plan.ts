/** From a request to plans. Every check is made here, before anything is written or launched. */
import { refuseProjectPath } from "../check/own-path.ts";
import { messageOf, Refusal } from "../errors.ts";
import { type Message, say } from "../message.ts";
import type { Adapter } from "../registry/adapter.ts";
import { cachedModels, withBuiltIns } from "../registry/catalogue.ts";
import type { Choice } from "../registry/choice.ts";
import { adapterOf } from "../registry/clis.ts";
import type { Model } from "../registry/model.ts";
import { catalogueFile, newRunId, statePath, stateUnusable } from "../store/home.ts";
import { resolveAfter } from "../store/lookup.ts";
import type { Plan } from "../store/plan.ts";
import { realPathOfFuture } from "../system/files.ts";
import type { Host } from "../system/host.ts";
import { runSecrets } from "../system/run-secrets.ts";
import { spokenSelf } from "../system/self.ts";
import { redact } from "../text/secrets.ts";
import { findRepository } from "../work/index.ts";
import { withBudget } from "./budget.ts";
import { chooseModels } from "./choices.ts";
import { checkExtras } from "./extras.ts";
import { type SpawnOptions, TABLE } from "./launch-options.ts";
import { planCli, withProgram } from "./plan-cli.ts";
import { readOnlySetup } from "./read-only.ts";
import { planReviewers } from "./reviewers.ts";
import type { Session } from "./session.ts";

export interface Request {
  options: SpawnOptions;
  title: string;
  /** Checked already, as is `directory`. */
  project: string;
  directory?: string;
  session?: Session;
  /** Read and checked already. */
  schema?: string | null;
  review?: Plan["review"];
  /** From the settings. */
  verifyIn?: string | null;
  notify?: string[] | null;
  cliArgs?: Map<string, string[]>;
  agents?: readonly Adapter[];
  /** Its CLI need not be installed. */
  dryRun?: boolean;
  signal?: AbortSignal;
}

/** One plan for each model. */
export async function planRuns(host: Host, request: Request): Promise<Plan[]> {
  const { session, options } = request;
  const models = withBuiltIns(cachedModels(catalogueFile(host)));
  const choices = session
    ? [session]
    : chooseModels(options, models, host.env, request.project, request.agents);
  const plans: Plan[] = [];
  for (const choice of choices) plans.push(await planRun(host, request, choice, models));
  const reviewers = await planReviewers(host, request, models, isReadOnly(request));
  const callId = plans[0]?.id ?? null;
  return await Promise.all(plans.map(async (plan) => {
    const rivals = plans.map(({ id }) => id).filter((id) => id !== plan.id);
    const found = await withProgram(
      host,
      request,
      { ...plan, callId, rivals, reviewers },
      !plan.resumes,
    );
    return await withBudget(found, host.env, request.signal);
  }));
}

function isReadOnly({ options, review, session }: Request): boolean {
  return Boolean(options["read-only"] || review || session?.readOnly);
}

async function planRun(
  host: Host,
  request: Request,
  choice: Choice,
  models: Model[],
): Promise<Plan> {
  const adapter = adapterOf(choice);
  const { options, session, project } = request;
  const readOnly = isReadOnly(request);
  checkFixRounds(options, readOnly);
  const after = resolveAfter(host, options.after ?? [], project);
  if (readOnly && adapter.readOnlyMode === "none") {
    throw new Refusal(
      say`${adapter.name} has no read-only mode that holds: use --worktree instead`,
    );
  }
  const startedAt = host.clock.now();
  const id = newRunId(startedAt);
  const { args, gap } = readOnly ? await readOnlySetup(adapter, host.env, request) : { args: [] };
  // A session cannot leave its folder, so one that began in the project stays there.
  const needsCopy = readOnly &&
    (adapter.readOnlyMode !== "holds" || Boolean(gap && !session?.resumes));
  const worktree = await worktreeFor(host, request, needsCopy, id);
  if (!worktree) checkInPlace(request, adapter, gap);
  else checkCommands(host, request);
  const { setup, verify } = options;
  const secrets = verify ? runSecrets({ env: host.env, project, commands: [setup, verify] }) : [];
  return {
    id,
    callId: null,
    rivals: [],
    title: request.title,
    startedAt,
    directory: request.directory ?? ownDirectory(host, id),
    ownsDirectory: request.directory === undefined,
    recorded: true,
    self: spokenSelf(),
    project,
    ...planCli(choice, models, request, args),
    ...checkExtras(host.cwd, adapter, options, { project, readOnly, worktree }),
    readOnly,
    worktree,
    setup: setup || null,
    verify: verify || null,
    verifyShown: verify ? redact(verify, secrets) : null,
    verifyIn: request.verifyIn ?? null,
    reviewers: [],
    fixRounds: options["fix-rounds"] ?? TABLE["fix-rounds"].default,
    failedCheck: null,
    review: request.review ?? null,
    reviewOf: null,
    schema: request.schema ?? null,
    opensSession: false,
    timeoutMs: options.timeout ?? TABLE.timeout.default,
    idleTimeoutMs: options["idle-timeout"] ?? TABLE["idle-timeout"].default,
    waitsForLimit: !options["limit-retry"],
    budget: { usd: options["max-usd"] ?? null, tokens: options["max-tokens"] ?? null },
    after,
    parallel: options.parallel ?? null,
    notify: request.notify ?? null,
    follows: session?.follows ?? null,
    replaces: session?.replaces ?? null,
    resumes: session?.resumes ?? null,
  };
}

function checkFixRounds(options: SpawnOptions, readOnly: boolean): void {
  const { "fix-rounds": rounds, verify, reviewer = [] } = options;
  if (rounds && readOnly) {
    throw new Refusal(
      say`--fix-rounds needs a child that can write: leave it out of a read-only run`,
    );
  }
  if (rounds && !verify && reviewer.length === 0) {
    throw new Refusal(
      say`--fix-rounds needs a check or a reviewer: add --verify CMD or --reviewer MODEL`,
    );
  }
}

/** `gap` is what the CLI's read-only mode cannot turn off. */
function checkInPlace(request: Request, { name, readOnlyMode }: Adapter, gap?: string): void {
  if (gap) {
    const fix = request.session?.resumes
      ? "start a new run"
      : "run git init, so that it gets a throwaway copy";
    throw new Refusal(
      say`--read-only cannot turn off ${name}'s ${gap}: ${fix}, or use another CLI`,
    );
  }
  if (isReadOnly(request) && readOnlyMode === "copy") {
    throw new Refusal(
      `only a throwaway worktree keeps ${name} read-only: run git init, or use another CLI`,
    );
  }
  if (request.options.setup) {
    throw new Refusal(
      say`--setup prepares a worktree: add --worktree, or run the command yourself`,
    );
  }
}

function checkCommands({ env }: Host, { options, project }: Request): void {
  for (const name of ["setup", "verify"] as const) {
    const command = options[name];
    if (command) refuseProjectPath(name, command, project, env);
  }
}

function ownDirectory(host: Host, id: string): string {
  try {
    return realPathOfFuture(statePath(host, "runs", id));
  } catch (error) {
    throw stateUnusable(error);
  }
}

async function worktreeFor(
  host: Host,
  request: Request,
  needsCopy: boolean,
  id: string,
): Promise<Plan["worktree"]> {
  const { session, project } = request;
  if (session?.worktree) return session.worktree;
  const lackOfGit = whyWorktree(request);
  if (!lackOfGit && !needsCopy) return null;
  const repository = await findRepository(project, host.env).catch((error) => {
    throw new Refusal(messageOf(error));
  });
  if (!repository) {
    if (!lackOfGit) return null;
    throw new Refusal(lackOfGit);
  }
  if (session?.resumes) {
    throw new Refusal(
      "the session works in the project and cannot move to a worktree: start a new run",
    );
  }
  return { id, throwaway: isReadOnly(request) };
}

/** If the call cannot do without a worktree: what to say where there is no git. */
function whyWorktree(request: Request): Message | undefined {
  const { worktree, after = [], model: models = [] } = request.options;
  if (worktree) {
    return say`--worktree needs git and a project in a git repository: run git init, or leave it out`;
  }
  if (after.length > 0) {
    return say`--after needs git, to start from another run's work: run git init`;
  }
  if (request.review?.isRun) {
    return say`--review needs git, and the run's project is no longer in it`;
  }
  if (models.length < 2 || isReadOnly(request)) return undefined;
  return say`several models need a git worktree each: run git init in the project, or add --read-only`;
}
