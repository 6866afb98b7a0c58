/** Follows what a turn adds to the CLI's own session files. */
import type { Buffer } from "node:buffer";
import { statSync } from "node:fs";
import { LINE_LIMIT, type RecordSource } from "../../capture/event-reader.ts";
import type { Transcript } from "../../capture/transcript.ts";
import { orUndefined } from "../../errors.ts";
import { userOf } from "../../health/ask.ts";
import { adapterOf } from "../../registry/clis.ts";
import type { Launch } from "../../store/turn-step.ts";
import { chunksOf } from "../../system/files.ts";
import { LineSplitter, OVERLONG } from "../../text/lines.ts";
import type { Run } from "../run.ts";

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

interface Followed {
  path: string;
  offset: number;
  source: RecordSource;
  lines: LineSplitter;
}

export class SessionTail {
  /** The session's own file comes first. */
  readonly #followed: Followed[] = [];
  readonly #examined = new Set<string>();
  #searchedAt = -Infinity;

  constructor(
    private readonly run: Run,
    private readonly launch: Launch,
    private readonly transcript: Transcript,
  ) {}

  /** For calling often, while the CLI runs. */
  poll(): void {
    if (performance.now() - this.#searchedAt >= SEARCH_PAUSE_MS) this.#search();
    // Without a file the turn is judged by its stream alone, and a cap says that it saw no usage.
    for (const file of this.#followed) orUndefined(() => this.#read(file));
  }

  drain(): void {
    this.#searchedAt = -Infinity;
    this.poll();
  }

  #search(): void {
    const { run, launch: { sessionOffset } } = this;
    const { sessionId } = run.record;
    if (sessionOffset === undefined || sessionId === null) return;
    this.#searchedAt = performance.now();
    const own = this.#followed[0]?.path ?? findSessionFile(run, sessionId);
    if (own === undefined) return;
    this.#follow(own, sessionOffset, "sessionRecord");
    const adapter = adapterOf(run.plan);
    const others = adapter.subAgentFiles?.(
      userOf(adapter, run.host.env),
      sessionId,
      run.plan.effort,
    );
    for (const path of others?.filter((path) => !this.#examined.has(path)) ?? []) {
      const start = orUndefined(() => firstChunkOf(path));
      if (start?.includes(sessionId)) this.#follow(path, 0, "subAgentRecord");
      // A file that is still empty is looked at again.
      else if (start?.includes("\n")) this.#examined.add(path);
    }
  }

  #follow(path: string, offset: number, source: RecordSource): void {
    if (this.#examined.has(path)) return;
    this.#examined.add(path);
    this.#followed.push({ path, offset, source, lines: new LineSplitter(LINE_LIMIT) });
  }

  #read(file: Followed): void {
    for (const chunk of chunksOf(file.path, file.offset)) {
      file.offset += chunk.length;
      for (const line of file.lines.push(chunk)) {
        const record = line === OVERLONG ? undefined : orUndefined(() => JSON.parse(line));
        this.transcript.readRecord(record, file.source);
      }
    }
  }
}

function firstChunkOf(path: string): Buffer | undefined {
  const [first] = chunksOf(path);
  return first;
}
