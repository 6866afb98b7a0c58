import type { RunResult } from "../capture/result.ts";
import type { Unread } from "../store/records.ts";

/** How an operation that takes time stays in touch with whoever called it. */
export interface Caller {
  /** Cancels a run in the foreground. A run in the background goes on, and only the wait ends. */
  signal?: AbortSignal;
  /** Told of each new run as soon as it has an id. */
  onStart?(result: RunResult): void;
  /** Told, in place of `onStart`, of the unfinished runs that an equal request has started. */
  onRepeat?(results: RunResult[]): void;
  /** Told of a risk before anything is launched. */
  onWarning?(text: string): void;
  /** Told how the runs stand, several times a second. */
  onProgress?(results: RunResult[]): void;
  /** Told of the records that a search for runs could not read. */
  onUnread?(unread: Unread): void;
}
