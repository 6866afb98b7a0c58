import type * as z from "zod/mini";
import { orUndefined } from "../errors.ts";

/** The value, if the text is JSON that fits the schema. */
export function parseJson<T>(text: string, schema: z.ZodMiniType<T>): T | undefined {
  return schema.safeParse(orUndefined(() => JSON.parse(text))).data;
}

/** The same for a settings file, which may have comments, trailing commas and a byte order mark. */
export function parseJsonWithComments<T>(text: string, schema: z.ZodMiniType<T>): T | undefined {
  const json = text.trim()
    .replace(/("(?:[^"\\]|\\.)*")|\/\/.*|\/\*[^]*?\*\//g, "$1")
    .replace(/("(?:[^"\\]|\\.)*")|,(?=\s*[\]}])/g, "$1");
  return parseJson(json, schema);
}

export function formatJson(value: unknown): string {
  return JSON.stringify(value, null, 2);
}
