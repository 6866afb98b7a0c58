/** How one CLI is to be started, as a run's child or as its reviewer. */
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { CommandError, EXIT, Refusal } from "../errors.ts";
import { ask, type InstalledCli, userOf } from "../health/ask.ts";
import type { Choice } from "../registry/choice.ts";
import { adapterOf } from "../registry/clis.ts";
import type { Model } from "../registry/model.ts";
import type { PlannedCli } from "../store/plan.ts";
import { remove } from "../system/files.ts";
import { findProgram } from "../system/find-program.ts";
import type { Host } from "../system/host.ts";
import { SECOND } from "../text/duration.ts";
import { PRODUCT } from "../version.ts";
import { priceOf } from "./budget.ts";
import type { Request } from "./plan.ts";

const CATALOGUE_TIMEOUT_MS = 30 * SECOND;

/** Its program is only named, until `withProgram` has found it. */
export function planCli(
  { backend, agent, model, effort }: Choice,
  models: readonly Model[],
  { cliArgs }: Request,
  readOnlyArgs: string[],
): PlannedCli {
  return {
    backend,
    program: adapterOf({ backend, agent }).binary,
    agent,
    model,
    modelArgument: model,
    effort,
    price: priceOf({ backend, model }, models),
    readOnlyArgs,
    extraArgs: cliArgs?.get(backend) ?? [],
  };
}

export async function withProgram<Planned extends PlannedCli>(
  { env }: Host,
  { dryRun, signal }: Request,
  plan: Planned,
  isNewSession: boolean,
): Promise<Planned> {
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
  if (cli && model === null && isNewSession) await checkDefaultModel(cli);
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
