/** Recognises a key by its vendor's prefix, for keys that no variable of ours holds. */
import { MASK } from "./split-secrets.ts";

const PREFIXES = "sk-|[sr]k_(?:live|test)_|whsec_|xai-|gh[pousr]_|github_pat_|glpat-|xox[abp]-|" +
  "AIza|hf_|gsk_|npm_|pypi-";
const PREFIXED = new RegExp(`(?:${PREFIXES})[\\w-]{20,500}|A[KS]IA[A-Z\\d]{16}\\b`, "g");
export const WHOLE_KEY = new RegExp(`^(?:${PREFIXES})[\\w-]{20,}$`);

/** A word can also start after an escape in JSON, or after a terminal's colour code. */
const BEFORE_A_WORD = /(?:^|[^\w-]|\\[nrt]|\[[\d;]*m)$/;
/** Ten letters and digits in a row, of which some look random. Names have no such part. */
const RANDOM_PART = /(?=[a-z\d]{10})[a-z]*\d+[a-z]+\d|[a-z\d]{24}|^A[KS]IA/i;
const WORD_CHARACTER = /[\w\\[;-]/;
const LONGEST_KEY = 540;

export function maskVendorKeys(text: string): string {
  return text.replace(PREFIXED, (word, at: number) => {
    const startsAWord = BEFORE_A_WORD.test(text.slice(Math.max(0, at - 16), at));
    return startsAWord && RANDOM_PART.test(word) ? MASK : word;
  });
}

/** Where a stream can be cut, at or before `end`, without cutting a key. */
export function cutBeforeWord(text: string, end: number): number {
  let at = end;
  while (at > 0 && end - at < LONGEST_KEY && WORD_CHARACTER.test(text.charAt(at - 1))) at--;
  return at;
}
