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

/** An emoji, emphasis or a ticked box may come first. */
const LEAD = /^[^a-z\d]{0,8}(?:x\][^a-z\d]{1,4})?/i;
/** The reason that follows a colon or a dash is not part of the conclusion. */
const REASON = /(?::|[—–]| -+ |\. )[^]*/;
/** Takes a success back or makes it depend on something, as in "approve once the test is there". */
const CONDITION =
  /\b(?:but|however|except|although|unless|if|once|after|pending|assuming|provided|subject|conditional\w*|or|not|only|partial\w*|partly|fail(?:s|ed|ures?)?|\d+ of \d+)\b|^\s*[/|?]/i;
const CONTRADICTION = /\b(?:but|however)\b.*\b(?:fails?|failed|failing|broken?)\b/i;
const READ_LENGTH = 300;

/** From a reviewer, PASS is an approval. */
export function conclusionOf(verdict: string | null, isReview = false): Conclusion | null {
  const text = (verdict ?? "").slice(0, READ_LENGTH).replace(LEAD, "");
  for (const [conclusion, words] of WORDS) {
    const pattern = new RegExp(`^(?:${words.replaceAll(" ", "[ _-]")})(?![a-z\\d])`, "i");
    const [word] = pattern.exec(text) ?? [];
    if (word === undefined) continue;
    if (!isSuccess(conclusion)) return conclusion;
    const rest = text.slice(word.length);
    const qualifier = rest.replace(REASON, "").replace(/\b(?:0|no) fail\w*/gi, "");
    if (CONDITION.test(qualifier) || CONTRADICTION.test(rest)) return null;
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

/** A success that the child also contradicted is none. */
export function concludedBy(said: Said, isReview = false): Conclusion | null {
  if (said.verdict === null) return said.hasData ? "done" : null;
  const conclusion = conclusionOf(said.verdict, isReview);
  return isSuccess(conclusion) && said.otherVerdict ? null : conclusion;
}

export function isSuccess(conclusion: Conclusion | null): boolean {
  return conclusion === "done" || conclusion === "approve";
}
