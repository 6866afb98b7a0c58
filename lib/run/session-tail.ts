/** Follows what a turn adds to the CLI's own session file. */
import { statSync } from "node:fs";
import type { Transcript } from "../capture/transcript.ts";
import { orUndefined } from "../errors.ts";
import { userOf } from "../health/ask.ts";
import { adapterOf } from "../registry/clis.ts";
import type { Launch } from "../store/turn-step.ts";
import { chunksOf } from "../system/files.ts";
import type { Run } from "./run.ts";

/** Finding the file can take a look into each of the user's projects. */
const SEARCH_PAUSE_MS = 300;

function findSessionFile({ plan, host }: Run, sessionId: string | null): string | undefined {
  const adapter = adapterOf(plan);
  if (sessionId === null) return undefined;
  return adapter.sessionFile?.(userOf(adapter, host.env), sessionId);
}

/** Where the next turn will begin. In a file that is not found now, old records would pass for new. */
export function sessionOffset(run: Run, resumedId: string | null): number | undefined {
  if (resumedId === null) return 0;
  const file = findSessionFile(run, resumedId);
  return file === undefined ? undefined : orUndefined(() => statSync(file).size);
}

export class SessionTail {
  #file: string | undefined;
  #offset: number | undefined;
  #searchedAt = -Infinity;

  constructor(private readonly run: Run, launch: Launch, private readonly transcript: Transcript) {
    this.#offset = launch.sessionOffset;
  }

  /** For calling often, while the CLI runs. */
  poll(): void {
    if (this.#file || performance.now() - this.#searchedAt >= SEARCH_PAUSE_MS) this.drain();
  }

  drain(): void {
    if (this.#offset === undefined) return;
    this.#searchedAt = performance.now();
    const file = this.#file ??= findSessionFile(this.run, this.run.record.sessionId);
    if (file === undefined) return;
    try {
      for (const chunk of chunksOf(file, this.#offset)) {
        this.#offset += chunk.length;
        this.transcript.readSession(chunk);
      }
    } catch {
      // The turn is then judged by its stream alone, and a cap says that it saw no usage.
      this.#offset = undefined;
    }
  }
}
