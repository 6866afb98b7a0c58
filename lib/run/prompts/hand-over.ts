/** What a model is told when it takes a task over from another. */
import { someOf } from "../../text/display.ts";
import { asData, INLINE_DIFF_LIMIT, paragraphs } from "./quote.ts";
import { type Findings, quotedFindings } from "./review.ts";

export const FINISH_TASK = "Finish the task. Check the state of the files first, keep the work " +
  "that is right, and then report on the whole task.";

export interface SoFar {
  /** The brief, then whatever the parent said later. */
  instructions: string[];
  /** `undefined` where that is unknown. */
  files: string[] | undefined;
  diff: string | undefined;
  lastWords: string;
  findings: Findings[];
}

export function aboutTheTask({ instructions, files, diff, lastWords, findings }: SoFar): string {
  const [task = "", ...later] = instructions;
  return paragraphs([
    "You take over a task from another agent, in the folder where it worked. The task is:",
    task,
    ...later.map((text) => `Later it was told this, which wins where the two differ:\n\n${text}`),
    changesNote(files),
    diff && diff.length <= INLINE_DIFF_LIMIT && asData("The diff of its work", diff),
    lastWords.trim() && asData("Its last report, or its last words,", lastWords),
    findings.length > 0 && "A review of its work asks for changes, which are still open.",
    ...quotedFindings(findings),
  ]);
}

function changesNote(files: string[] | undefined): string {
  if (files === undefined) return "What it has changed was not recorded.";
  if (files.length === 0) return "It has changed no file.";
  return `Its work is in the files around you. It has changed: ${someOf(files, 100)}.`;
}
