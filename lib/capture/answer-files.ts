/** The texts of `last.md` and `capture-status.txt`. */
import type { Answer } from "./judge.ts";
import type { Outcome, RunResult } from "./result.ts";

const CAUSES: Partial<Record<Outcome, string>> = {
  "usage-limit": "usage/rate limit",
  billing: "usage/rate limit (credit or spend cap)",
  auth: "not logged in",
  failed: "the run failed",
  timeout: "timeout",
  cancelled: "cancelled",
  lost: "the run was lost",
};

function isLimit({ outcome }: RunResult): boolean {
  return outcome === "usage-limit" || outcome === "billing";
}

export function captureStatus(result: RunResult, { verdict }: Answer): string {
  if (isLimit(result)) return "usage-limit";
  if (!verdict) return "no-verdict";
  return verdict.source === "report" ? "ok-report" : "ok";
}

export function bestAnswer(result: RunResult, answer: Answer, loginCommand: string): string {
  const cause = CAUSES[result.outcome];
  const unjudged = [answer.report, answer.finalMessage].find((text) => text.trim()) ?? "";
  const facts = [
    result.evidence,
    result.reset_at && `The limit resets at ${result.reset_at}.`,
    result.outcome === "auth" && `Log in with: ${loginCommand}`,
    result.resume_command && `Resume with: ${result.resume_command}`,
  ];
  if (answer.verdict) {
    if (!isLimit(result)) return answer.verdict.text;
    const caution = `A ${cause} cut this run off, so the report above may be a draft.`;
    return paragraphs([answer.verdict.text, "---", caution, ...facts]);
  }
  if (!cause) return unjudged;
  return paragraphs([
    `VERDICT — BLOCKED: ${cause}`,
    ...facts,
    unjudged && `What the child had said so far:\n\n${unjudged}`,
  ]);
}

function paragraphs(texts: (string | false | null)[]): string {
  return `${texts.flatMap((text) => text ? text.trimEnd() : []).join("\n\n")}\n`;
}
