import type * as z from "zod/mini";
import { orUndefined } from "../errors.ts";

/** The value, if the text is JSON that fits the schema. */
export function parseJson<T>(text: string, schema: z.ZodMiniType<T>): T | undefined {
  return schema.safeParse(orUndefined(() => JSON.parse(text))).data;
}

export function formatJson(value: unknown): string {
  return JSON.stringify(value, null, 2);
}
