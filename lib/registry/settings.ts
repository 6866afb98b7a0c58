/** A CLI's own settings, as parsed JSON or TOML. */

export type Settings = Record<string, unknown>;

export function isTable(value: unknown): value is Settings {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Merges tables at every depth; otherwise the later value wins. A key keeps its first place. */
export function mergeSettings(...layers: Settings[]): Settings {
  const merged = new Map<string, unknown>();
  for (const [key, value] of layers.flatMap((layer) => Object.entries(layer))) {
    const earlier = merged.get(key);
    merged.set(key, isTable(earlier) && isTable(value) ? mergeSettings(earlier, value) : value);
  }
  return Object.fromEntries(merged);
}
