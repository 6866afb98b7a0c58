/** Keeps a run's secrets out of our files, output and prompts. */
import { Buffer } from "node:buffer";
import { secretsOfVariable } from "./secret-variables.ts";
import { MASK, openStart, SplitSecretMasker, tellingLength } from "./split-secrets.ts";
import { cutBeforeWord, maskVendorKeys } from "./vendor-keys.ts";

/** A longer line is no piece of a streamed message, so it need not be held until it ends. */
const EVENT_LIMIT = 256 * 1024;
const TELLING_TAIL = 16;

/** Each secret of an environment in each of its spellings, longest first. */
export function secretsIn(environment: Record<string, string | undefined>): string[] {
  return spellingsOf(
    Object.entries(environment).flatMap(([name, value = ""]) =>
      secretsOfVariable(name, value.trim())
    ),
  );
}

/** Each secret in each of its spellings, with those that are `spelled` already, longest first. */
export function spellingsOf(secrets: readonly string[], spelled: readonly string[] = []): string[] {
  // A tool's output in an event can itself be JSON.
  const spellings = secrets
    .flatMap((secret) => [secret, inJson(secret), inJson(inJson(secret)), inGoJson(secret)]);
  return [...new Set([...spellings, ...spelled])].sort((a, b) => b.length - a.length);
}

/** The warning for a payload, such as "the message", that masking has changed. */
export function maskingWarning(payload: string): string {
  return `${payload} held a secret's value, which was replaced with ${MASK}`;
}

function inJson(text: string): string {
  return JSON.stringify(text).slice(1, -1);
}

function inGoJson(text: string): string {
  return inJson(text).replace(/[<>&]/g, (sign) => `\\u00${sign.charCodeAt(0).toString(16)}`);
}

/** Also masks what is left of a secret where a line was shortened at either end. */
export function redact(text: string, secrets: readonly string[]): string {
  const parts = secrets.reduce(maskLineStarts, maskWhole(text, secrets)).split("…");
  return maskVendorKeys(
    parts.map((part, index) => index < parts.length - 1 ? maskEnd(part, secrets) : part).join("…"),
  );
}

function maskWhole(text: string, secrets: readonly string[]): string {
  return secrets.reduce((clean, secret) => clean.replaceAll(secret, MASK), text);
}

function maskLineStarts(text: string, secret: string): string {
  const tail = secret.slice(-TELLING_TAIL);
  if (!text.includes(tail)) return text;
  return text.split("\n").map((line) => {
    const end = line.indexOf(tail) + tail.length;
    return line.includes(tail) && secret.endsWith(line.slice(0, end))
      ? MASK + line.slice(end)
      : line;
  }).join("\n");
}

function maskEnd(text: string, secrets: readonly string[]): string {
  const cut = secrets.find((secret) =>
    text.length - openStart(text, secret) > tellingLength(secret)
  );
  return cut === undefined ? text : text.slice(0, openStart(text, cut)) + MASK;
}

/**
 * Masks secrets in a byte stream, also across chunks and across the events of a streamed message.
 * It works on Latin-1, where one character is one byte, so every other byte passes unchanged.
 */
export class StreamRedactor {
  readonly #secrets: string[];
  readonly #pieces: SplitSecretMasker;
  #held = "";
  #isAtLineStart = true;

  constructor(secrets: readonly string[]) {
    this.#secrets = secrets.map((secret) => Buffer.from(secret).toString("latin1"));
    this.#pieces = new SplitSecretMasker(this.#secrets);
  }

  push(chunk: Buffer): Buffer {
    const text = maskWhole(this.#held + chunk.toString("latin1"), this.#secrets);
    const open = Math.min(text.length, ...this.#secrets.map((secret) => openStart(text, secret)));
    let cut = cutBeforeWord(text, open);
    const lastLine = text.slice(0, cut).lastIndexOf("\n") + 1;
    const isInEvent = this.#secrets.length > 0 && this.#isEventAt(text, lastLine);
    if (isInEvent && cut - lastLine < EVENT_LIMIT) cut = lastLine;
    this.#held = text.slice(cut);
    return this.#release(text.slice(0, cut));
  }

  finish(): Buffer {
    const rest = this.#held;
    this.#held = "";
    return this.#release(rest);
  }

  #isEventAt(text: string, lineStart: number): boolean {
    return text[lineStart] === "{" && (lineStart > 0 || this.#isAtLineStart);
  }

  #release(text: string): Buffer {
    const masked = this.#secrets.length === 0 ? text : text.replace(
      /(?<=^|\n)\{[^\n]*/g,
      (line, at: number) =>
        this.#isEventAt(text, at) && line.length < EVENT_LIMIT ? this.#pieces.mask(line) : line,
    );
    if (text !== "") this.#isAtLineStart = text.endsWith("\n");
    return Buffer.from(maskVendorKeys(masked), "latin1");
  }
}
