/** The one vocabulary into which every adapter translates its CLI's output. */
import * as z from "zod/mini";

/** `input` includes `cached`, whatever the CLI's own convention. */
export interface Tokens {
  input: number;
  cached: number;
  output: number;
}

export type ChildEvent =
  | { kind: "session"; id: string }
  /** The session can now be resumed, though the CLI has yet to name it. */
  | { kind: "session-saved" }
  /** The CLI has no session with the id that it was told to resume. */
  | { kind: "no-session" }
  /** A sign, short of proof, that the session has no earlier turns. */
  | { kind: "looks-new" }
  /** The model that answers, which need not be the one asked for. */
  | { kind: "model"; id: string }
  /** `continues`: the message before it was cut off by the output limit. */
  | { kind: "message"; text: string; continues?: boolean }
  /** A piece of a message that is still being written. */
  | { kind: "fragment"; text: string }
  /** `id` is set where the CLI announces one call twice, at its start and at its end. */
  | { kind: "tool"; name: string; detail: string; id?: string | number }
  | { kind: "tool-failed"; action: string; exitCode?: number }
  | { kind: "denied"; action: string }
  /** The messages so far hold an attempt that the CLI gave up, so only `answer` counts. */
  | { kind: "retracted"; answer: string }
  /** What was said since the last tool call was a summary for the model, and no answer. */
  | { kind: "summarised" }
  /** The CLI has taken this turn out of its session, prompt and all. */
  | { kind: "forgotten" }
  /** The model goes on after what looked like its answer. */
  | { kind: "reopened" }
  /** The CLI did not grant the permission mode that we asked for; see `LaunchRequest.fallback`. */
  | { kind: "mode-refused"; warning: string }
  /** Something that the parent must know to judge the answer. */
  | { kind: "warning"; text: string }
  /** A retry or a remark: neither progress nor a failure. */
  | { kind: "notice"; text: string }
  /** The cause only if the turn fails to end well. `stuck`: the CLI may now retry for hours. */
  | { kind: "error"; text: string; stuck?: boolean } & Patience
  /** The CLI sends a request again, so it is not stuck on an earlier error. */
  | { kind: "retry" }
  /** The turn has failed, whatever follows. `halts`: the CLI must not be let go on. */
  | { kind: "fatal"; text: string; halts?: boolean }
  | LimitReset
  /** The totals so far; each replaces the one before. */
  | { kind: "usage"; scope: "run" | "session"; tokens: Tokens; costUsd?: number }
  /** What this turn's requests have used so far, as seen while it runs. */
  | { kind: "live-usage"; tokens: Tokens }
  | TurnEnd;

interface Patience {
  /** How long the CLI may now be silent before it is stopped, if longer than usual. */
  patienceMs?: number;
}

/** A limit has refused a request. A plan's `window` reopens by itself; a spending `cap` may not. */
export interface LimitReset {
  kind: "reset";
  /** In epoch milliseconds. */
  at: number;
  of?: "window" | "cap";
}

export type StatedCause = "limit" | "billing" | "auth" | "other";

/** The CLI is done, and should now exit. */
export interface TurnEnd extends Patience {
  kind: "end";
  answer?: string;
  /** Serves only if the CLI sent no message at all. */
  fallbackAnswer?: string;
  /** The CLI's own words, if the turn failed. */
  failure?: string;
  /** What an error code or a status says of the failure. */
  cause?: StatedCause;
  /** On a resume, the failure may be a stale copy of the last one; only stderr can confirm it. */
  mayBeEcho?: boolean;
}

/** A field that reads as absent when a vendor changes its shape, so that the event survives. */
export function loose<T>(schema: z.ZodMiniType<T>): z.ZodMiniType<T | undefined> {
  return z.catch(z.optional(schema), undefined);
}

export const text = loose(z.string());
export const count = z.catch(z.number(), 0);
export const flag = loose(z.boolean());

export function sessionEvent(id: string | undefined): ChildEvent[] {
  return id ? [{ kind: "session", id }] : [];
}

export function modelEvent(id: string | undefined): ChildEvent[] {
  return id ? [{ kind: "model", id }] : [];
}

/** For a CLI that has refused one of its arguments. */
export function tooOld(said: string, binary: string, version: string): ChildEvent {
  const text = `${said} (${binary} ${version} or later is needed: update it)`;
  return { kind: "fatal", text };
}

/** Other statuses, such as 400, 403 and 429, have several causes that only their text tells apart. */
export function causeOfStatus(status: number | undefined): StatedCause | undefined {
  return status === 401 ? "auth" : status === 402 ? "billing" : undefined;
}

/** CLIs report zeros where they know nothing. */
export function usageEvent(scope: "run" | "session", tokens: Tokens, cost = 0): ChildEvent[] {
  if (tokens.input + tokens.output === 0) return [];
  return [{ kind: "usage", scope, tokens, costUsd: cost > 0 ? cost : undefined }];
}

export function addTokens(a: Tokens, b: Tokens, sign: 1 | -1 = 1): Tokens {
  return {
    input: a.input + sign * b.input,
    cached: a.cached + sign * b.cached,
    output: a.output + sign * b.output,
  };
}

export const NO_TOKENS: Tokens = { input: 0, cached: 0, output: 0 };

/** Adds up a turn's requests. A CLI may record one request several times, under one id. */
export class RequestUsage {
  readonly #byId = new Map<string, Tokens>();
  #total = NO_TOKENS;

  add(id: string | undefined, tokens: Tokens): ChildEvent[] {
    if (tokens.input + tokens.output === 0) return [];
    const counted = id === undefined ? undefined : this.#byId.get(id);
    this.#total = addTokens(addTokens(this.#total, tokens), counted ?? NO_TOKENS, -1);
    if (id !== undefined) this.#byId.set(id, tokens);
    return [{ kind: "live-usage", tokens: this.#total }];
  }
}

const TELLING_ARGUMENTS = [/command/i, /pattern|query/i, /path|file|url/i];

/** The argument that says most about a tool call, such as its command or its path. */
export function toolDetail(input: unknown): string {
  const texts = Object.entries(input ?? {}).filter(([, value]) => typeof value === "string");
  const telling = TELLING_ARGUMENTS.flatMap((name) => texts.filter(([key]) => name.test(key)));
  return typeof input === "string" ? input : String(telling[0]?.[1] ?? "");
}

const OPEN_CALLS_LIMIT = 1000;

/** For a CLI that gives only a call's id with its result. */
export class OpenCalls {
  readonly #actions = new Map<string | undefined, string>();

  open(id: string | undefined, name = "tool", input?: unknown): ChildEvent {
    const detail = toolDetail(input);
    if (this.#actions.size >= OPEN_CALLS_LIMIT) this.#actions.clear();
    this.#actions.set(id, `${name} ${detail.slice(0, 1000)}`);
    return { kind: "tool", name, detail };
  }

  close(id: string | undefined): string {
    const action = this.#actions.get(id) ?? "tool";
    this.#actions.delete(id);
    return action;
  }
}
