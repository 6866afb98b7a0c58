/** Runs one process under its deadlines, and leaves nothing of it behind. */
import type { Buffer } from "node:buffer";
import fs from "node:fs";
import { atMost, sleep } from "../system/clock.ts";
import { appendAll } from "../system/files.ts";
import { type Command, launch } from "../system/launch.ts";
import type { Leftover, ProcessTree } from "../system/process-tree.ts";
import { stayAwake } from "../system/stay-awake.ts";
import { SECOND } from "../text/duration.ts";
import { StreamRedactor } from "../text/secrets.ts";
import { type Limits, type Look, type TimeSpent, watchDeadlines } from "./deadlines.ts";

/** A survey takes milliseconds on Linux and up to a second on Windows; this bounds its share. */
const SURVEY_PAUSE_FACTOR = 5;
const WIND_DOWN_MS = 3 * SECOND;

/** Where one output stream goes: masked to an open file, and as it came to a reader. */
export interface Sink {
  descriptor: number;
  read?(chunk: Buffer): void;
  /** A reader that returns the part to keep. */
  sift?(chunk: Buffer): Buffer;
}

export interface Supervision {
  command: Command;
  limits: Limits;
  stdout: Sink;
  stderr: Sink;
  secrets: readonly string[];
  tree: ProcessTree;
  /** Stops the process. */
  signal: AbortSignal;
  /** For a process that would destroy its work on SIGTERM, unless it has finished that work. */
  killsAtOnce?: boolean;
  look(): Look;
  /** Told that `tree.identity` has changed, which a clean-up after our death would need. */
  onTreeChange(): Promise<void>;
  /** Told of an exit of its own at once, as ending the other processes can take seconds. */
  onExit?(code: number): void;
}

export interface Exit extends TimeSpent {
  /** `null` if the process had to be stopped. */
  code: number | null;
  /** Why it could not be started, or its output not be kept. */
  error?: unknown;
  leftovers: Leftover[];
}

/** Closes the sinks' files. */
export async function superviseProcess(supervision: Supervision): Promise<Exit> {
  const { command, tree, signal, secrets } = supervision;
  const exit: Exit = { code: null, workedMs: 0, leftovers: [] };
  const over = new AbortController();
  const finish = (): void => over.abort();
  const fail = (error: unknown): void => {
    exit.error ??= error;
    finish();
  };
  const stdout = recorder(supervision.stdout, secrets, fail);
  const stderr = recorder(supervision.stderr, secrets, fail);
  signal.addEventListener("abort", finish);
  const allowSleep = stayAwake();
  try {
    const marked = await tree.markedCommand(command);
    if (signal.aborted) return exit;
    const launchedAt = Date.now();
    const { child, exited, drain } = launch(marked, { stdout: stdout.push, stderr: stderr.push });
    tree.adopt(child, launchedAt, supervision.killsAtOnce);
    exited.then((code) => {
      if (over.signal.aborted) return;
      exit.code = code;
      finish();
      supervision.onExit?.(code);
    }).catch(fail);
    await supervision.onTreeChange();
    const surveying = keepSurveying(supervision, over.signal);
    Object.assign(exit, await watchDeadlines(supervision.limits, supervision.look, over.signal));
    finish();
    await surveying;
    if (supervision.look().lingering) delete tree.identity.root?.killsAtOnce;
    if (command.keepsInput) {
      // The end of its input asks it to stop in good order, also where there are no signals.
      child.stdin?.end();
      await atMost(WIND_DOWN_MS, exited.catch(() => {}));
    }
    exit.leftovers = await tree.end();
    await drain();
  } catch (error) {
    fail(error);
    exit.leftovers.push(...await tree.end());
  } finally {
    allowSleep();
    signal.removeEventListener("abort", finish);
    stdout.finish();
    stderr.finish();
    new Set([supervision.stdout.descriptor, supervision.stderr.descriptor])
      .forEach((descriptor) => fs.closeSync(descriptor));
  }
  return exit;
}

/** Writing as it reads slows a fast child down, so nothing piles up in memory. */
function recorder(
  { descriptor, read, sift }: Sink,
  secrets: readonly string[],
  fail: (error: unknown) => void,
): { push(chunk: Buffer): void; finish(): void } {
  const redactor = new StreamRedactor(secrets);
  // These run in a stream's callback, from which an error must not escape.
  const guarded = (step: () => void): void => {
    try {
      step();
    } catch (error) {
      fail(error);
    }
  };
  return {
    push(chunk) {
      guarded(() => appendAll(descriptor, redactor.push(sift?.(chunk) ?? chunk)));
      guarded(() => read?.(chunk));
    },
    finish: () => guarded(() => appendAll(descriptor, redactor.finish())),
  };
}

/** Remembers descendants while their parents live, in case they drop the mark and break away. */
async function keepSurveying(
  { tree, onTreeChange }: Supervision,
  over: AbortSignal,
): Promise<void> {
  for (let saved = "", tookMs = 0;;) {
    await sleep(Math.max(SECOND, Math.min(SURVEY_PAUSE_FACTOR * tookMs, 10 * SECOND)), over);
    if (over.aborted) return;
    const start = performance.now();
    await tree.survey();
    tookMs = performance.now() - start;
    const known = JSON.stringify(tree.identity.known);
    if (known !== saved) await onTreeChange();
    saved = known;
  }
}
