/** Spoken model names. A name is a family and a version, in any order, case and spacing. */
import { findAdapter } from "./clis.ts";
import type { Model } from "./model.ts";

interface ModelName {
  /** Such as `opus`, `astra` or `grokfast`. */
  family: string;
  /** Empty for a bare family name. */
  version: number[];
}

const VENDOR = /^(claude|gpt|muse)(?=.)/;
/** Muse alone means the family that every plan includes. */
const FAMILY_ALIASES = new Map([["muse", "wonder"]]);

function parseModelName(name: string): ModelName {
  const letters = name.toLowerCase().replace(/[\d\s._-]+|build|preview/g, "").replace(VENDOR, "");
  const version = (name.match(/\d+/g) ?? []).map(Number);
  while (version.length > 1 && version.at(-1) === 0) version.pop();
  return { family: FAMILY_ALIASES.get(letters) ?? letters, version };
}

function newestFirst(a: Model, b: Model): number {
  const [first, second] = [parseModelName(a.id).version, parseModelName(b.id).version];
  for (let index = 0; index < Math.max(first.length, second.length); index++) {
    const difference = (second[index] ?? 0) - (first[index] ?? 0);
    if (difference !== 0) return difference;
  }
  return 0;
}

/** Whether the spoken name fits the id: the same family, and the same version if it gives one. */
export function nameFits(spoken: string, id: string): boolean {
  const [wanted, model] = [parseModelName(spoken), parseModelName(id)];
  if (wanted.family !== model.family) return false;
  // "GPT" alone names a vendor, not the family of ids such as gpt-5.5.
  if (wanted.version.length === 0) return wanted.family !== "gpt";
  return wanted.version.join() === model.version.join();
}

/** The model with this id or spoken name. Only a vendor's own CLI gives its models names. */
export function findModel(spoken: string, models: readonly Model[]): Model | undefined {
  const own = models.filter(({ cli }) => findAdapter(cli)?.ownModels);
  return own.find(({ id }) => id === spoken.toLowerCase()) ?? newestFitting(spoken, own);
}

export function newestFitting(spoken: string, models: readonly Model[]): Model | undefined {
  return models.filter(({ id }) => nameFits(spoken, id)).sort(newestFirst)[0];
}

/** `Opus 5.6`, and also `Opus` for the newest of its family. */
export function spokenNames(model: Model, models: readonly Model[]): string[] {
  const words = (model.id.match(/[a-z]+/g) ?? []).filter((word) =>
    !["build", "preview"].includes(word)
  );
  const family = words.slice(VENDOR.test(words.join(" ")) ? 1 : 0)
    .map((word) => word === "gpt" ? "GPT" : word.charAt(0).toUpperCase() + word.slice(1))
    .join(" ");
  const version = (model.id.match(/\d+/g) ?? []).join(".");
  return [family, `${family} ${version}`].filter((name) => findModel(name, models) === model);
}
