/** The kinds of field that `result.json` is made of. */
import * as z from "zod/mini";

export const text = z.nullable(z.string());
export const number = z.nullable(z.number());
export const texts = z.array(z.string());

/** A field that results from an earlier release lack. */
export function added<T>(schema: z.ZodMiniType<T>): z.ZodMiniType<T | null> {
  return z.prefault(z.nullable(schema), null);
}
