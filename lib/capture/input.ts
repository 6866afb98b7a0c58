/** Text files that a call names. Each refusal starts with `name`, such as `the brief "a.md"`. */
import fs from "node:fs";
import { hasCode, messageOf, orUndefined, Refusal } from "../errors.ts";
import { say, type Text } from "../message.ts";
import { readUpTo } from "../system/files.ts";
import { decode } from "../text/decode.ts";

export type Bytes = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

export function* bytesOf(path: string): Generator<Uint8Array> {
  const descriptor = fs.openSync(path, "r");
  try {
    for (;;) {
      const chunk = new Uint8Array(256 * 1024);
      const count = fs.readSync(descriptor, chunk, 0, chunk.length, null);
      if (count === 0) return;
      yield chunk.slice(0, count);
    }
  } finally {
    fs.closeSync(descriptor);
  }
}

/** `undefined` if it is over the limit. */
export async function readInput(
  stream: Bytes,
  name: Text,
  limit: number,
): Promise<Uint8Array | undefined> {
  try {
    return await readUpTo(stream, limit);
  } catch (error) {
    if (hasCode(error, "ENOENT")) throw new Refusal(say`${name} does not exist: check the path`);
    throw new Refusal(say`${name} cannot be read (${messageOf(error)}): give a text file`);
  }
}

export function textOfInput(bytes: Uint8Array, name: Text): string {
  const text = orUndefined(() => decode(bytes, { fatal: true }));
  // UTF-16 without its mark, and UTF-32, can pass as text full of NULs.
  if (text === undefined || text.includes("\0")) {
    throw new Refusal(
      say`${name} has an unknown encoding (not UTF-8, nor UTF-16 with a BOM): save it as UTF-8`,
    );
  }
  return text.replace(/\r\n?/g, "\n");
}
