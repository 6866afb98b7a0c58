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
  readonly #secrets: Buffer[];
  #held: Buffer = Buffer.alloc(0);

  constructor(secrets: readonly string[]) {
    this.#secrets = secrets.map((secret) => Buffer.from(secret));
  }

  push(chunk: Buffer): Buffer {
    let bytes = this.#held.length > 0 ? Buffer.concat([this.#held, chunk]) : chunk;
    if (this.#secrets.some((secret) => bytes.includes(secret))) {
      // In Latin-1 one character is one byte, so nothing else changes.
      const secrets = this.#secrets.map((secret) => secret.toString("latin1"));
      bytes = Buffer.from(redact(bytes.toString("latin1"), secrets), "latin1");
    }
    const cut = Math.min(bytes.length, ...this.#secrets.map((secret) => openStart(bytes, secret)));
    this.#held = bytes.subarray(cut);
    return bytes.subarray(0, cut);
  }

  finish(): Buffer {
    return this.#held;
  }
}

/** Where an unfinished secret may begin at the end of the bytes; their length if nowhere. */
function openStart(bytes: Buffer, secret: Buffer): number {
  for (let at = Math.max(bytes.length - secret.length + 1, 0); at < bytes.length; at++) {
    if (bytes[at] === secret[0] && bytes.compare(secret, 0, bytes.length - at, at) === 0) return at;
  }
  return bytes.length;
}
