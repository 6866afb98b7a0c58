/** What an adapter says about a plan's usage windows, and how it asks for them. */
import * as z from "zod/mini";
import { parseJson } from "../text/json.ts";
import type { Question } from "./adapter.ts";
import { loose } from "./events.ts";

export interface QuotaWindow {
  /** Its length, such as `5h` or `7d`, or else the CLI's word for it. */
  name?: string;
  /** The models that it counts, if not all. */
  models?: string;
  usedPercent?: number;
  /** In epoch milliseconds. */
  resetsAt?: number;
}

export type QuotaReply = { plan?: string; windows: QuotaWindow[] } | { unknown: string };

/** It must start no hook and call no model. `undefined`: the output is not the expected reply. */
export interface QuotaQuestion extends Question<QuotaReply | undefined> {
  /** An older version would take the question for a prompt. */
  since?: string;
  /** Logged out, the CLI would start a sign-in in the browser. */
  needsLogin?: boolean;
}

export const NO_SUBSCRIPTION: QuotaReply = { unknown: "it is not logged in with a subscription" };

export const amount = loose(z.number().check(z.nonnegative()));
export const isoTime = loose(z.pipe(z.string(), z.transform(Date.parse)));

const RPC_ID = 2;

interface RpcReply<T> {
  result?: T;
  error?: { code: number; message: string };
}

/** One JSON-RPC call after the messages that open the connection, of which one has the id 1. */
export function rpcQuestion<T>(
  opening: object[],
  call: { method: string; params?: object },
  result: z.ZodMiniType<T>,
  read: (reply: RpcReply<T>) => QuotaReply | undefined,
): Omit<QuotaQuestion, "args"> {
  const replySchema = z.object({
    id: z.literal(RPC_ID),
    // A request from the CLI may have the same id.
    method: z.optional(z.never()),
    result: loose(result),
    error: loose(z.object({ code: z.number(), message: z.string() })),
  });
  return {
    input: [...opening, { id: RPC_ID, ...call }]
      .map((message) => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`).join(""),
    isAnswered: (stdout) => stdout.split("\n").some((line) => parseJson(line, replySchema)),
    read({ stdout }) {
      const reply = stdout.split("\n").map((line) => parseJson(line, replySchema)).find(Boolean);
      return reply && (read(reply) ?? (reply.error && { unknown: reply.error.message }));
    },
  };
}
