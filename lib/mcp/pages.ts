/** Keeps every result under 20 kB: clients cut a longer one, or hide it in a file. */
import { Buffer } from "node:buffer";
import { Refusal } from "../errors.ts";

/** It leaves room for the lines that are put around a page. */
const PAGE_BYTES = 18_000;
const RESULT_BYTES = 19_500;

/**
 * One page of the joined texts, under a heading if there are several. The pages without their
 * headings add up to the whole.
 */
export async function pageOf(
  texts: AsyncIterable<string> | Iterable<string>,
  wanted = 1,
): Promise<string> {
  let [count, shown, rest] = [1, "", Buffer.of()];
  for await (const text of texts) {
    rest = Buffer.concat([rest, Buffer.from(text)]);
    for (; rest.length > PAGE_BYTES; count++) {
      const end = rest.lastIndexOf("\n", PAGE_BYTES - 1) + 1 || characterStart(rest, PAGE_BYTES);
      if (count === wanted) shown = rest.toString("utf8", 0, end);
      rest = rest.subarray(end);
    }
  }
  if (wanted > count) throw new Refusal(`there is no page ${wanted}: the last one is ${count}`);
  if (wanted < count) {
    return `page ${wanted} of ${count}; for more, repeat the call with "page":${
      wanted + 1
    }\n${shown}`;
  }
  return `${count > 1 ? `page ${count} of ${count}\n` : ""}${rest}`;
}

/** For a result that has no pages. Its end stays, because the advice is there. */
export function withinLimit(text: string): string {
  const bytes = Buffer.from(text);
  if (bytes.length <= RESULT_BYTES) return text;
  const half = RESULT_BYTES / 2;
  const head = bytes.toString("utf8", 0, characterStart(bytes, half));
  const tail = bytes.toString("utf8", characterStart(bytes, bytes.length - half));
  const gap = "(the middle is left out; status shows one run at a time)";
  return `${head.replace(/\n.*$/, "")}\n${gap}\n${tail.replace(/^.*\n/, "")}`;
}

function characterStart(bytes: Buffer, index: number): number {
  while (((bytes[index] ?? 0) & 0xc0) === 0x80) index--;
  return index;
}
