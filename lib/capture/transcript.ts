import { Buffer } from "node:buffer";
import type { Adapter } from "../registry/adapter.ts";
import type { ChildEvent, TurnEnd } from "../registry/events.ts";
import { oneLine } from "../text/display.ts";
import { Excerpt } from "../text/excerpt.ts";
import { type Line, LineSplitter, OVERLONG } from "../text/lines.ts";
import { EventReader, type StreamEvent } from "./event-reader.ts";
import { isRetryNotice } from "./retry-notice.ts";
import { SESSION_ID } from "./session-files.ts";

const EXCERPT_LIMIT = 5 * 1024 * 1024;
const STDERR_LINE_LIMIT = 64 * 1024;
const DENIALS_LIMIT = 50;

export type UsageReport = Extract<ChildEvent, { kind: "usage" }>;

/** What one attempt's output has shown so far. Its size does not grow with the output's. */
export class Transcript {
  sessionId: string | undefined;
  /** Why the CLI is not in the session that was asked for. */
  sessionFault: string | undefined;
  /** The id now names a new, empty session, which a second resume would take for the old one. */
  sessionWasReplaced = false;
  end: TurnEnd | undefined;
  fatal: string | undefined;
  error: string | undefined;
  notice: string | undefined;
  resetAt: number | undefined;
  usage: UsageReport | undefined;
  readonly denials = new Set<string>();
  readonly plain = new Excerpt(EXCERPT_LIMIT);
  readonly stderr = new Excerpt(EXCERPT_LIMIT);
  /** The turn has begun, so its stream must also show an end. */
  turnIsOpen = false;
  /** The CLI has nothing more to say and should exit by itself. */
  isOver = false;
  /** Rises with every sign of work. */
  progress = 0;

  #message = "";
  #action = "";
  readonly #events: EventReader;
  readonly #stderrLines = new LineSplitter(STDERR_LINE_LIMIT);

  /** `resumedId` is the session that the CLI was told to continue. */
  constructor(private readonly adapter: Adapter, private readonly resumedId: string | null) {
    this.#events = new EventReader(adapter);
  }

  readStdout(chunk: Uint8Array): void {
    const events = this.#events.push(chunk);
    this.#takeAll(events);
    if (events.length === 0 || events.some(isProgress)) this.progress++;
  }

  readStderr(chunk: Uint8Array): void {
    this.stderr.append(chunk);
    if (this.adapter.readStderr) this.#takeStderr(this.#stderrLines.push(chunk));
  }

  finish(): void {
    this.#takeAll(this.#events.finish());
    this.#takeStderr(this.#stderrLines.finish());
  }

  /** The final message according to the events; empty if they gave none. */
  get answer(): string {
    const candidates = [this.end?.answer, this.#message, this.end?.fallbackAnswer];
    return candidates.find((text) => text?.trim()) ?? "";
  }

  get lastAction(): string | null {
    return oneLine(this.#action, 120) || null;
  }

  #takeAll(events: StreamEvent[]): void {
    for (const event of events) this.#take(event);
    const lines = events.filter((event) => event.kind === "plain").map(({ text }) => text);
    if (lines.length > 0) this.plain.append(Buffer.from(`${lines.join("\n")}\n`));
  }

  #takeStderr(lines: Line[]): void {
    for (const line of lines) {
      if (line !== OVERLONG) this.adapter.readStderr?.(line).forEach((event) => this.#take(event));
    }
  }

  #take(event: StreamEvent): void {
    switch (event.kind) {
      case "session":
        return this.#takeSession(event.id);
      case "no-history":
        if (this.resumedId === null) return;
        this.sessionWasReplaced ||= event.sessionExists;
        this.sessionFault ??= event.sessionExists
          ? `${this.adapter.name} started afresh instead of resuming session ${this.resumedId}`
          : `${this.adapter.name} has no session ${this.resumedId}`;
        return;
      case "message":
        if (event.text.trim()) this.#message = event.text;
        return this.#work(event.text);
      case "fragment":
        return this.#work("writing a message");
      case "tool":
        // Work goes on, on paid extras or after a retry, so that limit and notice are history.
        this.resetAt = this.notice = undefined;
        return this.#work(`${event.name} ${event.detail}`);
      case "denied":
        if (this.denials.size < DENIALS_LIMIT) this.denials.add(oneLine(event.action));
        return;
      case "notice":
        this.notice = this.#action = event.text;
        return;
      case "error":
        this.error = event.text;
        this.isOver ||= event.stuck ?? false;
        return;
      case "fatal":
        this.fatal ??= event.text;
        this.isOver = true;
        return;
      case "reset":
        this.resetAt = event.at;
        return;
      case "usage":
        this.usage = event;
        return;
      case "end":
        this.end = event;
        this.turnIsOpen = false;
        this.isOver = true;
        return;
      case "overlong":
        // It may have been the final event.
        this.turnIsOpen = false;
        return;
    }
  }

  #takeSession(id: string): void {
    if (this.resumedId !== null && id !== this.resumedId) {
      this.sessionFault ??= `${this.adapter.name} answered from session ${oneLine(id, 80)}, ` +
        `not from ${this.resumedId}`;
    } else if (SESSION_ID.test(id)) this.sessionId ??= id;
  }

  #work(action: string): void {
    this.#action = action;
    this.turnIsOpen = true;
    this.isOver = false;
  }
}

function isProgress(event: StreamEvent): boolean {
  if (event.kind === "plain") return !isRetryNotice(event.text);
  return !["notice", "error", "reset"].includes(event.kind);
}
