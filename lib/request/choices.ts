/** Which CLI, model and effort each run of a call gets. */
import { Refusal } from "../errors.ts";
import { FILES, settingsOf } from "../health/ask.ts";
import { say } from "../message.ts";
import type { Adapter } from "../registry/adapter.ts";
import { type Choice, resolveChoice, withNamedCli } from "../registry/choice.ts";
import { adapterOf, ADAPTERS } from "../registry/clis.ts";
import { type Model, MODEL_ID } from "../registry/model.ts";
import { findProgram } from "../system/find-program.ts";
import type { Environment } from "../system/platform.ts";
import { gitRootAbove } from "../work/index.ts";
import type { SpawnOptions } from "./launch-options.ts";

export function chooseModels(
  options: SpawnOptions,
  models: Model[],
  env: Environment,
  project: string,
  agents?: readonly Adapter[],
): Choice[] {
  const { backend, effort: efforts = [], model: named = [] } = options;
  if (named.length === 0 && backend === undefined) throw noModel(env, agents);
  const names = named.length > 0 ? named : [undefined];
  if (efforts.length > 1 && efforts.length !== names.length) {
    throw new Refusal(
      say`${efforts.length} efforts do not fit ${names.length} model${names.length > 1 && "s"}:
        give one --effort for all, or one for each --model`,
    );
  }
  return names.map((model, index) => {
    const effort = (efforts[index] ?? efforts[0]) || undefined;
    const wish = { backend, model, effort };
    return withPin(
      env,
      project,
      withNamedCli(wish, agents).model,
      resolveChoice(wish, models, agents),
    );
  });
}

/** The choice of a vendor is the user's, so the parent is not invited to make it. */
function noModel(env: Environment, agents: readonly Adapter[] = []): Refusal {
  const installed = [...ADAPTERS, ...agents].filter(({ binary }) => findProgram(binary, env))
    .map(({ name }) => name).join(", ");
  return new Refusal(
    say`no model is named, and the settings have no default: ask the user which model or CLI to
      use, and pass it as --model (installed: ${installed || "none"})`,
  );
}

function withPin(
  env: Environment,
  project: string,
  spoken: string | undefined,
  choice: Choice,
): Choice {
  const adapter = adapterOf(choice);
  const files = adapter.projectSettingsFiles?.(project, gitRootAbove(project) ?? project) ?? [];
  const settings = [settingsOf(adapter, env), ...files.map(FILES.text)];
  const pin = spoken && adapter.pinnedModel?.(spoken, settings, env);
  return pin && MODEL_ID.test(pin) ? { ...choice, model: pin } : choice;
}
