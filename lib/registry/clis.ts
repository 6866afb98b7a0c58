import { Refusal } from "../errors.ts";
import { quoted } from "../text/display.ts";
import { didYouMean } from "../text/suggest.ts";
import type { Adapter, Environment, Invocation } from "./adapter.ts";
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

/** By its name, its binary's or its product's, in any case and spacing. */
export function findAdapter(spoken: string): Adapter | undefined {
  const compact = spoken.toLowerCase().replace(/[\s_-]+/g, "");
  return ADAPTERS.find(({ name, aliases }) => name === compact || aliases.includes(compact));
}

export function resolveAdapter(spoken: string): Adapter {
  const adapter = findAdapter(spoken);
  if (adapter) return adapter;
  const fix = didYouMean(spoken, CLI_NAMES) ?? `use one of ${CLI_NAMES.join(", ")}`;
  throw new Refusal(`unknown CLI ${quoted(spoken)}: ${fix}`);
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
