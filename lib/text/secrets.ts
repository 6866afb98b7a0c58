/** Keeps the environment's keys out of our files and output when a child echoes them. */
import { Buffer } from "node:buffer";

const SECRET_NAME = /(^|_)(API_?KEY|KEY|TOKEN|SECRET|PASSWORD)$/i;
const FILE_PATH = /^([~.]?[\\/]|[a-z]:[\\/])/i;
/** Shorter values are words or switches, and masking them would garble ordinary text. */
const SHORTEST_SECRET = 10;
const MASK = "[redacted]";

export function secretsIn(environment: Record<string, string | undefined>): string[] {
  const values = Object.entries(environment)
    .map(([name, value = ""]) => SECRET_NAME.test(name) ? value.trim() : "")
    .filter((value) => value.length >= SHORTEST_SECRET && !FILE_PATH.test(value));
  const asInJson = values.map((value) => JSON.stringify(value).slice(1, -1));
  return [...new Set([...values, ...asInJson])].sort((a, b) => b.length - a.length);
}

export function redact(text: string, secrets: readonly string[]): string {
  return secrets.reduce((clean, secret) => clean.replaceAll(secret, MASK), text);
}

/** Masks secrets in a byte stream, also across chunks. Every other byte passes unchanged. */
export class StreamRedactor {
  /** As Latin-1, where one character is one byte. */
  readonly #secrets: string[];
  #held = "";

  constructor(secrets: readonly string[]) {
    this.#secrets = secrets.map((secret) => Buffer.from(secret).toString("latin1"));
  }

  push(chunk: Buffer): Buffer {
    if (this.#secrets.length === 0) return chunk;
    const text = redact(this.#held + chunk.toString("latin1"), this.#secrets);
    const cut = text.length - this.#possibleStart(text);
    this.#held = text.slice(cut);
    return Buffer.from(text.slice(0, cut), "latin1");
  }

  finish(): Buffer {
    return Buffer.from(this.#held, "latin1");
  }

  /** How many characters at the end could be the start of a secret. */
  #possibleStart(text: string): number {
    let longest = 0;
    for (const secret of this.#secrets) {
      for (let length = secret.length - 1; length > longest; length--) {
        if (text.endsWith(secret.slice(0, length))) longest = length;
      }
    }
    return longest;
  }
}
