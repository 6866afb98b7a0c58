/** What a verdict concludes. Only its first words count, and other text concludes nothing. */

export const CONCLUSIONS = [
  "done",
  "partial",
  "failed",
  "blocked",
  "needs-input",
  "approve",
  "request-changes",
] as const;
export type Conclusion = typeof CONCLUSIONS[number];

/** The prompt's words and their plain synonyms. The first row that fits counts. */
const WORDS: [Conclusion, string][] = [
  ["needs-input", "needs input"],
  ["blocked", "blocked"],
  ["partial", "partial|partially|partly|incomplete"],
  ["failed", "fail|failed|failure|not (?:done|fixed)"],
  [
    "request-changes",
    "request(?:ed|ing)? changes|changes (?:requested|required|needed)|" +
    "needs (?:changes|work|revision)|revise|reject|rejected|not approved",
  ],
  ["approve", "approve|approved|lgtm|looks good"],
  ["done", "done|fixed|complete|completed|finished|implemented|resolved|success|pass|passed|ok"],
];

/** Emphasis, an emoji or a ticked box may come first, but no letter of any script. */
const LEAD = /^(?:\[x\]|[\s*_`"'(\u2600-\u27bf\u2b50\ud800-\udfff\ufe0f]){0,8}/i;
const CROSS = /[❌✗✘⛔]|🚫/;
/**
 * A success counts only in these forms: alone, before its reason, with a remark that takes nothing
 * back, or as a verb with its object. A word that merely starts a sentence does not.
 */
const SUCCESS_GOES_ON = new RegExp(
  String.raw`^[*_\x60]*(?:\s*(?:$|[:.!(—–]|-+ |[\u2705\u2714\ud83d])|` +
    String.raw`,? (?:with )?(?:0|no|minor|nits?)\b| (?:the|it|all|both|by|in|to me)\b)`,
  "i",
);
/** What takes a success back, or makes it depend on something. */
const RESERVATION =
  /^\W*(?:no|false)\W*$|\b(?:but|however|except|although|unless|if|once|when|after|before|pending|assuming|provided|conditional\w*|subject to|as long as|required|must|partial\w*|partly)\b/i;
/** The prompt's own line, whose summary may say anything. */
const PLAIN_DONE = /^done[*_`]*\s*[:—–]/i;
const READ_LENGTH = 300;

/** From a reviewer, PASS is an approval. */
export function conclusionOf(verdict: string | null, isReview = false): Conclusion | null {
  const whole = (verdict ?? "").slice(0, READ_LENGTH);
  const text = whole.replace(LEAD, "");
  for (const [conclusion, words] of WORDS) {
    const pattern = new RegExp(`^(?:${words.replaceAll(" ", "[ _-]")})(?![a-z\\d])`, "i");
    const [word] = pattern.exec(text) ?? [];
    if (word === undefined) continue;
    if (!isSuccess(conclusion) || PLAIN_DONE.test(text)) return conclusion;
    const rest = text.slice(word.length);
    if (!SUCCESS_GOES_ON.test(rest) || RESERVATION.test(rest) || CROSS.test(whole)) return null;
    return isReview && /^pass/i.test(word) ? "approve" : conclusion;
  }
  return null;
}

interface Said {
  verdict: string | null;
  /** A second verdict that disagrees. */
  otherVerdict?: string | null;
  /** It gave a value that fits `--schema`. */
  hasData: boolean;
}

/** A success that the child also contradicted is none, and a review that is "done" approves nothing. */
export function concludedBy(said: Said, isReview = false): Conclusion | null {
  if (said.verdict === null) return said.hasData ? "done" : null;
  const conclusion = conclusionOf(said.verdict, isReview);
  if (isReview && conclusion === "done") return null;
  return isSuccess(conclusion) && said.otherVerdict ? null : conclusion;
}

export function isSuccess(conclusion: Conclusion | null): boolean {
  return conclusion === "done" || conclusion === "approve";
}
