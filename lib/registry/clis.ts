import { Refusal } from "../errors.ts";
import { quoted } from "../text/display.ts";
import { didYouMean } from "../text/suggest.ts";
import type { Adapter, Environment, Invocation } from "./adapter.ts";
import { acpAdapter } from "./adapters/acp.ts";
import { agy } from "./adapters/agy.ts";
import { claude } from "./adapters/claude.ts";
import { codex } from "./adapters/codex.ts";
import { copilot } from "./adapters/copilot.ts";
import { cursor } from "./adapters/cursor.ts";
import { gemini } from "./adapters/gemini.ts";
import { grok } from "./adapters/grok.ts";
import { muse } from "./adapters/muse.ts";
import { opencode } from "./adapters/opencode.ts";

/** In the order of `health` and `models`. */
export const ADAPTERS: readonly Adapter[] = [
  claude,
  codex,
  grok,
  agy,
  cursor,
  muse,
  gemini,
  opencode,
  copilot,
];

export const CLI_NAMES = ADAPTERS.map(({ name }) => name);

/**
 * The CLIs' settings in a project, relative to its folder or one above it. People keep them out of
 * git, yet a copy without them would lose the user's bans and provider. Qwen Code runs through ACP.
 */
export const PROJECT_SETTINGS: readonly string[] = [
  ...ADAPTERS.flatMap(({ projectFiles = [] }) => projectFiles),
  ...[".qwen/settings.json", ".qwen/.env", ".qwenignore"],
];

/** By its name, its binary's or its product's, in any case and spacing. `agents` are the user's. */
export function findAdapter(spoken: string, agents: readonly Adapter[] = []): Adapter | undefined {
  const compact = (name: string): string => name.toLowerCase().replace(/[\s_-]+/g, "");
  return [...ADAPTERS, ...agents].find(({ name, aliases }) =>
    [compact(name), ...aliases].includes(compact(spoken))
  );
}

export function resolveAdapter(spoken: string, agents: readonly Adapter[] = []): Adapter {
  const adapter = findAdapter(spoken, agents);
  if (adapter) return adapter;
  const names = [...CLI_NAMES, ...agents.map(({ name }) => name)];
  const fix = didYouMean(spoken, names) ?? `use one of ${names.join(", ")}`;
  throw new Refusal(`unknown CLI ${quoted(spoken)}: ${fix}`);
}

/** A plan holds its agent's command, so that a run does not depend on the settings. */
export function adapterOf({ backend, agent }: { backend: string; agent?: string[] }): Adapter {
  return agent ? acpAdapter(backend, agent) : resolveAdapter(backend);
}

export function hasReadOnlyShell(
  plan: { backend: string; agent?: string[]; readOnlyArgs: readonly string[] },
): boolean {
  return adapterOf(plan).hasReadOnlyShell?.(plan.readOnlyArgs) ?? false;
}

/** The command that opens a session in the CLI's own interface, to run in the session's folder. */
export function interactiveCommand(
  plan: { backend: string; agent?: string[] },
  sessionId: string,
): string[] | undefined {
  const { binary, interactiveArgs } = adapterOf(plan);
  return interactiveArgs && [binary, ...interactiveArgs(sessionId)];
}

/** The parent's environment without any agent's markers; keys and provider settings stay. */
export function environmentFor(
  adapter: Adapter,
  parent: Environment,
  { environment }: Pick<Invocation, "environment"> = {},
): Environment {
  const own = { ...adapter.environment, ...environment };
  const dropped = [...ADAPTERS.flatMap((each) => each.droppedVariables), ...Object.keys(own)];
  // Windows ignores the case of names.
  const droppedNames = new Set(dropped.map((name) => name.toUpperCase()));
  return Object.fromEntries([
    ...Object.entries(parent).filter(([name]) => !droppedNames.has(name.toUpperCase())),
    ...Object.entries(own).filter(([, value]) => value !== undefined),
  ]);
}
