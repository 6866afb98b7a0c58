/** The task, as the parent gives it. */
import { Refusal } from "../errors.ts";
import { say, type Text } from "../message.ts";
import { oneLine, quoted } from "../text/display.ts";
import { type Bytes, bytesOf, readInput, textOfInput } from "./input.ts";
import { TEXT_LIMIT } from "./report.ts";

/** The first line of every prompt. A brief for spawn.sh has it already. */
export const WORKER_HEADER = "# YOU ARE THE WORKER. DO NOT SPAWN.";

export interface Brief {
  text: string;
  /** As the parent gave it. */
  bytes: Uint8Array;
}

export function briefFromText(task: string): Brief {
  return briefFromBytes(new TextEncoder().encode(task), say`--task`);
}

/** A pipe works too, as from `--brief <(…)`. */
export function briefFromFile(path: string): Promise<Brief> {
  return briefFromStream(bytesOf(path), `the brief ${quoted(path)}`);
}

/** `name` is what a refusal calls it. */
export async function briefFromStream(stream: Bytes, name: Text): Promise<Brief> {
  const bytes = await readInput(stream, name, TEXT_LIMIT);
  return briefFromBytes(bytes, name);
}

/** `bytes` is `undefined` if reading them stopped at the limit. */
function briefFromBytes(bytes: Uint8Array | undefined, name: Text): Brief {
  if (!bytes || bytes.length > TEXT_LIMIT) {
    throw new Refusal(say`${name} is over 10 MB: name the files instead of pasting them`);
  }
  const text = textOfInput(bytes, name);
  if (text.trim() === "") throw new Refusal(say`${name} is empty: write the task in it`);
  return { text, bytes };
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
