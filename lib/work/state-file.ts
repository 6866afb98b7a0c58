import fs from "node:fs";
import type * as z from "zod/mini";
import { parseJson } from "../text/json.ts";

/** `undefined` if there is no such file. One that cannot be understood is an error. */
export function readState<T>(path: string, schema: z.ZodMiniType<T>): T | undefined {
  if (!fs.existsSync(path)) return undefined;
  const state = parseJson(fs.readFileSync(path, "utf8"), schema);
  if (state === undefined) throw new Error(`${path} is damaged`);
  return state;
}

export function expectState<T>(path: string, schema: z.ZodMiniType<T>): T {
  const state = readState(path, schema);
  if (state === undefined) throw new Error(`${path} is missing`);
  return state;
}
