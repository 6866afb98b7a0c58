/** What passes between a run and the bridge process that speaks ACP to its agent. */
import * as z from "zod/mini";
import { once } from "../once.ts";

/** copilot sends its notices, such as of a retry, as answer text: one whole line in one piece. */
export const NOTICE = /^Info: \S.*\s*$/;

const optionalText = once(() => z.nullable(z.string()));

/**
 * The first line of the bridge's input. When the input ends, the bridge cancels the turn. An
 * executable may be updated between two turns, so a new field needs a default.
 */
export const jobSchema = z.lazy(() =>
  z.object({
    program: z.string(),
    args: z.array(z.string()),
    turn: z.object({
      prompt: z.string(),
      cwd: z.string(),
      /** The session to continue. */
      sessionId: optionalText(),
      model: optionalText(),
      effort: optionalText(),
      readOnly: z.boolean(),
    }),
  })
);
export type Job = z.infer<typeof jobSchema>;
export type Turn = Job["turn"];

/**
 * The bridge's own lines. Between them it prints each session update, with its kind as `type`.
 * They are stored as `events.jsonl`, so later releases must still read them.
 */
export const reportSchema = once(() =>
  z.discriminatedUnion("type", [
    /** The prompt goes out. `looksNew`: the session was loaded, and showed no earlier turn. */
    z.object({
      type: z.literal("bridge.session"),
      id: z.string(),
      isResumed: z.boolean(),
      canResume: z.boolean(),
      looksNew: z.boolean(),
    }),
    z.object({ type: z.literal("bridge.denied"), toolCall: z.unknown() }),
    /** A line from the agent that is not the protocol. */
    z.object({ type: z.literal("bridge.stray"), text: z.string() }),
    /** A request from the agent that we do not offer, and so refused. */
    z.object({ type: z.literal("bridge.unknown"), method: z.string() }),
    /** The agent ended its turn on a refusal, with this reply, and is asked to go on. */
    z.object({ type: z.literal("bridge.continued"), result: z.unknown() }),
    /** The text since the last tool call began with an attempt that the agent gave up. */
    z.object({ type: z.literal("bridge.retracted"), answer: z.string() }),
    /** The reply to the prompt. */
    z.object({ type: z.literal("bridge.result"), result: z.unknown() }),
    /** `code` is the JSON-RPC error's, if the agent sent one. */
    z.object({ type: z.literal("bridge.failure"), text: z.string(), code: z.optional(z.number()) }),
  ])
);
export type Report = z.infer<ReturnType<typeof reportSchema>>;
