/** `--schema`: from a text or a file to a validator. */
import { Buffer } from "node:buffer";
import { resolve } from "node:path";
import * as z from "zod/mini";
import type { Validator } from "../capture/data.ts";
import { bytesOf, readInput, textOfInput } from "../capture/input.ts";
import { messageOf, Refusal } from "../errors.ts";
import { quoted } from "../text/display.ts";

/** It goes into every prompt. */
const SIZE_LIMIT = 256 * 1024;

/** Loads the library, which takes as long as all the rest: call it before any launch. */
export async function loadValidator(schema: string): Promise<Validator> {
  const { compileSchema } = await import("../capture/schema.ts");
  const parsed = z.union([z.record(z.string(), z.unknown()), z.boolean()])
    .safeParse(JSON.parse(schema)).data;
  if (parsed === undefined) throw new Error('it must be an object, such as {"type": "object"}');
  return compileSchema(parsed);
}

/** The schema as compact JSON, once it is known to work. `given` is its text or its file. */
export async function readSchema(cwd: string, given: string): Promise<string> {
  const isText = given.trimStart().startsWith("{");
  const name = isText ? "the schema" : `the schema ${quoted(given)}`;
  const bytes = isText
    ? Buffer.from(given)
    : await readInput(bytesOf(resolve(cwd, given)), name, SIZE_LIMIT);
  if (!bytes || bytes.length > SIZE_LIMIT) {
    throw new Refusal(`${name} is over 256 KB: leave out what the answer does not need`);
  }
  const text = textOfInput(bytes, name);
  try {
    await loadValidator(text);
    return JSON.stringify(JSON.parse(text));
  } catch (error) {
    const fault = error instanceof SyntaxError ? "is not JSON" : "is not a usable JSON Schema";
    throw new Refusal(`${name} ${fault}, so mend it: ${messageOf(error).replace(/\s+/g, " ")}`);
  }
}
