/** Questions for a CLI that speaks JSON-RPC, one message a line. */
import * as z from "zod/mini";
import { parseJson } from "../text/json.ts";
import type { Question } from "./adapter.ts";
import { loose } from "./events.ts";

const RPC_ID = 2;

export const ACP_NEEDS_LOGIN = -32000;
export const ACP_GREETING = {
  method: "initialize",
  params: { protocolVersion: 1, clientCapabilities: {} },
};

interface RpcReply<Result> {
  result?: Result;
  error?: { code: number; message: string };
}

/** One call, after any messages that open the connection; one of those may have the id 1. */
export function rpcQuestion<Result, Answer>(
  opening: object[],
  call: { method: string; params?: object },
  result: z.ZodMiniType<Result>,
  read: (reply: RpcReply<Result>) => Answer | undefined,
): Omit<Question<Answer | undefined>, "args"> {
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
      return reply && read(reply);
    },
  };
}
