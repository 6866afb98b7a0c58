/** Collects a text of any size, keeping about `limit` characters at each end. */
export class Excerpt {
  #head = "";
  #older = "";
  #newer = "";
  #skipped = false;

  constructor(private readonly limit: number) {}

  append(text: string): void {
    if (this.#head.length < this.limit) {
      this.#head += text;
      return;
    }
    this.#newer += text;
    if (this.#newer.length < this.limit / 2) return;
    this.#skipped ||= this.#older !== "";
    this.#older = this.#newer;
    this.#newer = "";
  }

  toString(): string {
    return this.#head + (this.#skipped ? "\n[…]\n" : "") + this.#older + this.#newer;
  }
}
