/** The text that an agent has sent since its last tool call. */
import * as z from "zod/mini";
import type { SessionUpdate } from "./agent-process.ts";

/** An agent waits at least this long before it asks its model again. */
const RETRY_PAUSE_MS = 400;
const TEXT_LIMIT = 8 * 1024 * 1024;

const chunkSchema = z.object({ content: z.object({ text: z.string() }) });

/** The piece of the agent's message that the update holds, if any. */
export function textIn(update: SessionUpdate["update"]): string {
  if (update.sessionUpdate !== "agent_message_chunk") return "";
  return chunkSchema.safeParse(update).data?.content.text ?? "";
}

export class StreamedReply {
  text = "";
  /** It paused in the middle, so it may be two attempts. ACP has no way to take one back. */
  hasPaused = false;
  #lastPieceAt = 0;

  add(update: SessionUpdate["update"]): void {
    if (["tool_call", "user_message_chunk"].includes(update.sessionUpdate)) {
      this.text = "";
      this.hasPaused = false;
    }
    const piece = textIn(update);
    if (!piece || this.text.length > TEXT_LIMIT) return;
    this.hasPaused ||= this.text !== "" && performance.now() - this.#lastPieceAt >= RETRY_PAUSE_MS;
    this.#lastPieceAt = performance.now();
    this.text += piece;
  }

  /** Whether the agent's own record of this reply lacks its start. */
  beginsBefore(recorded: StreamedReply): boolean {
    const [all, kept] = [this.text.trim(), recorded.text.trim()];
    return kept !== "" && all !== kept && all.endsWith(kept);
  }
}
