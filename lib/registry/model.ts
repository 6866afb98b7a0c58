import * as z from "zod/mini";

/** An adapter's name. Stored formats do not list them, so it is any string. */
export type CliName = string;

/** Model ids and efforts become arguments, so neither may look like a flag. */
export const MODEL_ID = /^[A-Za-z0-9][\w.+:/@[\]-]{0,199}$/;
export const EFFORT = /^[a-z][a-z-]{0,29}$/;

export const modelSchema = z.object({
  cli: z.string(),
  id: z.string().check(z.regex(MODEL_ID)),
  /** Empty where a catalogue does not say. */
  efforts: z.array(z.string().check(z.regex(EFFORT))),
  usd_per_mtok_in: z.nullable(z.number()),
  usd_per_mtok_out: z.nullable(z.number()),
  /** For input that is read from a cache. Absent unless the vendor's own catalogue has it. */
  usd_per_mtok_cached: z.optional(z.number()),
});
export type Model = z.infer<typeof modelSchema>;

/** The vendor's own id, without what a provider adds to it: a region, a date or a context size. */
export function bareModelId(id: string): string {
  return id.toLowerCase().replace(/^.*(?:\/|anthropic\.)/, "")
    .replace(/(?:[-@]\d{4}-?\d\d-?\d\d|-v\d+(?::\d+)?$|-latest|-build$|\[).*/, "");
}

export function isSameModel(asked: string, answered: string): boolean {
  // An alias such as "opus", or a provider's resource name, leaves the choice to the CLI.
  if (!/\d/.test(asked) || asked.startsWith("arn:")) return true;
  return bareModelId(asked) === bareModelId(answered);
}
