/** The built-in models. `deno task docs` writes references/models.md from this table. */
import type { CliName, Model } from "./model.ts";

const TO_HIGH = ["low", "medium", "high"];
const TO_XHIGH = [...TO_HIGH, "xhigh"];
export const TO_MAX = [...TO_XHIGH, "max"];
export const TO_ULTRA = [...TO_MAX, "ultra"];

/** Prices are for a million tokens. The cached ones are those that claude 2.1.358 charges. */
type Row = [
  cli: CliName,
  id: string,
  efforts: string[],
  usdIn?: number,
  usdOut?: number,
  usdCached?: number,
];

const ROWS: Row[] = [
  ["claude", "claude-fable-5-2", TO_MAX, 8, 40, 0.2],
  ["claude", "claude-fable-5-1", TO_MAX, 10, 50, 0.25],
  ["claude", "claude-fable-5", TO_MAX, 10, 50, 1],
  ["claude", "claude-opus-5-6", TO_MAX, 4, 20, 0.2],
  ["claude", "claude-opus-5-5", TO_MAX, 4, 20, 0.2],
  ["claude", "claude-opus-5", TO_MAX, 5, 25, 0.5],
  ["claude", "claude-sonnet-5-6", TO_MAX, 2, 10, 0.1],
  ["claude", "claude-sonnet-5-5", TO_MAX, 2, 10, 0.1],
  ["claude", "claude-sonnet-5", TO_MAX, 2, 10, 0.2],
  ["claude", "claude-haiku-5-5", TO_MAX, 0.1, 0.5, 0.01],
  ["codex", "gpt-6.3-astra", [...TO_ULTRA, "persistent"]],
  ["codex", "gpt-6.2-astra", TO_ULTRA],
  ["codex", "gpt-6-astra", TO_ULTRA, 10, 50],
  ["codex", "gpt-6.2-sol", TO_ULTRA],
  ["codex", "gpt-6.1-sol", TO_ULTRA, 2, 10],
  ["codex", "gpt-6-sol", TO_ULTRA, 2, 10],
  ["codex", "gpt-5.6-sol", TO_ULTRA, 4, 20],
  ["codex", "gpt-6.1-terra", TO_ULTRA],
  ["codex", "gpt-5.6-terra", TO_ULTRA, 2, 12],
  ["codex", "gpt-6-luna", TO_MAX, 0.1, 0.5],
  ["codex", "gpt-5.6-luna", TO_MAX, 0.2, 1.2],
  ["grok", "grok-4.7", TO_XHIGH, 2, 6],
  ["grok", "grok-4.6", TO_XHIGH, 2, 6],
  ["grok", "grok-4.5", TO_HIGH, 2, 6],
  ["grok", "grok-4.7-build-fast", TO_XHIGH, 4, 12],
  ["muse", "muse-wonder-1.0", ["minimal", ...TO_ULTRA], 4, 20],
  ["muse", "muse-wonder-full-1.0", ["minimal", ...TO_ULTRA]],
  ["muse", "muse-spark-1.3", ["minimal", ...TO_ULTRA], 1.25, 4.25],
  ["muse", "muse-spark-1.2", ["minimal", ...TO_XHIGH, "ultra"], 1.25, 4.25],
  ["gemini", "gemini-3.1-pro-preview", []],
  ["gemini", "gemini-2.5-pro", []],
  ["gemini", "gemini-3.8-flash", []],
  ["gemini", "gemini-3.5-flash-lite", []],
];

export const BUILT_IN_MODELS: readonly Model[] = ROWS.map((
  [cli, id, efforts, usdIn, usdOut, usdCached],
) => (
  {
    cli,
    id,
    efforts,
    usd_per_mtok_in: usdIn ?? null,
    usd_per_mtok_out: usdOut ?? null,
    ...(usdCached !== undefined && { usd_per_mtok_cached: usdCached }),
  }
));
