/** A run's events as lines that read the same for every CLI. */
import { EventReader, type StreamEvent } from "../capture/event-reader.ts";
import { FILE, RunDirectory } from "../capture/run-directory.ts";
import type { Adapter } from "../registry/adapter.ts";
import { chunksOf } from "../system/files.ts";

export type LogLine = [label: string, text: string];

/** Reads one attempt's `events.jsonl`, picking up each time where it left off. */
export class AttemptLog {
  readonly #reader: EventReader;
  readonly #directory: RunDirectory;
  #position = 0;
  #lastMessage = "";

  constructor(adapter: Adapter, directory: string) {
    this.#reader = new EventReader(adapter);
    this.#directory = new RunDirectory(directory);
  }

  *read(isComplete: boolean): Generator<LogLine> {
    if (!this.#directory.isIntact()) return;
    for (const chunk of chunksOf(this.#directory.file(FILE.events), this.#position)) {
      this.#position += chunk.length;
      yield* this.#reader.push(chunk).flatMap((event) => this.#describe(event));
    }
    if (isComplete) yield* this.#reader.finish().flatMap((event) => this.#describe(event));
  }

  #describe(event: StreamEvent): LogLine[] {
    switch (event.kind) {
      case "message":
        this.#lastMessage = event.text.trim();
        return [["say", event.text]];
      case "tool":
        return [["tool", `${event.name} ${event.detail}`]];
      case "denied":
        return [["denied", event.action]];
      case "notice":
      case "error":
        return [[event.kind, event.text]];
      case "plain":
        return event.text.trim() ? [["text", event.text]] : [];
      case "overlong":
        return [["text", "(a line over 8 MB; see events.jsonl)"]];
      case "end": {
        const answer = event.answer?.trim() ?? "";
        const said: LogLine[] = answer && answer !== this.#lastMessage ? [["say", answer]] : [];
        return [...said, [
          "end",
          event.failure === undefined ? "done" : `failed: ${event.failure}`,
        ]];
      }
      default:
        return [];
    }
  }
}
