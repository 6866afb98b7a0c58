/** From a request to plans. Every check is made here, before anything is written or launched. */
import process from "node:process";
import { CommandError, EXIT, Refusal } from "../errors.ts";
import type { Adapter } from "../registry/adapter.ts";
import { cachedModels, withBuiltIns } from "../registry/catalogue.ts";
import { type Choice, resolveChoice } from "../registry/choice.ts";
import { adapterFor, environmentFor } from "../registry/clis.ts";
import type { Model } from "../registry/model.ts";
import { catalogueFile, newRunId, statePath, stateUnusable } from "../store/home.ts";
import type { Plan } from "../store/record.ts";
import { findProgram } from "../system/find-program.ts";
import { HOUR, MINUTE, SECOND } from "../text/duration.ts";
import { findRepository } from "../workspace/repository.ts";
import { RUN_VARIABLE } from "./child-command.ts";
import { checkImage, realPathOfFuture } from "./places.ts";
import type { Session } from "./session.ts";

const DEFAULT_TIMEOUT_MS = 4 * HOUR;
const DEFAULT_IDLE_TIMEOUT_MS = 30 * MINUTE;
const CATALOGUE_TIMEOUT_MS = 15 * SECOND;

export interface Request {
  backend?: string;
  models?: string[];
  effort?: string;
  /** Checked already, as is `directory`. */
  project: string;
  directory?: string;
  session?: Session;
  images?: string[];
  readOnly?: boolean;
  worktree?: boolean;
  verify?: string;
  timeoutMs?: number;
  idleTimeoutMs?: number;
  limitRetry?: boolean;
  background?: boolean;
  dryRun?: boolean;
}

export function refuseInsideARun(): void {
  if (!process.env[RUN_VARIABLE]) return;
  throw new Refusal(`${RUN_VARIABLE} is set, so you are the worker: do the task yourself`);
}

/** One plan for each model. */
export async function planRuns(request: Request): Promise<Plan[]> {
  const { backend, effort, session, models: names = [] } = request;
  const models = withBuiltIns(cachedModels(catalogueFile()));
  const choices: Choice[] = session ? [session] : (names.length > 0 ? names : [undefined])
    .map((model) => resolveChoice({ backend, model, effort }, models));
  const plans: Plan[] = [];
  for (const choice of choices) plans.push(await planRun(request, choice, models));
  return await Promise.all(plans.map((plan) => withProgram(plan, request.dryRun ?? false)));
}

async function planRun(request: Request, choice: Choice, models: Model[]): Promise<Plan> {
  const { backend, model, effort } = choice;
  const adapter = adapterFor(backend);
  const { session, images = [] } = request;
  if (images.length > 0 && !adapter.takesImages) {
    throw new Refusal(`--image works with codex only, not ${backend}: name the file in the brief`);
  }
  const readOnly = Boolean(request.readOnly || session?.readOnly);
  if (readOnly && adapter.readOnlyMode === "none") {
    throw new Refusal(`${backend} has no read-only mode that holds: use --worktree instead`);
  }
  const id = newRunId(Date.now());
  const listed = models.find((each) => each.cli === backend && each.id === model);
  const { usd_per_mtok_in: usdPerMtokIn = null, usd_per_mtok_out: usdPerMtokOut = null } = listed ??
    {};
  return {
    id,
    directory: request.directory ?? ownDirectory(id),
    ownsDirectory: request.directory === undefined,
    project: request.project,
    backend,
    program: adapter.binary,
    model,
    modelArgument: model,
    effort,
    price: usdPerMtokIn === null || usdPerMtokOut === null ? null : { usdPerMtokIn, usdPerMtokOut },
    images: images.map(checkImage),
    readOnly,
    worktree: await worktreeFor(request, adapter, readOnly, id),
    verify: request.verify ?? null,
    timeoutMs: request.timeoutMs ?? DEFAULT_TIMEOUT_MS,
    idleTimeoutMs: request.idleTimeoutMs ?? DEFAULT_IDLE_TIMEOUT_MS,
    waitsForLimit: !request.limitRetry,
    background: request.background ?? false,
    resumes: session?.resumes ?? null,
  };
}

function ownDirectory(id: string): string {
  try {
    return realPathOfFuture(statePath("runs", id));
  } catch (error) {
    throw stateUnusable(error);
  }
}

async function worktreeFor(
  { session, worktree, models = [], project }: Request,
  adapter: Adapter,
  readOnly: boolean,
  id: string,
): Promise<Plan["worktree"]> {
  if (session?.worktree) return session.worktree;
  const isRequired = worktree || (models.length > 1 && !readOnly);
  if (!isRequired && !(readOnly && adapter.readOnlyMode === "unproven")) return null;
  if (!await findRepository(project)) {
    if (!isRequired) return null;
    throw new Refusal(
      worktree
        ? "--worktree needs git and a project in a git repository: run git init, or leave it out"
        : "several models need a git worktree each: run git init in the project, or add --read-only",
    );
  }
  if (session) {
    throw new Refusal(
      "the session works in the project and cannot move to a worktree: start a new run",
    );
  }
  return { id, throwaway: readOnly };
}

async function withProgram(plan: Plan, dryRun: boolean): Promise<Plan> {
  const adapter = adapterFor(plan.backend);
  const program = findProgram(adapter.binary);
  if (program === undefined && !dryRun) {
    throw new CommandError(
      `${adapter.binary} is not installed, or not on PATH: install it, or ask the user`,
      EXIT.notInstalled,
    );
  }
  const { model, effort } = plan;
  const modelArgument = adapter.modelWithEffort && model !== null && effort !== null
    ? adapter.modelWithEffort(model, effort, program ? await listedIds(adapter, program, plan) : [])
    : model;
  return { ...plan, program: program ?? plan.program, modelArgument };
}

async function listedIds(adapter: Adapter, program: string, { project }: Plan): Promise<string[]> {
  if (!adapter.catalogue) return [];
  const { probe } = await import("../system/probe.ts");
  const env = environmentFor(adapter, process.env);
  const command = { program, args: adapter.catalogue.args, env, cwd: project };
  return adapter.catalogue.read(await probe(command, CATALOGUE_TIMEOUT_MS)).map(({ id }) => id);
}
