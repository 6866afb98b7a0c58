/** From a request to plans. Every check is made here, before anything is written or launched. */
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { CommandError, EXIT, messageOf, Refusal } from "../errors.ts";
import { ask, type InstalledCli, userOf } from "../health/ask.ts";
import type { Adapter } from "../registry/adapter.ts";
import { cachedModels, withBuiltIns } from "../registry/catalogue.ts";
import type { Choice } from "../registry/choice.ts";
import { adapterOf } from "../registry/clis.ts";
import type { Model } from "../registry/model.ts";
import { catalogueFile, newRunId, statePath, stateUnusable } from "../store/home.ts";
import type { Plan } from "../store/plan.ts";
import { realPathOfFuture, remove } from "../system/files.ts";
import { findProgram } from "../system/find-program.ts";
import { type Host, isInsideARun, RUN_VARIABLE } from "../system/host.ts";
import { runSecrets } from "../system/run-secrets.ts";
import { redact } from "../text/secrets.ts";
import { spokenSelf } from "../system/self.ts";
import { HOUR, MINUTE, SECOND } from "../text/duration.ts";
import { PRODUCT } from "../version.ts";
import { findRepository } from "../work/index.ts";
import { chooseModels } from "./choices.ts";
import { checkExtras } from "./extras.ts";
import type { SpawnOptions } from "./launch-options.ts";
import { readOnlySetup } from "./read-only.ts";
import type { Session } from "./session.ts";

const DEFAULT_TIMEOUT_MS = 4 * HOUR;
const DEFAULT_IDLE_TIMEOUT_MS = 30 * MINUTE;
const CATALOGUE_TIMEOUT_MS = 30 * SECOND;

export interface Request {
  options: SpawnOptions;
  title: string;
  /** Checked already, as is `directory`. */
  project: string;
  directory?: string;
  session?: Session;
  /** Read and checked already. */
  schema?: string | null;
  /** From the settings. */
  cliArgs?: Map<string, string[]>;
  agents?: readonly Adapter[];
  /** Its CLI need not be installed. */
  dryRun?: boolean;
  signal?: AbortSignal;
}

export function refuseInsideARun(host: Host): void {
  if (!isInsideARun(host)) return;
  throw new Refusal(`${RUN_VARIABLE} is set, so you are the worker: do the task yourself`);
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
  const callId = plans[0]?.id ?? null;
  return await Promise.all(plans.map((plan) => withProgram(host, request, { ...plan, callId })));
}

async function planRun(
  host: Host,
  request: Request,
  { backend, agent, model, effort }: Choice,
  models: Model[],
): Promise<Plan> {
  const adapter = adapterOf({ backend, agent });
  const { session, project } = request;
  const options = { ...session?.options, ...request.options };
  const readOnly = Boolean(options["read-only"] || options.review || session?.readOnly);
  checkFixRounds(options, readOnly);
  if (readOnly && adapter.readOnlyMode === "none") {
    throw new Refusal(`${backend} has no read-only mode that holds: use --worktree instead`);
  }
  const startedAt = host.clock.now();
  const id = newRunId(startedAt);
  const { args, gap } = readOnly ? await readOnlySetup(adapter, host.env, request) : { args: [] };
  // A session cannot leave its folder, so one that began in the project stays there.
  const needsCopy = readOnly && (adapter.readOnlyMode !== "holds" || Boolean(gap && !session));
  const worktree = await worktreeFor(host, request, needsCopy, readOnly, id);
  if (gap && !worktree) {
    const fix = session ? "start a new run" : "run git init, so that it gets a throwaway copy";
    throw new Refusal(
      `--read-only cannot turn off ${backend}'s ${gap}: ${fix}, or use another CLI`,
    );
  }
  if (readOnly && !worktree && adapter.readOnlyMode === "copy") {
    throw new Refusal(
      `only a throwaway worktree keeps ${backend} read-only: run git init, or use another CLI`,
    );
  }
  if (options.setup && !worktree) {
    throw new Refusal("--setup prepares a worktree: add --worktree, or run the command yourself");
  }
  return {
    id,
    callId: null,
    title: request.title,
    startedAt,
    directory: request.directory ?? ownDirectory(host, id),
    ownsDirectory: request.directory === undefined,
    recorded: true,
    self: spokenSelf(),
    project,
    backend,
    program: adapter.binary,
    agent,
    model,
    modelArgument: model,
    effort,
    price: priceOf(models.find((each) => each.cli === backend && each.id === model)),
    ...checkExtras(host.cwd, adapter, options, { project, readOnly, worktree }),
    extraArgs: request.cliArgs?.get(backend) ?? [],
    readOnly,
    readOnlyArgs: args,
    worktree,
    setup: options.setup || null,
    verify: options.verify || null,
    verifyShown: options.verify
      ? redact(options.verify, runSecrets({ env: host.env, project, commands: [options.verify] }))
      : null,
    verifyIn: null,
    reviewers: [],
    fixRounds: options["fix-rounds"] ?? 0,
    failedCheck: null,
    review: options.review
      ? { base: options.review, isRun: false, isNew: true }
      : session?.review ?? null,
    reviewOf: null,
    schema: request.schema ?? null,
    opensSession: false,
    timeoutMs: options.timeout ?? DEFAULT_TIMEOUT_MS,
    idleTimeoutMs: options["idle-timeout"] ?? DEFAULT_IDLE_TIMEOUT_MS,
    waitsForLimit: !options["limit-retry"],
    budget: { usd: null, tokens: null },
    after: [],
    parallel: null,
    notify: null,
    follows: session?.resumes.runId ?? null,
    replaces: null,
    resumes: session?.resumes ?? null,
  };
}

function checkFixRounds({ "fix-rounds": rounds, verify }: SpawnOptions, readOnly: boolean): void {
  if (rounds && readOnly) {
    throw new Refusal("--fix-rounds needs a child that can write: leave it out of a read-only run");
  }
  if (rounds && !verify) throw new Refusal("--fix-rounds needs a check: add --verify CMD");
}

function priceOf(model: Model | undefined): Plan["price"] {
  const { usd_per_mtok_in: usdPerMtokIn = null, usd_per_mtok_out: usdPerMtokOut = null } = model ??
    {};
  return usdPerMtokIn === null || usdPerMtokOut === null ? null : { usdPerMtokIn, usdPerMtokOut };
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
  { session, project, options: { worktree, model: models = [] } }: Request,
  needsCopy: boolean,
  readOnly: boolean,
  id: string,
): Promise<Plan["worktree"]> {
  if (session?.worktree) return session.worktree;
  const isRequired = worktree || (models.length > 1 && !readOnly);
  if (!isRequired && !needsCopy) return null;
  const repository = await findRepository(project, host.env).catch((error) => {
    throw new Refusal(messageOf(error));
  });
  if (!repository) {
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

async function withProgram({ env }: Host, { dryRun, signal }: Request, plan: Plan): Promise<Plan> {
  const adapter = adapterOf(plan);
  const program = findProgram(adapter.binary, env);
  if (program === undefined && !dryRun) {
    throw new CommandError(
      `${adapter.binary} is not installed, or not on PATH: install it, or ask the user`,
      EXIT.notInstalled,
    );
  }
  const { model, effort } = plan;
  const planned = { ...plan, program: program ?? plan.program };
  const cli = program === undefined ? undefined : { adapter, program, env, signal };
  if (cli && model === null && plan.resumes === null) await checkDefaultModel(cli);
  if (!adapter.modelWithEffort || model === null || effort === null) return planned;
  const listed = cli ? await listedModels(cli) : [];
  return { ...planned, modelArgument: adapter.modelWithEffort(model, effort, listed) };
}

async function checkDefaultModel(cli: InstalledCli): Promise<void> {
  const check = cli.adapter.defaultModelCheck?.(userOf(cli.adapter, cli.env));
  const objection = check?.read(await ask(cli, check));
  if (objection) throw new Refusal(objection);
}

/** Asked from an empty folder: in the project, the CLI would load its hooks. */
async function listedModels(cli: InstalledCli): Promise<Model[]> {
  const { catalogue } = cli.adapter;
  if (!catalogue) return [];
  const cwd = fs.mkdtempSync(join(tmpdir(), `${PRODUCT}-`));
  try {
    const reply = await ask({ ...cli, cwd }, catalogue, CATALOGUE_TIMEOUT_MS);
    return catalogue.read(reply);
  } finally {
    remove(cwd);
  }
}
