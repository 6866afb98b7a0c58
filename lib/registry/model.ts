import * as z from "zod/mini";
import { once } from "../once.ts";

export const CLI_NAMES = ["claude", "codex", "grok", "agy", "cursor", "muse"] as const;
export type CliName = typeof CLI_NAMES[number];

/** Model ids and efforts become arguments, so neither may look like a flag. */
export const MODEL_ID = /^[A-Za-z0-9][\w.+:/@[\]-]{0,199}$/;
export const EFFORT = /^[a-z][a-z-]{0,29}$/;

export const modelSchema = once(() =>
  z.object({
    cli: z.enum(CLI_NAMES),
    id: z.string().check(z.regex(MODEL_ID)),
    /** Empty where a catalogue does not say. */
    efforts: z.array(z.string().check(z.regex(EFFORT))),
    usd_per_mtok_in: z.nullable(z.number()),
    usd_per_mtok_out: z.nullable(z.number()),
  })
);
export type Model = z.infer<ReturnType<typeof modelSchema>>;

/** Whether a reply came from the model that was asked for, whatever a provider adds to its id. */
export function isSameModel(asked: string, answered: string): boolean {
  const core = (id: string): string =>
    id.toLowerCase().replace(/^.*(?:\/|anthropic\.)/, "")
      .replace(/(?:[-@]\d{4}-?\d\d-?\d\d|-v\d|-latest|-build$|\[).*/, "");
  // An alias such as "opus", or a provider's resource name, leaves the choice to the CLI.
  return !/\d/.test(asked) || asked.startsWith("arn:") || core(asked) === core(answered);
}
