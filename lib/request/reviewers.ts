/** `--reviewer`: every reviewer must be ready to launch before the child starts. */
import { CommandError, explain, Refusal } from "../errors.ts";
import { say } from "../message.ts";
import { adapterOf } from "../registry/clis.ts";
import type { Model } from "../registry/model.ts";
import type { PlannedCli } from "../store/plan.ts";
import type { Host } from "../system/host.ts";
import { quoted } from "../text/display.ts";
import { findRepository } from "../work/index.ts";
import { chooseModels } from "./choices.ts";
import type { Request } from "./plan.ts";
import { planCli, withProgram } from "./plan-cli.ts";
import { readOnlySetup } from "./read-only.ts";

export async function planReviewers(
  host: Host,
  request: Request,
  models: Model[],
  readOnly: boolean,
): Promise<PlannedCli[]> {
  const { reviewer: names = [] } = request.options;
  if (names.length === 0) return [];
  if (readOnly) {
    throw new Refusal(
      say`--reviewer reviews changes, and a read-only run makes none: leave it out, or repeat
        --model for a second opinion`,
    );
  }
  if (!await findRepository(request.project, host.env)) {
    throw new Refusal(say`--reviewer needs git to see the changes: run git init, or leave it out`);
  }
  return await Promise.all(
    names.map((name) =>
      planReviewer(host, request, models, name).catch((error) => {
        if (!(error instanceof CommandError) || request.signal?.aborted) throw error;
        const text = say`--reviewer ${quoted(name)}: ${explain(error)}`;
        throw error instanceof Refusal ? new Refusal(text) : new CommandError(text, error.exitCode);
      })
    ),
  );
}

/** A reviewer always works in a copy, which covers whatever its read-only mode cannot turn off. */
async function planReviewer(
  host: Host,
  request: Request,
  models: Model[],
  name: string,
): Promise<PlannedCli> {
  const [choice] = chooseModels(
    { model: [name] },
    models,
    host.env,
    request.project,
    request.agents,
  );
  if (!choice || adapterOf(choice).readOnlyMode === "none") {
    throw new Refusal("it has no read-only mode that holds: ask the user for another reviewer");
  }
  const { args } = await readOnlySetup(adapterOf(choice), host.env, request);
  return await withProgram(host, request, planCli(choice, models, request, args), true);
}
