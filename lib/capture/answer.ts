/** Puts a child's report and its messages together, so that nothing that it reported is lost. */
import { agree, takesBack } from "./stance.ts";
import type { Transcript } from "./transcript.ts";
import { findVerdict, type Verdict } from "./verdict.ts";

export interface Answer {
  /** Its `text` is all of `last.md`, and its `rival` may come from the report or a message. */
  verdict?: Verdict & { source: "report" | "message" };
  finalMessage: string;
  report: string;
}

/** Up to this length, a final message beside a report only says that the report is written. */
const SIGN_OFF_LIMIT = 400;
/** Unless it speaks of trouble, which may have come after the report was written. */
const TROUBLE =
  /\b(?:fail(?:s|ed|ure)?|broken?|blocked|cannot|could not|unable|however|but)\b|n['’]t\b/i;

export function answerOf(transcript: Transcript, report: string): Answer & { warnings: string[] } {
  const { messages } = transcript;
  const finalMessage = transcript.answer || transcript.plain.toString();
  const lastWord = messages.text ? messages.closing : finalMessage;
  const [reported, said] = [findVerdict(report), findVerdict(lastWord)];
  const warnings: string[] = [];
  let verdict: Answer["verdict"];
  if (reported) {
    const isTakenBack = !said && lastWord.length <= SIGN_OFF_LIMIT &&
      takesBack(lastWord, reported.result);
    const later = isTakenBack ? lastWord.trim() : said?.result;
    const rival = later && (isTakenBack || !agree(later, reported.result)) ? later : undefined;
    const addsMore = messages.closing.length > Math.max(SIGN_OFF_LIMIT, report.length) ||
      TROUBLE.test(messages.closing);
    const text = appended(reported.text, "The final message", rival || addsMore ? lastWord : "");
    verdict = { ...reported, text, rival: rival ?? reported.rival, source: "report" };
  } else {
    const found = said ?? messages.standingVerdict;
    if (found && !said) warnings.push("the child went on working after it gave its verdict");
    if (found) {
      const text = appended(underVerdict(found, finalMessage), "The report", report);
      verdict = { ...found, text, source: "message" };
    }
  }
  return { verdict, finalMessage, report, warnings };
}

/** All that a child without a verdict said. */
export function unjudgedText({ report, finalMessage }: Answer): string {
  return report.trim() ? appended(report, "The final message", finalMessage) : finalMessage;
}

/** The whole text under the line of a verdict that was found in one part of it. */
function underVerdict(verdict: Verdict, text: string): string {
  const ofWhole = findVerdict(text);
  if (ofWhole?.result === verdict.result) return ofWhole.text;
  return `${verdict.text.split("\n", 1)[0]}\n\n${text}`;
}

function appended(text: string, title: string, more: string): string {
  if (text.includes(more.trim())) return text;
  return `${text.trimEnd()}\n\n---\n\n${title}:\n\n${more.trim()}\n`;
}
