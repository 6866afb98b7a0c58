/** Runs one process of a run under its deadlines, and leaves nothing of it behind. */
import { Buffer } from "node:buffer";
import fs from "node:fs";
import { EXIT } from "../errors.ts";
import { sleep } from "../system/clock.ts";
import { appendAll } from "../system/files.ts";
import { type Command, launch } from "../system/launch.ts";
import { isWindows } from "../system/platform.ts";
import { formatDuration, SECOND } from "../text/duration.ts";
import { StreamRedactor } from "../text/secrets.ts";
import type { Run } from "./run.ts";

const TICK_MS = 100;
/** A longer gap between two ticks is a laptop's sleep, in which the child could not work either. */
const LONGEST_TICK_MS = 5 * SECOND;
const LINGER_MS = 10 * SECOND;
/** A survey takes milliseconds on Linux and up to a second on Windows; this bounds its share. */
const SURVEY_PAUSE_FACTOR = 5;

/** Where one output stream goes: to an open file first, then to a reader. */
export interface Sink {
  descriptor: number;
  read(chunk: Buffer): void;
}

export interface Watch {
  stdout: Sink;
  stderr: Sink;
  /** `progress` changes with every sign of work. `lingering`: only the exit is missing. */
  look(): { progress: number; action: string | null; lingering?: boolean; unwanted?: boolean };
}

/** The exit code, or `null` if the process had to be stopped. Closes the sinks' files. */
export async function superviseProcess(
  run: Run,
  command: Command,
  watch: Watch,
): Promise<number | null> {
  const [stdout, stderr] = [recorder(run, watch.stdout), recorder(run, watch.stderr)];
  try {
    const launchedAt = Date.now();
    const { child, exited, drain } = launch(
      { ...command, env: run.tree.marked(command.env) },
      {
        stdout: stdout.push,
        stderr: stderr.push,
      },
    );
    run.tree.adopt(child, launchedAt);
    // Windows has no marks, so the watchdog must know the root for as long as it lives.
    if (isWindows) await run.checkpoint();
    const over = new AbortController();
    const watching = watchDeadlines(run, watch, over.signal);
    const surveying = keepSurveying(run, over.signal);
    try {
      return await Promise.race([exited, watching]);
    } finally {
      over.abort();
      await surveying;
      const survivors = await run.tree.end();
      if (survivors.length > 0) run.warn(`these processes could not be ended: ${survivors}`);
      if (isWindows) await run.checkpoint();
      await drain();
    }
  } finally {
    stdout.finish();
    stderr.finish();
    for (const descriptor of new Set([watch.stdout.descriptor, watch.stderr.descriptor])) {
      fs.closeSync(descriptor);
    }
  }
}

/** Writing as it reads slows a fast child down, so nothing piles up in memory. */
function recorder(
  run: Run,
  { descriptor, read }: Sink,
): { push(chunk: Buffer): void; finish(): void } {
  const redactor = new StreamRedactor(run.secrets);
  const keep = (chunk: Buffer): void => {
    if (chunk.length === 0) return;
    run.guarded(() => appendAll(descriptor, chunk));
    run.guarded(() => read(chunk));
  };
  return {
    push: (chunk: Buffer): void => keep(redactor.push(chunk)),
    finish: (): void => keep(redactor.finish()),
  };
}

/** Resolves when the process should be stopped. */
async function watchDeadlines(run: Run, watch: Watch, over: AbortSignal): Promise<null> {
  const { timeoutMs, idleTimeoutMs } = run.plan;
  const timeOut = (reason: string): void =>
    run.requestStop({ outcome: "timeout", exitCode: EXIT.timedOut, reason });
  let lastTick = performance.now();
  let lastProgress = 0;
  let idleMs = 0;
  let lingerMs = 0;
  while (!run.stop) {
    await sleep(TICK_MS, over);
    const elapsed = Math.min(performance.now() - lastTick, LONGEST_TICK_MS);
    lastTick = performance.now();
    run.workedMs += elapsed;
    const { progress, action, lingering, unwanted } = watch.look();
    const advanced = progress !== lastProgress;
    lastProgress = progress;
    idleMs = advanced ? 0 : idleMs + elapsed;
    lingerMs = advanced || !lingering ? 0 : lingerMs + elapsed;
    if (advanced) run.update({ last_action_at: new Date().toISOString() });
    if (action !== run.result.last_action) run.update({ last_action: action });

    const isLate = timeoutMs > 0 && run.workedMs >= timeoutMs;
    const isIdle = idleTimeoutMs > 0 && idleMs >= idleTimeoutMs;
    // A deadline that passes after the final event does not undo the answer.
    const isDone = lingering && (lingerMs >= LINGER_MS || isLate || isIdle);
    if (over.aborted || unwanted || isDone) break;
    if (isLate) timeOut(`no end after ${formatDuration(timeoutMs)} (--timeout)`);
    if (isIdle) timeOut(`no progress for ${formatDuration(idleTimeoutMs)} (--idle-timeout)`);
  }
  return null;
}

/** Remembers descendants while their parents live, in case they drop the mark and break away. */
async function keepSurveying(run: Run, over: AbortSignal): Promise<void> {
  for (let saved = "", tookMs = 0;;) {
    await sleep(Math.max(SECOND, Math.min(SURVEY_PAUSE_FACTOR * tookMs, 10 * SECOND)), over);
    if (over.aborted) return;
    const start = performance.now();
    await run.tree.survey();
    tookMs = performance.now() - start;
    const known = JSON.stringify(run.tree.identity.known);
    if (known !== saved) await run.checkpoint();
    saved = known;
  }
}
