/** Which way a verdict leans, as far as its words show. */
import { type Conclusion, conclusionOf } from "./conclusion.ts";

const STANCES = ["question", "partial", "failure", "success"] as const;
export type Stance = typeof STANCES[number];

const STANCE_OF: Record<Conclusion, Stance> = {
  "done": "success",
  "approve": "success",
  "partial": "partial",
  "failed": "failure",
  "blocked": "failure",
  "request-changes": "failure",
  "needs-input": "question",
};

/** For free text: one group for each of `STANCES`. The earliest word decides. */
const STANCE = new RegExp(
  String.raw`\b(?:(needs[ _-]input)|(partial(?:ly)?)|` +
    String
      .raw`(not|cannot|[a-z]{2,6}n['’]t|never|unable|no(?: tests?)? pass\w*|fail\w*|reject\w*|` +
    String.raw`blocked|request(?:ed)?[ _-]changes|changes[ _-]requested)|` +
    String.raw`(done|pass\w*|approve\w*|fixed|complete\w*|success\w*|ok|lgtm))\b`,
  "i",
);
/** Takes a success back, as in "done, but the build fails" and "3 passed, 2 failed". */
const RESERVATION =
  /\b(?:but|however)\b.*\b(?:fail|broke)|(?:\b[1-9]\d*(?: tests?)?|,) fail(?:s|ed)?\b/i;
const COMPARED_LENGTH = 300;

export function stanceOf(verdict: string): Stance | undefined {
  const conclusion = conclusionOf(verdict);
  if (conclusion !== null) return STANCE_OF[conclusion];
  const text = verdict.slice(0, COMPARED_LENGTH);
  const stance = STANCES[STANCE.exec(text)?.slice(1).findIndex(Boolean) ?? -1];
  return stance === "success" && RESERVATION.test(text) ? "partial" : stance;
}

/** Whether two verdicts say the same. Where that is unclear they do not, so that both are shown. */
export function agree(a: string, b: string): boolean {
  const [first, second] = [stanceOf(a), stanceOf(b)];
  if (first !== undefined || second !== undefined) return first === second;
  const opening = (text: string): string =>
    text.slice(0, COMPARED_LENGTH).toLowerCase().replace(/[.,;:!(—][^]*/, "").trim();
  return opening(a) === opening(b);
}

const RETRACTION =
  /\b(?<!\bno |\b0 )(?:tests?|build|checks?) (?:still |now )?(?:fails?|(?:is|are) (?:still |now )?(?:failing|broken))\b|^\W{0,4}correction\b|\bI was wrong\b/im;

/** Whether later words, which are no verdict themselves, take back a verdict of success. */
export function takesBack(remark: string, verdict: string): boolean {
  return stanceOf(verdict) === "success" && RETRACTION.test(remark);
}
