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
  /** The CLI shows that it has no earlier turns under this id, or no session at all. */
  | { kind: "no-history"; sessionExists: boolean }
  | { kind: "message"; text: string }
  /** A piece of a message that is still being written. */
  | { kind: "fragment"; text: string }
  /** `id` is set where the CLI announces one call twice, at its start and at its end. */
  | { kind: "tool"; name: string; detail: string; id?: string | number }
  | { kind: "denied"; action: string }
  /** A retry or a warning: neither progress nor a failure. */
  | { kind: "notice"; text: string }
  /** The cause only if the turn fails to end well. `stuck`: the CLI may now retry for hours. */
  | { kind: "error"; text: string; stuck?: boolean }
  /** The turn has failed, whatever the final event and the exit code go on to claim. */
  | { kind: "fatal"; text: string }
  /** When a refused usage window opens again, in epoch milliseconds. */
  | { kind: "reset"; at: number }
  | { kind: "usage"; scope: "run" | "session"; tokens: Tokens; costUsd?: number }
  | TurnEnd;

export interface TurnEnd {
  kind: "end";
  answer?: string;
  /** Serves only if the CLI sent no message at all. */
  fallbackAnswer?: string;
  /** The CLI's own words, if the turn failed. */
  failure?: string;
  /** The CLI says outright that the failure is a usage limit. */
  isLimit?: boolean;
  /** On a resume, the failure may be a stale copy of the last one; only stderr can confirm it. */
  mayBeEcho?: boolean;
}

/** A field that reads as absent when a vendor changes its shape, so that the event survives. */
export function loose<T>(schema: z.ZodMiniType<T>): z.ZodMiniType<T | undefined> {
  return z.catch(z.optional(schema), undefined);
}

export const text = (): z.ZodMiniType<string | undefined> => loose(z.string());
export const count = (): z.ZodMiniType<number> => z.catch(z.number(), 0);

export function sessionEvent(id: string | undefined): ChildEvent[] {
  return id ? [{ kind: "session", id }] : [];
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

const TELLING_ARGUMENTS = [/command/i, /pattern|query/i, /path|file|url/i];

/** The argument that says most about a tool call, such as its command or its path. */
export function toolDetail(input: unknown): string {
  const texts = Object.entries(input ?? {}).filter(([, value]) => typeof value === "string");
  const telling = TELLING_ARGUMENTS.flatMap((name) => texts.filter(([key]) => name.test(key)));
  return typeof input === "string" ? input : String(telling[0]?.[1] ?? "");
}
