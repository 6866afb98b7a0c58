import { takesBack } from "./stance.ts";
import { findVerdict, type Verdict } from "./verdict.ts";

/** From this length on, a message between tool calls is more than narration. */
const SUBSTANTIAL = 400;
const REMARK_LIMIT = 200;
const KEPT_LIMIT = 1024 * 1024;

/** What a child said in one turn, without its narration. */
export class Messages {
  /** Every message since the last tool call. */
  #closing = "";
  /** From before that: the messages that are long or hold a verdict. */
  #earlier = "";
  #earlierVerdict: Verdict | undefined;
  #hasFailedSinceVerdict = false;
  #narration = "";
  /** How many characters were said in all, spaces aside. */
  #total = 0;

  add(text: string, continues = false): void {
    if (text.trim() === "") return;
    this.#total += squeezed(text).length;
    // The output limit cuts anywhere, also inside a word.
    const gap = !continues ? "\n\n" : /^[\sa-z.,;:)]/.test(text) ? "" : "\n";
    this.#closing = joined(this.#closing, gap, text);
  }

  /** The child went back to work, so what it has said is not its last word. */
  pause(): void {
    const text = this.#closing;
    if (text === "") return;
    this.#closing = "";
    this.#narration = text;
    const verdict = findVerdict(text);
    if (verdict || text.length >= SUBSTANTIAL) this.#earlier = joined(this.#earlier, "\n\n", text);
    if (!verdict) return;
    this.#earlierVerdict = verdict;
    this.#hasFailedSinceVerdict = false;
  }

  dropClosing(): void {
    this.#total -= squeezed(this.#closing).length;
    this.#closing = "";
  }

  noteFailure(): void {
    this.#hasFailedSinceVerdict = true;
  }

  /** Takes the final event's answer, which may repeat the last message or glue all together. */
  conclude(answer: string): void {
    const [said, closing] = [squeezed(answer), squeezed(this.#closing)];
    const isGlued = said.length === this.#total && said.endsWith(closing);
    if (isGlued || closing.endsWith(said)) return;
    if (said.includes(closing)) this.#closing = answer;
    else this.add(answer);
  }

  /** What the child said after its last tool call. */
  get closing(): string {
    return this.#closing;
  }

  /** The whole answer. A report that outweighs the earlier messages comes before them. */
  get text(): string {
    const [earlier, closing] = [this.#earlier, this.#closing];
    if (earlier === "") return closing || this.#narration;
    if (closing.length > earlier.length && findVerdict(closing)) {
      return `${closing.trimEnd()}\n\n---\n\nEarlier in the turn:\n\n${earlier}`;
    }
    return closing === "" ? earlier : `${earlier}\n\n${closing}`;
  }

  /** A verdict from before the last tool call, if only work that went well and a remark followed. */
  get standingVerdict(): Verdict | undefined {
    const [verdict, remark] = [this.#earlierVerdict, this.#closing];
    if (!verdict || this.#hasFailedSinceVerdict || remark.length > REMARK_LIMIT) return undefined;
    return takesBack(remark, verdict.result) ? undefined : verdict;
  }
}

function squeezed(text: string): string {
  return text.replace(/\s+/g, "");
}

function joined(before: string, gap: string, text: string): string {
  if (before === "") return text;
  if (before.length <= 2 * KEPT_LIMIT) return before + gap + text;
  const half = KEPT_LIMIT / 2;
  return `${before.slice(0, half)}\n[…]\n${before.slice(-half)}${gap}${text}`;
}
