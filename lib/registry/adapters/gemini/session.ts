/**
 * What gemini's stream leaves out. It prints the text of an attempt that it then gives up and
 * repeats, and it has no tokens before its end. Its session file has the replies that it accepted.
 */
import { join } from "node:path";
import * as z from "zod/mini";
import { once } from "../../../once.ts";
import { printable } from "../../../text/display.ts";
import type { User } from "../../adapter.ts";
import { type ChildEvent, count, loose, RequestUsage, text } from "../../events.ts";
import { ownFolder } from "./settings.ts";

const TEXT_LIMIT = 8 * 1024 * 1024;

const recordSchema = once(() =>
  z.object({
    id: text,
    type: text,
    content: loose(z.union([z.string(), z.array(z.object({ text }))])),
    tokens: loose(z.object({ input: count, cached: count, total: count })),
    $rewindTo: text,
  })
);

export function sessionFile({ home, environment, files }: User, id: string): string | undefined {
  const projects = join(ownFolder(home, environment), "tmp");
  return files.names(projects).flatMap((project) => {
    const chats = join(projects, project, "chats");
    return files.names(chats).filter((name) => name.endsWith(`-${id.slice(0, 8)}.jsonl`)).sort()
      .map((name) => join(chats, name));
  })[0];
}

export class GeminiSession {
  readonly #requests = new RequestUsage();
  readonly #seenReplies = new Set<string | undefined>();
  #promptId: string | undefined;
  #streamed = "";
  #acceptedLength = 0;
  #lastReply = "";

  noteStreamed(piece: string): void {
    if (this.#streamed.length < TEXT_LIMIT) this.#streamed += piece;
  }

  read(record: unknown): ChildEvent[] {
    const { id, type, content, tokens, $rewindTo } = recordSchema().safeParse(record).data ?? {};
    if ($rewindTo) return $rewindTo === this.#promptId ? [{ kind: "forgotten" }] : [];
    const first = typeof content === "string" ? content : content?.[0]?.text;
    if (type === "user" && first && !first.startsWith("<session_context>")) this.#promptId ??= id;
    // A reply that gemini makes up itself has parts for its content.
    if (type !== "gemini" || typeof content !== "string") return [];
    if (!this.#seenReplies.has(id)) {
      this.#seenReplies.add(id);
      this.#acceptedLength += comparable(content).length;
      this.#lastReply = content;
    }
    const { input = 0, cached = 0, total = 0 } = tokens ?? {};
    return this.#requests.add(id, { input, cached, output: Math.max(total - input, 0) });
  }

  /** If more was streamed than gemini accepted, only its last reply can be trusted. */
  correction(): ChildEvent[] {
    const isClean = this.#seenReplies.size === 0 ||
      comparable(this.#streamed).length <= this.#acceptedLength;
    return isClean ? [] : [{ kind: "retracted", answer: this.#lastReply }];
  }
}

/** Without what gemini strips from a reply on either path. */
function comparable(reply: string): string {
  const [start = "", ...commented] = printable(reply).split("<!--");
  const outsideComments = commented.map((part) => part.slice(part.indexOf("-->") + 1));
  return [start, ...outsideComments].join("").replace(/[^\p{L}\p{N}]+/gu, "");
}
