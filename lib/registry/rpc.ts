/** Questions for a CLI that speaks JSON-RPC, one message a line. */
import * as z from "zod/mini";
import { once } from "../once.ts";
import { parseJson } from "../text/json.ts";
import type { Question } from "./adapter.ts";
import { loose } from "./events.ts";

const RPC_ID = 2;
/** Only these lines are parsed, so that a flood of others cannot hold up the time limit. */
const REPLY_LINE = new RegExp(`(?<![^\\n])[^\\n]*"id"\\s*:\\s*${RPC_ID}\\b[^\\n]*`, "g");

export const ACP_NEEDS_LOGIN = -32000;
export const ACP_GREETING = {
  method: "initialize",
  params: { protocolVersion: 1, clientCapabilities: {} },
};

interface RpcReply<Result> {
  result?: Result;
  error?: { code: number; message: string };
}

/** A CLI may set the terminal's title or cursor on stdout, with no line break after it. */
// deno-lint-ignore no-control-regex
const LEADING_ESCAPES = /^(?:\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|\x1b\[[0-?]*[@-~]|\s)+/;

export function messageText(line: string): string {
  return line.replace(LEADING_ESCAPES, "");
}

/** The codes that CLIs use for a missing login also stand for other errors. */
export function isAboutLogin(message: string): boolean {
  return /auth|log(ged)?.?in|sign(ed)?.?in|key|cred/i.test(message);
}

/** One call, after any messages that open the connection; one of those may have the id 1. */
export function rpcQuestion<Result, Answer>(
  opening: object[],
  call: { method: string; params?: object },
  result: () => z.ZodMiniType<Result>,
  read: (reply: RpcReply<Result>) => Answer | undefined,
): Omit<Question<Answer | undefined>, "args"> {
  const replySchema = once(() =>
    z.object({
      id: z.literal(RPC_ID),
      // A request from the CLI may have the same id.
      method: z.optional(z.never()),
      result: loose(result()),
      error: loose(z.object({ code: z.number(), message: z.string() })),
    })
  );
  const replyIn = (stdout: string): RpcReply<Result> | undefined =>
    stdout.match(REPLY_LINE)?.map((line) => parseJson(messageText(line), replySchema())).find(
      Boolean,
    );
  return {
    input: [...opening, { id: RPC_ID, ...call }]
      .map((message) => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`).join(""),
    isAnswered: (stdout) => replyIn(stdout) !== undefined,
    read({ stdout }) {
      const reply = replyIn(stdout);
      return reply && read(reply);
    },
  };
}
