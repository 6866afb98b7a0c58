/** A run's events as lines that read the same for every CLI. */
import { EventReader, type StreamEvent } from "../capture/event-reader.ts";
import { FILE, RunDirectory } from "../capture/run-directory.ts";
import type { Adapter } from "../registry/adapter.ts";
import { chunksOf } from "../system/files.ts";
import { outerLines } from "../text/display.ts";
import { Excerpt } from "../text/excerpt.ts";
import { redact } from "../text/secrets.ts";

export type LogLine = [label: string, text: string];

const STDERR_LIMIT = 64 * 1024;

/** Reads one turn's `events.jsonl`, picking up each time where it left off, and then its stderr. */
export class TurnLog {
  readonly #reader: EventReader;
  readonly #directory: RunDirectory;
  #position = 0;
  #lastMessage = "";
  #isFinished = false;

  constructor(adapter: Adapter, directory: string) {
    this.#reader = new EventReader(adapter);
    this.#directory = new RunDirectory(directory);
  }

  *read(isComplete: boolean): Generator<LogLine> {
    if (this.#isFinished || !this.#directory.isIntact()) return;
    for (const chunk of chunksOf(this.#directory.file(FILE.events), this.#position)) {
      this.#position += chunk.length;
      yield* this.#reader.push(chunk).flatMap((event) => this.#describe(event));
    }
    if (!isComplete) return;
    this.#isFinished = true;
    yield* this.#reader.finish().flatMap((event) => this.#describe(event));
    yield* this.#stderr();
  }

  /** Only its two ends, so that a noisy CLI does not crowd out the events. */
  #stderr(): LogLine[] {
    const excerpt = new Excerpt(STDERR_LIMIT);
    for (const chunk of chunksOf(this.#directory.file(FILE.stderr), 0)) excerpt.append(chunk);
    return outerLines(`${excerpt}`).split("\n").filter(Boolean).map((line) => ["stderr", line]);
  }

  #describe(event: StreamEvent): LogLine[] {
    switch (event.kind) {
      case "message":
        this.#lastMessage = event.text.trim();
        // A key can be whole only now that the pieces of a message are joined.
        return [["say", redact(event.text, [])]];
      case "tool":
        return [["tool", `${event.name} ${event.detail}`]];
      case "tool-failed": {
        const code = event.exitCode === undefined ? "" : `exit ${event.exitCode}: `;
        return [["failed", code + event.action]];
      }
      case "denied":
        return [["denied", event.action]];
      case "retracted":
        return [
          ["notice", "the CLI gave up an attempt at its answer, and tried again"],
          ...this.#describe({ kind: "message", text: event.answer }).filter(([, text]) => text),
        ];
      case "summarised":
        return [["notice", "that was a summary of the session, for the model to go on from"]];
      case "notice":
      case "error":
        return [[event.kind, event.text]];
      case "plain":
        return event.text.trim() ? [["text", event.text]] : [];
      case "overlong":
        return [["text", "(a line over 8 MB; see events.jsonl)"]];
      case "end": {
        const answer = event.answer?.trim() ?? "";
        const said: LogLine[] = answer && !(this.#lastMessage && answer.endsWith(this.#lastMessage))
          ? [["say", answer]]
          : [];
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
