import { Buffer } from "node:buffer";

/** Stands for a line that was too long to hold. */
export const OVERLONG = Symbol("overlong line");
export type Line = string | typeof OVERLONG;

const LINE_FEED = 10;

/** Cuts a UTF-8 stream into lines, however it is chunked. A line can have `limit` bytes. */
export class LineSplitter {
  /** Reused for every line, so that long ones leave little garbage. */
  #pending = Buffer.alloc(0);
  #length = 0;

  constructor(private readonly limit: number) {}

  /** The lines that this chunk completes, without their LF or CRLF. */
  push(chunk: Uint8Array): Line[] {
    const lines: Line[] = [];
    let start = 0;
    for (let end; (end = chunk.indexOf(LINE_FEED, start)) !== -1; start = end + 1) {
      this.#append(chunk.subarray(start, end));
      lines.push(this.#take());
    }
    this.#append(chunk.subarray(start));
    return lines;
  }

  /** The last line, if the stream did not end with a line break. */
  finish(): Line[] {
    return this.#length === 0 ? [] : [this.#take()];
  }

  #append(piece: Uint8Array): void {
    const offset = this.#length;
    this.#length += piece.length;
    if (this.#length > this.limit) return;
    if (this.#length > this.#pending.length) {
      this.#pending = Buffer.concat([this.#pending], Math.min(2 * this.#length, this.limit));
    }
    this.#pending.set(piece, offset);
  }

  #take(): Line {
    const length = this.#length;
    this.#length = 0;
    if (length > this.limit) return OVERLONG;
    const line = this.#pending.toString("utf8", 0, length);
    return line.slice(line.startsWith("\ufeff") ? 1 : 0, line.endsWith("\r") ? -1 : undefined);
  }
}
