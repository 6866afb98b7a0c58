/** Answers every call in time, without cutting short the work behind it or doing it twice. */
import { isDeepStrictEqual } from "node:util";
import type { RunResult } from "../capture/result.ts";
import type { Interruptible } from "../commands/command.ts";
import { sleep } from "../system/clock.ts";
import { formatDuration, MINUTE, SECOND } from "../text/duration.ts";
import { toolCall } from "./spelling.ts";

/** The least patient client gives up after 60 seconds, and we promise 50. */
export const TIMES = { waitMs: 45 * SECOND, answerMs: 48 * SECOND, progressMs: 5 * SECOND };
/** After this, the same call again is a new wish and not a repeat. */
const KEPT_MS = 10 * MINUTE;
/** After an undo, the kept answer of an apply is no longer true. */
const OPPOSITES: Record<string, string> = { apply: "undo", undo: "apply" };

export interface Call {
  name: string;
  given: Record<string, unknown>;
  /** The client has cancelled the call, or has gone. */
  signal: AbortSignal;
  /** `runs` is empty if the work is not a wait. */
  onProgress(elapsedMs: number, runs: RunResult[]): void;
}

export interface Answer {
  text: string;
  isError?: boolean;
}

export interface Timing {
  caller: Interruptible;
  /** How long the call may still wait for runs, in milliseconds. */
  timeLeft(): number;
}

/** It must not reject. Work that cannot stop safely ignores the caller's signal. */
export type Work = (timing: Timing) => Promise<Answer>;

interface Job {
  call: Call;
  reply: Promise<Answer>;
  stop: AbortController;
  /** The ids of the runs that it has launched. */
  started: string[];
  runs: RunResult[];
  endedAt?: number;
}

export class Calls {
  readonly #unfinished = new Set<Job>();
  /** The jobs whose clients were told to repeat the call. */
  readonly #overdue = new Set<Job>();

  constructor(private readonly times = TIMES) {}

  async answer(call: Call, work: Work): Promise<Answer> {
    const earlier = this.#takeOverdue(call);
    if (earlier?.endedAt) {
      const age = formatDuration(Date.now() - earlier.endedAt);
      const reply = await earlier.reply;
      return { ...reply, text: `your earlier call ended ${age} ago:\n${reply.text}` };
    }
    const job = earlier ?? this.#start(call, work);
    const reply = await this.#inTime(job, call);
    if (reply) return reply;
    if (call.signal.aborted) {
      job.stop.abort();
      return { text: "cancelled", isError: true };
    }
    if (job.started.length > 0) {
      const wait = toolCall("wait", { runs: job.started });
      return { text: `running\nnext: it is still running, so do not start it again: ${wait}` };
    }
    this.#overdue.add(job);
    return {
      text:
        `${call.name} has not finished yet, and continues\nnext: call ${call.name} again with ` +
        "the same arguments, which waits for it and does nothing twice",
    };
  }

  /** Stops the work that can stop, and waits for the rest. */
  async finish(): Promise<void> {
    for (const { stop } of this.#unfinished) stop.abort();
    await Promise.all(Array.from(this.#unfinished, ({ reply }) => reply));
  }

  #takeOverdue({ name, given }: Call): Job | undefined {
    for (const job of this.#overdue) {
      const isStale = Date.now() - (job.endedAt ?? Infinity) > KEPT_MS ||
        OPPOSITES[job.call.name] === name;
      const isSame = job.call.name === name && isDeepStrictEqual(job.call.given, given);
      if (isStale || isSame) this.#overdue.delete(job);
      if (isSame && !isStale) return job;
    }
    return undefined;
  }

  #start(call: Call, work: Work): Job {
    const stop = new AbortController();
    const deadline = Date.now() + this.times.waitMs;
    const caller: Interruptible = {
      signal: stop.signal,
      onStart: ({ id }) => job.started.push(id),
      onProgress: (runs) => job.runs = runs,
    };
    const timeLeft = (): number => Math.max(deadline - Date.now(), 0);
    const reply = Promise.resolve({ caller, timeLeft }).then(work).finally(() => {
      job.endedAt = Date.now();
      this.#unfinished.delete(job);
    });
    const job: Job = { call, reply, stop, started: [], runs: [] };
    this.#unfinished.add(job);
    return job;
  }

  async #inTime(job: Job, { signal, onProgress }: Call): Promise<Answer | void> {
    const { answerMs, progressMs } = this.times;
    const begun = Date.now();
    const progress = setInterval(() => onProgress(Date.now() - begun, job.runs), progressMs);
    const answered = new AbortController();
    try {
      return await Promise.race([
        job.reply,
        sleep(answerMs, AbortSignal.any([signal, answered.signal])),
      ]);
    } finally {
      clearInterval(progress);
      answered.abort();
    }
  }
}
