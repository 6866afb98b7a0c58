import { orUndefined } from "../errors.ts";
import type { Adapter, TurnReader } from "../registry/adapter.ts";
import type { ChildEvent } from "../registry/events.ts";
import { type Line, LineSplitter, OVERLONG } from "../text/lines.ts";

/** Longer lines are tool output. They stay on disk and are not parsed. */
export const LINE_LIMIT = 8 * 1024 * 1024;
const STDERR_LINE_LIMIT = 64 * 1024;
const OPEN_CALLS_LIMIT = 1000;

export type RecordSource = "sessionRecord" | "subAgentRecord";

export type StreamEvent =
  | ChildEvent
  /** A line that is not one of the CLI's events. */
  | { kind: "plain"; text: string }
  | { kind: "overlong" }
  /** A line of stderr that is worth keeping, from a CLI that logs there too. */
  | { kind: "stderr"; text: string }
  /** An event that shows only that the CLI is at work. */
  | { kind: "other" };

/** Turns one launch's output into events, and joins the fragments of each message. */
export class EventReader {
  readonly #lines = new LineSplitter(LINE_LIMIT);
  readonly #stderrLines = new LineSplitter(STDERR_LINE_LIMIT);
  readonly #reader: TurnReader;
  #fragments = "";
  readonly #openCalls = new Set<string>();

  constructor(adapter: Adapter) {
    this.#reader = adapter.reader();
  }

  /** Whether only the lines in `stderr` events are to be kept. */
  get siftsStderr(): boolean {
    return this.#reader.isChatter !== undefined;
  }

  push(chunk: Uint8Array): StreamEvent[] {
    return this.#lines.push(chunk).flatMap((line) => this.#read(line));
  }

  pushStderr(chunk: Uint8Array): StreamEvent[] {
    return this.#reader.stderr ? this.#readStderr(this.#stderrLines.push(chunk)) : [];
  }

  readRecord(record: unknown, source: RecordSource): StreamEvent[] {
    return this.#reader[source]?.(record) ?? [];
  }

  readLog(text: string): StreamEvent[] {
    return this.#reader.log?.(text) ?? [];
  }

  finish(): StreamEvent[] {
    const events = this.#lines.finish().flatMap((line) => this.#read(line));
    // An event that a kill cut short may quote anything; it is neither an answer nor an error.
    const whole = events.filter((event) => event.kind !== "plain" || !event.text.startsWith('{"'));
    return [
      ...whole,
      ...this.#takeMessage(),
      ...this.#reader.finish?.() ?? [],
      ...this.#readStderr(this.#stderrLines.finish()),
    ];
  }

  #readStderr(lines: Line[]): StreamEvent[] {
    return lines.filter((line) => line !== OVERLONG).flatMap((text): StreamEvent[] => {
      const events = this.#reader.stderr?.(text) ?? [];
      const isKept = this.siftsStderr && !this.#reader.isChatter?.(text);
      return isKept ? [...events, { kind: "stderr", text }] : events;
    });
  }

  #read(line: Line): StreamEvent[] {
    if (line === OVERLONG) return [{ kind: "overlong" }];
    const json = /^\s*\{/.test(line) ? orUndefined(() => JSON.parse(line)) : undefined;
    const events = json === undefined ? undefined : this.#reader.event(json);
    if (!events) return [{ kind: "plain", text: line }];
    return events.length === 0 ? [{ kind: "other" }] : events.flatMap((event) => this.#join(event));
  }

  #join(event: ChildEvent): StreamEvent[] {
    if (event.kind === "fragment") {
      // Within a message, a space or a line break would come between a sentence and a verdict.
      const isNewReply = /^[#* ]{0,4}VERDICT/.test(event.text) && !event.text.startsWith(" ") &&
        /[.!?]$/.test(this.#fragments.slice(-1));
      const finished = isNewReply ? this.#takeMessage() : [];
      if (this.#fragments.length < LINE_LIMIT) this.#fragments += event.text;
      return [...finished, event];
    }
    if (event.kind === "retracted") this.#fragments = "";
    if (event.kind === "end") return [...this.#takeMessage(), event];
    if (event.kind !== "tool") return [event];
    const call = `${event.id} ${event.name} ${event.detail.slice(0, 100)}`;
    const isRepeat = event.id !== undefined && this.#openCalls.delete(call);
    if (event.id !== undefined && !isRepeat) this.#openCalls.add(call);
    if (this.#openCalls.size > OPEN_CALLS_LIMIT) this.#openCalls.clear();
    return [...this.#takeMessage(), isRepeat ? { kind: "other" } : event];
  }

  #takeMessage(): StreamEvent[] {
    const text = this.#fragments;
    this.#fragments = "";
    return text.trim() === "" ? [] : [{ kind: "message", text }];
  }
}
