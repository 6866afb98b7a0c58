import { Buffer } from "node:buffer";
import { messageOf } from "../errors.ts";
import { printable } from "../text/display.ts";
import { LineSplitter, OVERLONG } from "../text/lines.ts";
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
  /** Stdin stays open until this line of stdout, and then the program is stopped. */
  isReply?(line: string): boolean;
}

const OUTPUT_LIMIT = 16 * 1024 * 1024;

/** Asks a CLI a short question. Whatever it started is gone when this settles. */
export async function probe(
  { isReply, ...command }: Probe,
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
  const lines = new LineSplitter(OUTPUT_LIMIT);
  const readStdout = (chunk: Buffer): void => {
    keepIn(stdout)(chunk);
    if (isReply && lines.push(chunk).some((line) => line !== OVERLONG && isReply(line))) finish();
  };
  let code: number | null = null;
  try {
    const launchedAt = Date.now();
    const { child, exited, drain } = launch({
      ...command,
      env: tree.marked(command.env),
      keepsInput: Boolean(isReply),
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
