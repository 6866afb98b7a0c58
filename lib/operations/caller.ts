import type { RunResult } from "../capture/result.ts";

/** How an operation that takes time stays in touch with whoever called it. */
export interface Caller {
  /** Cancels a run in the foreground. A run in the background goes on, and only the wait ends. */
  signal?: AbortSignal;
  /** Told of each new run as soon as it has an id. */
  onStart?(result: RunResult): void;
  /** Told how the runs stand, several times a second. */
  onProgress?(results: RunResult[]): void;
}
