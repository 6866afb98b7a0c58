import { Buffer } from "node:buffer";

/** Collects UTF-8 text of any size in fixed memory: its first and its last `limit` bytes. */
export class Excerpt {
  /** The head, and then a ring for the tail. Pages that are never written cost nothing. */
  #bytes: Buffer | undefined;
  #total = 0;

  constructor(private readonly limit: number) {}

  append(chunk: Uint8Array): void {
    for (let done = 0; done < chunk.length;) {
      this.#bytes ??= Buffer.allocUnsafeSlow(2 * this.limit);
      const part = chunk.subarray(done, done + this.#bytes.length - this.#position);
      this.#bytes.set(part, this.#position);
      done += part.length;
      this.#total += part.length;
    }
  }

  get #position(): number {
    return this.#total < this.limit ? this.#total : this.limit + this.#total % this.limit;
  }

  toString(): string {
    const bytes = this.#bytes;
    if (!bytes || this.#total <= bytes.length) return bytes?.toString("utf8", 0, this.#total) ?? "";
    return `${bytes.toString("utf8", 0, this.limit)}\n[…]\n` +
      bytes.toString("utf8", this.#position) + bytes.toString("utf8", this.limit, this.#position);
  }
}
