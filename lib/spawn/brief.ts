import fs from "node:fs";
import process from "node:process";
import { TEXT_LIMIT } from "../capture/report.ts";
import { hasCode, messageOf, orUndefined, Refusal } from "../errors.ts";
import { readUpTo } from "../system/files.ts";
import { decode } from "../text/decode.ts";
import { quoted } from "../text/display.ts";

export interface Brief {
  text: string;
  /** As the parent gave it. */
  bytes: Uint8Array;
  /** In place of its first line. */
  title?: string;
}

export function briefFromText(task: string): Brief {
  return briefFromBytes(new TextEncoder().encode(task), "--task");
}

/** `-` is stdin. A pipe works too, as from `--brief <(…)`. */
export async function briefFromFile(path: string): Promise<Brief> {
  const name = path === "-" ? "the brief on stdin" : `the brief ${quoted(path)}`;
  let bytes: Uint8Array | undefined;
  try {
    bytes = await readUpTo(path === "-" ? process.stdin : bytesOf(path), TEXT_LIMIT);
  } catch (error) {
    if (hasCode(error, "ENOENT")) throw new Refusal(`${name} does not exist: check the path`);
    throw new Refusal(
      `${name} cannot be read (${messageOf(error)}): give a text file, or - for stdin`,
    );
  }
  if (!bytes) throw new Refusal(`${name} is over 10 MB: name the files instead of pasting them`);
  return briefFromBytes(bytes, name);
}

function* bytesOf(path: string): Generator<Uint8Array> {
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

function briefFromBytes(bytes: Uint8Array, name: string): Brief {
  const text = orUndefined(() => decode(bytes, { fatal: true }));
  // UTF-16 without its mark, and UTF-32, can pass as text full of NULs.
  if (text === undefined || text.includes("\0")) {
    throw new Refusal(
      `${name} has an unknown encoding (not UTF-8, nor UTF-16 with a BOM): save it as UTF-8`,
    );
  }
  if (text.trim() === "") throw new Refusal(`${name} is empty: write the task in it`);
  return { text: text.replace(/\r\n?/g, "\n"), bytes };
}
