/** What a model is told when it takes a task over from another. */
import { someOf } from "../../text/display.ts";
import { asData, paragraphs } from "./quote.ts";
import { type Findings, quotedFindings } from "./review.ts";

export const FINISH_TASK = "Finish the task. Check the state of the files first, keep the work " +
  "that is right, and then report on the whole task.";

export interface SoFar {
  /** The brief, then whatever the parent said later. */
  instructions: string[];
  /** Its `diff` is left out if it is long. */
  work: { files: string[]; diff: string | undefined } | "undone" | "unknown";
  lastWords: string;
  findings: Findings[];
}

export function aboutTheTask({ instructions, work, lastWords, findings }: SoFar): string {
  const [task = "", ...later] = instructions;
  return paragraphs([
    "You take over a task from another agent, in the folder where it worked. The task is:",
    task,
    ...later.map((text) => `Later it was told this, which wins where the two differ:\n\n${text}`),
    aboutItsWork(work),
    lastWords.trim() && asData("Its last report, or its last words,", lastWords),
    findings.length > 0 && "A review of its work asks for changes, which are still open.",
    ...quotedFindings(findings),
  ]);
}

function aboutItsWork(work: SoFar["work"]): string {
  if (work === "unknown") return "What it has changed was not recorded.";
  if (work === "undone") {
    return "The user has undone its last changes, so they are not in the files.";
  }
  if (work.files.length === 0) return "It has changed no file.";
  return paragraphs([
    `Its work is in the files around you. It has changed: ${someOf(work.files, 100)}.`,
    work.diff && asData("The diff of its work", work.diff),
  ]);
}
