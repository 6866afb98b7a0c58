/** The texts of `last.md` and `capture-status.txt`. */
import { isLimit, type Outcome, type RunResult } from "./result.ts";

/** What the child said in one turn. */
export interface AnswerTexts {
  /** Its report under the verdict line or, without one, the text as it came. */
  text: string;
  finalMessage: string;
}

export const NO_ANSWER: AnswerTexts = { text: "", finalMessage: "" };

const CAUSES: Partial<Record<Outcome, string>> = {
  "usage-limit": "usage/rate limit",
  billing: "usage/rate limit (credit or spend cap)",
  auth: "not logged in",
  failed: "the run failed",
  timeout: "timeout",
  cancelled: "cancelled",
  lost: "the run was lost",
  skipped: "the run was skipped",
  "over-budget": "over budget",
};

/** `source` is where the run's verdict stood. */
export function captureStatus(result: RunResult, source: "report" | "message" | undefined): string {
  if (isLimit(result)) return "usage-limit";
  if (!source) return "no-verdict";
  return source === "report" ? "ok-report" : "ok";
}

export interface Said {
  /** The report that holds the run's verdict. */
  answer?: string;
  /** A report with a verdict that no longer counts. */
  draft?: string;
  /** What the last turn said, if it gave no verdict. */
  unjudged?: string;
  /** The reports of the turns before, oldest first. */
  earlier: string[];
}

const SHOWN_LIMIT = 2000;

/** The report without its verdict line, as far as a summary shows it. */
export function reportStart({ answer, unjudged }: Said): RunResult["report"] {
  const [, verdictLine = "", body = ""] = /^(VERDICT.*|)([^]*)/.exec(answer ?? "") ?? [];
  // The summary shortens a long verdict line, so that one is repeated.
  const text = (answer === undefined ? unjudged ?? "" : verdictLine.length > 500 ? answer : body)
    .replace(/^\s*\n/, "").trimEnd();
  if (text === "") return null;
  const start = text.slice(0, SHOWN_LIMIT).replace(/[\ud800-\udbff]$/, "");
  return { text: start, is_whole: start === text };
}

export function bestAnswer(result: RunResult, said: Said, loginCommand?: string): string {
  const last = lastAnswer(result, said, loginCommand);
  const earlier = said.earlier.map((text, index) =>
    `Earlier report ${index + 1}:\n\n${quote(text)}`
  );
  return earlier.length === 0 ? last : paragraphs([last, "---", ...earlier]);
}

function lastAnswer(result: RunResult, said: Said, loginCommand?: string): string {
  const { answer, draft, unjudged = "" } = said;
  const cause = CAUSES[result.outcome];
  const facts = [
    result.evidence,
    result.reset_at && `The limit resets at ${result.reset_at}.`,
    result.outcome === "auth" && loginCommand && `Log in with: ${loginCommand}`,
    result.resume_command && `Resume with: ${result.resume_command}`,
  ];
  const soFar = unjudged && `What the child had said so far:\n\n${unjudged}`;
  if (answer !== undefined) {
    if (!isLimit(result)) return answer;
    const caution = `A ${cause} cut this run off, so the report above may be a draft.`;
    return paragraphs([answer, "---", caution, ...facts, soFar]);
  }
  // Quoted, so that nobody takes its verdict line for the run's.
  const earlier = draft && `An earlier report, which counts only as a draft:\n\n${quote(draft)}`;
  if (!cause) return earlier ? paragraphs([unjudged, earlier]) : unjudged;
  return paragraphs([`VERDICT — BLOCKED: ${cause}`, ...facts, soFar, earlier]);
}

function quote(text: string): string {
  return text.trimEnd().replace(/^/gm, "> ");
}

function paragraphs(texts: (string | false | null | undefined)[]): string {
  return `${texts.flatMap((text) => text ? text.trimEnd() : []).join("\n\n")}\n`;
}
