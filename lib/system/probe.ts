import { Buffer } from "node:buffer";
import { messageOf } from "../errors.ts";
import { printable } from "../text/display.ts";
import { sleep } from "./clock.ts";
import { type Command, launch } from "./launch.ts";
import { ProcessTree } from "./process-tree.ts";

export interface ProbeResult {
  /** `null` if it did not start, or had to be stopped. */
  code: number | null;
  stdout: string;
  stderr: string;
}

export interface Probe extends Command {
  /** Stdin stays open until stdout has the answer, and then the program is stopped. */
  isAnswered?(stdout: string): boolean;
}

const OUTPUT_LIMIT = 16 * 1024 * 1024;
/** `isAnswered` reads all of the output again with each piece. */
const ANSWER_LIMIT = 1024 * 1024;

/** Asks a CLI a short question. Whatever it started is gone when this settles. */
export async function probe(
  { isAnswered, ...command }: Probe,
  timeoutMs: number,
  signal?: AbortSignal,
): Promise<ProbeResult> {
  signal?.throwIfAborted();
  const tree = new ProcessTree();
  const stdout: Buffer[] = [];
  const stderr: Buffer[] = [];
  let size = 0;
  const keepIn = (chunks: Buffer[]) => (chunk: Buffer): void => {
    if ((size += chunk.length) <= OUTPUT_LIMIT) chunks.push(chunk);
  };
  const over = new AbortController();
  const finish = (): void => over.abort();
  signal?.addEventListener("abort", finish);
  const readStdout = (chunk: Buffer): void => {
    keepIn(stdout)(chunk);
    if (size <= ANSWER_LIMIT && isAnswered?.(Buffer.concat(stdout).toString())) finish();
  };
  let code: number | null = null;
  try {
    const launchedAt = Date.now();
    const { child, exited, drain } = launch({
      ...command,
      env: tree.marked(command.env),
      keepsInput: Boolean(isAnswered),
    }, { stdout: readStdout, stderr: keepIn(stderr) });
    tree.adopt(child, launchedAt);
    code = await Promise.race([exited, sleep(timeoutMs, over.signal).then(() => null)]);
    await tree.end();
    await drain();
  } catch (error) {
    stderr.push(Buffer.from(messageOf(error)));
  }
  finish();
  signal?.removeEventListener("abort", finish);
  signal?.throwIfAborted();
  const text = (chunks: Buffer[]): string => printable(Buffer.concat(chunks).toString());
  return { code, stdout: text(stdout), stderr: text(stderr) };
}
