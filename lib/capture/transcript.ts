import { Buffer } from "node:buffer";
import type { Adapter } from "../registry/adapter.ts";
import type { ChildEvent, LimitReset, Tokens, TurnEnd } from "../registry/events.ts";
import { oneLine } from "../text/display.ts";
import { Excerpt } from "../text/excerpt.ts";
import { EventReader, type RecordSource, type StreamEvent } from "./event-reader.ts";
import { Messages } from "./messages.ts";
import { isRetryNotice } from "./retry-notice.ts";
import { SESSION_ID } from "./session-files.ts";

const EXCERPT_LIMIT = 5 * 1024 * 1024;
const LIST_LIMIT = 50;

export type UsageReport = Extract<ChildEvent, { kind: "usage" }>;

/** What one turn's output has shown so far. Its size does not grow with the output's. */
export class Transcript {
  sessionId: string | undefined;
  /** The CLI has shown that there is a session, by its id or otherwise. */
  hasSession = false;
  /** Why the CLI is not in the session that was asked for. */
  sessionFault: string | undefined;
  end: TurnEnd | undefined;
  fatal: string | undefined;
  error: string | undefined;
  notice: string | undefined;
  reset: LimitReset | undefined;
  /** The model that answered last, if the CLI says. */
  model: string | undefined;
  /** The warning to give if the turn is run again with `LaunchRequest.fallback`. */
  modeRefused: string | undefined;
  usage: UsageReport | undefined;
  /** The sum of the requests that the CLI has shown while it ran. */
  liveTokens: Tokens | undefined;
  readonly denials = new Set<string>();
  readonly warnings = new Set<string>();
  messages = new Messages();
  readonly plain = new Excerpt(EXCERPT_LIMIT);
  readonly stderr = new Excerpt(EXCERPT_LIMIT);
  /** The turn has begun, so its stream must also show an end. */
  turnIsOpen = false;
  /** The model has said or done something, so the prompt has reached it. */
  hasWorked = false;
  /** Its last act was a tool call, so another request is to come. */
  isUsingTools = false;
  /** The session has lost this turn, whatever the model did in it. */
  isForgotten = false;
  /** The CLI has nothing more to say and should exit by itself. */
  isOver = false;
  /** How long that may take, if longer than usual. */
  patienceMs: number | undefined;
  /** Nothing that the CLI goes on to do is wanted. */
  mustStop = false;
  /** Rises with every sign of work. */
  progress = 0;

  #action = "";
  readonly #events: EventReader;

  /** `resumedId` is the session that the CLI was told to continue. */
  constructor(private readonly adapter: Adapter, private readonly resumedId: string | null) {
    this.#events = new EventReader(adapter);
  }

  readStdout(chunk: Uint8Array): void {
    const events = this.#events.push(chunk);
    this.#takeAll(events);
    if (events.length === 0 || events.some(isProgress)) this.progress++;
  }

  /** Returns the part that is worth keeping. */
  readStderr(chunk: Buffer): Buffer {
    const events = this.#events.pushStderr(chunk);
    this.#takeAll(events);
    if (this.#events.siftsStderr) return linesOf(events, "stderr");
    this.stderr.append(chunk);
    return chunk;
  }

  /** One parsed line of a session file. */
  readRecord(record: unknown, source: RecordSource): void {
    this.#takeAll(this.#events.readRecord(record, source));
  }

  /** What the CLI left in its log file. */
  readLog(log: string): void {
    this.#takeAll(this.#events.readLog(log));
  }

  finish(): void {
    this.#takeAll(this.#events.finish());
  }

  /** The final message according to the events; empty if they gave none. */
  get answer(): string {
    return this.messages.text || (this.end?.fallbackAnswer?.trim() ? this.end.fallbackAnswer : "");
  }

  get lastAction(): string | null {
    return oneLine(this.#action, 120) || null;
  }

  #takeAll(events: StreamEvent[]): void {
    for (const event of events) this.#take(event);
    for (const kind of ["plain", "stderr"] as const) {
      const lines = linesOf(events, kind);
      if (lines.length > 0) this[kind].append(lines);
    }
  }

  #take(event: StreamEvent): void {
    switch (event.kind) {
      case "session":
        return this.#takeSession(event.id);
      case "session-saved":
        this.hasSession = true;
        return;
      case "no-session":
        if (this.resumedId === null) return;
        this.sessionFault ??= `${this.adapter.name} has no session ${this.resumedId}`;
        return;
      case "looks-new":
        if (this.resumedId === null) return;
        return addTo(
          this.warnings,
          `${this.adapter.name} may have lost the session's earlier turns`,
        );
      case "model":
        this.model = oneLine(event.id);
        return;
      case "mode-refused":
        this.modeRefused = event.warning;
        return;
      case "warning":
        return addTo(this.warnings, event.text);
      case "retracted":
        this.messages = new Messages();
        return this.messages.add(event.answer);
      case "summarised":
        return this.messages.dropClosing();
      case "forgotten":
        this.isForgotten = true;
        return;
      case "reopened":
        this.end = undefined;
        this.messages.pause();
        return this.#work(this.#action);
      case "message":
        this.messages.add(event.text, event.continues);
        return this.#work(event.text);
      case "fragment":
        return this.#work("writing a message");
      case "tool":
        // Work goes on, on paid extras or after a retry, so that limit and notice are history.
        this.reset = this.notice = undefined;
        this.messages.pause();
        return this.#work(`${event.name} ${event.detail}`, true);
      case "tool-failed":
        return this.messages.noteFailure();
      case "denied":
        this.messages.noteFailure();
        return addTo(this.denials, event.action);
      case "notice":
        this.notice = this.#action = event.text;
        return;
      case "error":
        this.error = event.text;
        this.isOver ||= event.stuck ?? false;
        this.patienceMs = event.patienceMs;
        return;
      case "retry":
        this.error = undefined;
        this.isOver = this.end !== undefined || this.fatal !== undefined;
        return;
      case "fatal":
        this.fatal ??= event.text;
        this.mustStop ||= event.halts ?? false;
        this.isOver = true;
        return;
      case "reset":
        this.reset = event;
        return;
      case "usage":
        this.usage = event;
        return;
      case "live-usage":
        this.liveTokens = event.tokens;
        return;
      case "end":
        this.end = event;
        this.patienceMs = event.patienceMs;
        this.messages.conclude(event.answer ?? "");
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
    this.hasSession ||= this.sessionId !== undefined;
  }

  #work(action: string, isTool = false): void {
    this.isUsingTools = isTool;
    this.#action = action;
    this.turnIsOpen = this.hasWorked = true;
    this.isOver = false;
  }
}

function linesOf(events: StreamEvent[], kind: "plain" | "stderr"): Buffer {
  return Buffer.from(events.map((event) => event.kind === kind ? `${event.text}\n` : "").join(""));
}

function addTo(list: Set<string>, text: string): void {
  if (list.size < LIST_LIMIT) list.add(oneLine(text, 300));
}

function isProgress(event: StreamEvent): boolean {
  if (event.kind === "plain") return !isRetryNotice(event.text);
  return !["notice", "error", "reset"].includes(event.kind);
}
