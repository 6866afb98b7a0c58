/** The one place where a call, an earlier run, the settings and the defaults are merged. */
import { explain, Refusal } from "../errors.ts";
import { Message, say } from "../message.ts";
import type { Plan } from "../store/plan.ts";
import {
  type KeyWith,
  type OptionKey,
  ROWS,
  type RunKind,
  type SpawnOptions,
} from "./launch-options.ts";

export type Source =
  | { from: "call" | "run" | "default" }
  /** `folder` is that of the project's table, and `null` for the top level. */
  | { from: "settings"; folder: string | null };

/** One table of the settings. */
export interface Layer {
  folder: string | null;
  values: SpawnOptions;
}

export interface Resolved {
  values: SpawnOptions & Required<Pick<SpawnOptions, KeyWith<"default">>>;
  sources: Partial<Record<OptionKey, Source>>;
}

export interface Background {
  /** The nearest last. */
  layers: readonly Layer[];
  /** What an earlier run or session has settled. */
  kept?: SpawnOptions;
  isInGit: boolean;
}

/** What a resume keeps of this run. */
export function keptOptions(plan: Plan): SpawnOptions {
  return Object.fromEntries(ROWS.map(([key, row]) => [key, row.kept?.(plan)]));
}

/** The call beats an earlier run, which beats a project's table, which beats the top level. */
export function resolve(given: SpawnOptions, { layers, kept = {}, isInGit }: Background): Resolved {
  const found = new Map<OptionKey, [unknown, Source]>();
  const lay = (values: SpawnOptions, source: Source): void => {
    // An effort suits the model that it stands beside, so a choice of another model drops it.
    const earlier = choiceOf(found.get("backend")?.[0], found.get("model")?.[0]);
    const nearer = choiceOf(values.backend, values.model);
    if (earlier && nearer) {
      for (const key of ["model", "backend"] as const) found.delete(key);
      if (earlier !== nearer) found.delete("effort");
    }
    for (const [key] of ROWS) if (values[key] !== undefined) found.set(key, [values[key], source]);
  };
  for (const { values, folder } of layers) lay(values, { from: "settings", folder });
  lay(kept, { from: "run" });
  lay(given, { from: "call" });

  const column = (index: 0 | 1): object =>
    Object.fromEntries(Array.from(found, ([key, entry]) => [key, entry[index]]));
  // In the table's order, since whether a row applies can depend on the rows above it.
  for (const [key, row] of ROWS) {
    const from = found.get(key)?.[1].from ?? "call";
    if (from !== "call" && row.applies?.(kindOf(column(0), isInGit), from === "run") === false) {
      found.delete(key);
    }
    if (!found.has(key) && "default" in row) found.set(key, [row.default, { from: "default" }]);
  }
  return { values: column(0) as Resolved["values"], sources: column(1) };
}

/** Empty if neither a CLI nor a model is named. */
function choiceOf(backend: unknown, models: unknown): string {
  return [backend, models].flat().filter(Boolean).join().toLowerCase();
}

function kindOf(values: SpawnOptions, isInGit: boolean): RunKind {
  const { model = [], after = [], reviewer = [], worktree = false } = values;
  const writes = !values["read-only"] && values.review === undefined;
  return {
    writes,
    isInGit,
    hasWorktree: worktree || after.length > 0 || (writes && model.length > 1),
    isJudged: Boolean(values.verify) || reviewer.length > 0,
  };
}

/** What the settings have added to the call. */
export function fromSettings({ values, sources }: Resolved): SpawnOptions {
  return Object.fromEntries(
    ROWS.flatMap(([key]) => sources[key]?.from === "settings" ? [[key, values[key]]] : []),
  );
}

/** The folder of the project's table that gave this option, if one did. */
export function tableFolder({ sources }: Resolved, key: OptionKey): string | null {
  const source = sources[key];
  return source?.from === "settings" ? source.folder : null;
}

/** A caller who never typed an option cannot leave it out, and needs to know where it is from. */
export function withSource(error: unknown, { sources }: Resolved): unknown {
  if (!(error instanceof Refusal)) return error;
  const named = error.text instanceof Message
    ? error.text.parts.flatMap((part) => typeof part !== "string" && "option" in part ? part : [])
    : [];
  // A refusal can be about a value without naming its option, as in `unknown model "x"`.
  const words = error.message.replace(/"[^"]*"/g, "").split(": ")[0]?.split(/\s/) ?? [];
  if (error.message.includes("read-only")) words.push("read-only");
  for (const key of [...named.map(({ option }) => option), ...words]) {
    const source = Object.entries(sources).find(([name]) => name === key)?.[1];
    if (source?.from === "run") {
      return new Refusal(say`${explain(error)} (${key} is kept from the earlier run)`);
    }
    if (source?.from !== "settings") continue;
    const table = source.folder !== null && `, for ${source.folder}`;
    return new Refusal(
      say`${
        explain(error)
      } (${key} is set in config.toml${table}; to be rid of it, change that file)`,
    );
  }
  return error;
}
