/** Finds the JSON value that `--schema` asked for in what the child said. */
import { messageOf, orUndefined } from "../errors.ts";

/** What is wrong with a value; nothing if it fits. Throws if it cannot tell within `timeoutMs`. */
export type Validator = (value: unknown, timeoutMs?: number) => string[];

/** For all the values of one text. Validation blocks the supervisor, which must hear `cancel`. */
export const VALIDATION_MS = 2000;

export type Finding = { value: unknown } | { faults: string[] };

const CALL_MS = 2;
const FENCE = /^[ \t>]*(`{3,}|~{3,})(.*)$/gm;
/** Enough for any answer, and few enough that reading them all stays quick. */
const MOST_BLOCKS = 200;
/** Unlike `[]` and `[1]`, this is never part of a sentence. */
const HAS_MEMBERS = /^[{[]\s*["{]/;

/** The whole text, a fenced block, or an object or array that stands on lines of its own. */
export function findData(said: string, validate: Validator): Finding | undefined {
  let leftMs = VALIDATION_MS;
  try {
    return search(said, (value) => {
      const start = performance.now();
      const faults = validate(value, Math.max(Math.ceil(leftMs), 1));
      // Starting a timed call has a cost of its own, which is no fault of the value.
      leftMs -= Math.max(performance.now() - start - CALL_MS, 0);
      return faults;
    });
  } catch (error) {
    return { faults: [`it could not be validated: ${messageOf(error)}`] };
  }
}

function search(said: string, validate: Validator): Finding | undefined {
  const text = said.replace(/\r\n?/g, "\n").trim();
  const whole = parsed(text);
  const blocks = whole.length > 0 ? [text] : blocksIn(text);
  const values = blocks.flatMap(parsed);
  const valid = values.filter((value) => validate(value).length === 0);
  const [value, last] = [valid.at(-1), values.at(-1)];
  if (valid.length === 0) {
    return values.length > 0 ? { faults: validate(last) } : syntaxFault(blocks.at(-1));
  }
  if (new Set(valid.map((each) => JSON.stringify(each))).size > 1) {
    return { faults: ["the answer holds several different values that fit: give exactly one"] };
  }
  const broken = syntaxFault(blocks.findLast((block) => HAS_MEMBERS.test(block))) ??
    numberFault(blocks.filter((block) => parsed(block).some((each) => !validate(each).length)));
  if (broken) return broken;
  // A later value of the same kind is a correction, so the earlier one is not the answer.
  return last !== value && sharesAKey(value, last) ? { faults: validate(last) } : { value };
}

function parsed(text: string): unknown[] {
  return orUndefined(() => [JSON.parse(text)]) ?? [];
}

function blocksIn(text: string): string[] {
  const fenced: string[] = [];
  let open: { mark: string; end: number } | undefined;
  for (const { 0: line, 1: mark = "", 2: rest = "", index } of text.matchAll(FENCE)) {
    if (!open) open = rest.includes("`") ? undefined : { mark, end: index + line.length };
    else if (mark.startsWith(open.mark) && rest.trim() === "") {
      if (fenced.push(text.slice(open.end, index).trim()) === MOST_BLOCKS) break;
      open = undefined;
    }
  }
  return fenced.some((block) => parsed(block).length > 0) ? fenced : [...fenced, ...bareIn(text)];
}

/** From an opening bracket that starts a line or follows a colon, to the one that closes it. */
function bareIn(text: string): string[] {
  const blocks: string[] = [];
  const opening = /(?:^|[:—])[ \t`]*([{[])/gm;
  while (blocks.length < MOST_BLOCKS && opening.exec(text)) {
    const start = opening.lastIndex - 1;
    opening.lastIndex = closingOf(text, start);
    const block = text.slice(start, opening.lastIndex);
    const endsItsLine = /^[ \t`.]*(\n|$)/.test(text.slice(opening.lastIndex));
    if (endsItsLine || HAS_MEMBERS.test(block)) blocks.push(block);
  }
  return blocks;
}

function closingOf(text: string, start: number): number {
  let [depth, isInString] = [0, false];
  for (let at = start; at < text.length; at++) {
    const character = text.charAt(at);
    if (isInString && character === "\\") at++;
    else if (character === '"') isInString = !isInString;
    else if (!isInString && "{[".includes(character)) depth++;
    else if (!isInString && "}]".includes(character) && --depth === 0) return at + 1;
  }
  return text.length;
}

function syntaxFault(block: string | undefined): Finding | undefined {
  try {
    if (/^[{[]/.test(block ?? "")) JSON.parse(block ?? "");
    return undefined;
  } catch (error) {
    return { faults: [`it is not JSON: ${messageOf(error)}`] };
  }
}

/** A long id would reach `data` with other digits, and 1e999 as `null`. */
function numberFault(blocks: string[]): Finding | undefined {
  const outsideStrings = blocks.join(" ").replace(/\\./g, "").replace(/"[^"]*"/g, "");
  const changed = outsideStrings.match(/\d[\d.e+-]*/gi)?.find((digits) =>
    !Number.isFinite(Number(digits)) || (/^\d+$/.test(digits) && String(Number(digits)) !== digits)
  );
  if (changed === undefined) return undefined;
  return { faults: [`the number ${changed} is too large to pass on exactly: give it as a string`] };
}

function sharesAKey(first: unknown, second: unknown): boolean {
  const keysOf = (value: unknown): string[] =>
    typeof value === "object" ? Object.keys(value ?? {}) : [];
  const keys = new Set(keysOf(first));
  return keysOf(second).some((key) => keys.has(key));
}
