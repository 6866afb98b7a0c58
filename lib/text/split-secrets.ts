/**
 * A CLI that streams its answer cuts a key into pieces, one to an event, and whoever reads the log
 * later can join them. This masks the pieces without holding any event back.
 */

export const MASK = "[redacted]";

const TEXT_FIELD =
  /("\w{0,20}(?:text|delta|data|content|thinking|thought|json|chunk|output|arguments)": ?")([^"\\]*(?:\\.[^"\\]*)*)"/gi;
const TYPE_FIELD = /"\w{0,20}(?:type|event|kind|role)": ?"[\w.-]{1,60}"/gi;
const OPEN_STREAMS_LIMIT = 100;

/** A key's public prefix, or the words with which a password begins. */
const ORDINARY_START = /^(?:[A-Z]?[a-z]+\d{0,2}[-_ ])*[A-Z]?[a-z]*/;

/** So much of a secret's start tells it from ordinary text. */
export function tellingLength(secret: string): number {
  const ordinary = ORDINARY_START.exec(secret.slice(0, 16))?.[0].length ?? 0;
  return Math.min(ordinary + 4, 16, Math.ceil(secret.length / 2));
}

/** The start of a secret with which a stream's text has ended so far. */
interface OpenSecret {
  text: string;
  isMasked: boolean;
}

export class SplitSecretMasker {
  /** Events of several streams, such as thoughts and the answer, may alternate. */
  readonly #open = new Map<string, OpenSecret>();

  /** The secrets must include their spelling inside a JSON string. */
  constructor(private readonly secrets: readonly string[]) {}

  /** One line of JSON, which stays valid. */
  mask(line: string): string {
    let types: string | undefined;
    return line.replace(TEXT_FIELD, (whole, field: string, piece: string) => {
      if (this.#open.size === 0 && this.#openAtEnd(piece).text === "") return whole;
      types ??= line.match(TYPE_FIELD)?.join() ?? "";
      return `${field}${this.#maskPiece(types + field, piece)}"`;
    });
  }

  #maskPiece(stream: string, piece: string): string {
    const before = this.#open.get(stream) ?? { text: "", isMasked: false };
    const joined = before.text + piece;
    const open = this.#openAtEnd(joined);
    if (open.text === "" || this.#open.size > OPEN_STREAMS_LIMIT) this.#open.delete(stream);
    else this.#open.set(stream, open);

    // The piece may finish one secret, and start or continue another.
    const finished = Math.max(
      0,
      ...this.secrets.map((secret) => {
        const at = joined.slice(0, before.text.length + secret.length - 1).indexOf(secret);
        return at < 0 ? 0 : at + secret.length - before.text.length;
      }),
    );
    const started = open.isMasked ? open.text.length : 0;
    const firstMask = before.isMasked ? "" : MASK;
    if (finished + started > piece.length) return firstMask;
    return (finished > 0 ? firstMask : "") + piece.slice(finished, piece.length - started) +
      (started > 0 ? MASK : "");
  }

  #openAtEnd(text: string): OpenSecret {
    const open = { text: "", isMasked: false };
    for (const secret of this.secrets) {
      const start = text.slice(openStart(text, secret));
      if (start.length > open.text.length) open.text = start;
      open.isMasked ||= start.length > tellingLength(secret);
    }
    return open;
  }
}

/** Where an unfinished secret may begin at the end of the text; its length if nowhere. */
export function openStart(text: string, secret: string): number {
  const first = secret.charAt(0);
  let at = text.indexOf(first, text.length - secret.length + 1);
  while (at >= 0 && !secret.startsWith(text.slice(at))) at = text.indexOf(first, at + 1);
  return at < 0 ? text.length : at;
}
