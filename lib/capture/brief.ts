import fs from "node:fs";
import { TEXT_LIMIT } from "./report.ts";
import { hasCode, messageOf, orUndefined, Refusal } from "../errors.ts";
import { readUpTo } from "../system/files.ts";
import { decode } from "../text/decode.ts";
import { oneLine, quoted } from "../text/display.ts";

/** The first line of every prompt. A brief for spawn.sh has it already. */
export const WORKER_HEADER = "# YOU ARE THE WORKER. DO NOT SPAWN.";

export interface Brief {
  text: string;
  /** As the parent gave it. */
  bytes: Uint8Array;
}

export function briefFromText(task: string): Brief {
  return briefFromBytes(new TextEncoder().encode(task), "--task");
}

/** A pipe works too, as from `--brief <(…)`. */
export function briefFromFile(path: string): Promise<Brief> {
  return briefFromStream(bytesOf(path), `the brief ${quoted(path)}`);
}

/** `name` is what a refusal calls it. */
export async function briefFromStream(
  stream: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
  name: string,
): Promise<Brief> {
  let bytes: Uint8Array | undefined;
  try {
    bytes = await readUpTo(stream, TEXT_LIMIT);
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

/** The task's first line, past a worker header and a bare "Task" heading. */
export function titleOf(brief: string): string {
  const lines = brief.trimStart().slice(0, 4000).split("\n");
  const hasRule = /harness-subagent|skill|spawn/i.test(lines[1] ?? "");
  const headerLines = lines[0]?.startsWith(WORKER_HEADER) ? hasRule ? 2 : 1 : 0;
  const task = lines.slice(headerLines)
    .map((line) => line.replace(/^\s*#+\s/, "").trim())
    .find((line) => line !== "" && !/^\W*task\W*$/i.test(line));
  return oneLine(task ?? lines[0] ?? "", 120);
}
