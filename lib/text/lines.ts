/** Stands for a line that was too long to hold. */
export const OVERLONG = Symbol("overlong line");
export type Line = string | typeof OVERLONG;

/** Cuts a UTF-8 stream into lines, however it is chunked, holding at most `limit` characters. */
export class LineSplitter {
  readonly #decoder = new TextDecoder();
  #pending: Line = "";

  constructor(private readonly limit: number) {}

  /** The lines that this chunk completes, without their LF or CRLF. */
  push(chunk: Uint8Array): Line[] {
    const pieces = this.#decoder.decode(chunk, { stream: true }).split("\n");
    const unfinished = pieces.pop() ?? "";
    const lines = pieces.map((piece) => this.#complete(piece));
    this.#append(unfinished);
    return lines;
  }

  /** The last line, if the stream did not end with a line break. */
  finish(): Line[] {
    const line = this.#complete(this.#decoder.decode());
    return line === "" ? [] : [line];
  }

  #append(piece: string): void {
    if (this.#pending === OVERLONG) return;
    const fits = this.#pending.length + piece.length <= this.limit;
    this.#pending = fits ? this.#pending + piece : OVERLONG;
  }

  #complete(piece: string): Line {
    this.#append(piece);
    const line = this.#pending;
    this.#pending = "";
    return line !== OVERLONG && line.endsWith("\r") ? line.slice(0, -1) : line;
  }
}
