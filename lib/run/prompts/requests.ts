/** What a child is asked for in the turns after its first. */
import type { Plan } from "../../store/plan.ts";
import { withForwardSlashes } from "../../system/platform.ts";
import type { Answer } from "../answers.ts";
import { verdictChoices } from "./prompt.ts";
import { asData, paragraphs } from "./quote.ts";

export const CONTINUE_TASK = "Continue the task from where you stopped. Check the state of the " +
  "files first, do not redo finished work, and then give your report.";

export const INTERRUPTED = "You were stopped to get a message. A command that was running may " +
  "have run in part, so check the state of the files before you go on.";

export const REPEATED = "In case it did not reach you, this is what you were asked before:";

export function afterLimit(draft: string | undefined): string {
  const draftNote = draft
    ? ` Your earlier report, ${withForwardSlashes(draft)}, no longer counts: give a whole new one.`
    : "";
  return `A usage limit interrupted you, and it has now reset. ${CONTINUE_TASK}${draftNote}`;
}

export function afterFailedCheck(check: NonNullable<Plan["failedCheck"]>, log?: string): string {
  const whole = log ? ` Its whole output is in ${withForwardSlashes(log)}.` : "";
  const ending = check.exitCode === null
    ? "The check did not finish on your work, and was stopped."
    : `The check failed on your work, with exit code ${check.exitCode}.`;
  return paragraphs([
    `${ending}${whole} Find the cause and fix it without weakening the check. Then report on ` +
    "the whole task again. If the cause is not in your work and not part of your task, such as a " +
    "missing tool or an unrelated test that failed before, leave it and report BLOCKED with the " +
    "evidence.",
    check.failure &&
    asData(
      check.exitCode === null ? "Its last output" : "What it said of the failure",
      check.failure,
    ),
  ]);
}

export function afterBadValue(faults: string[]): string {
  return "Your answer holds no JSON value that fits the schema. Do no more work: give the whole " +
    `value again, corrected.\n\n${asData("What is wrong with it", faults.join("\n"))}`;
}

export function askForVerdict(plan: Plan, answer: Answer | undefined): string {
  const fault = answer?.otherVerdict
    ? "Your report has verdicts that disagree."
    : "Your report lacks the verdict line that you were asked for.";
  return paragraphs([
    `${fault} The report itself stands: do not repeat it, do no more work, and change no file. ` +
    "Reply with just the one of these lines that is your own, present verdict:",
    verdictChoices(plan),
  ]);
}

export function fromParent(texts: string[]): string {
  return "A message from the agent that gave you the task follows. Where the two differ, the " +
    `message wins. Act on it, finish the task, and report on all of it.\n\n${texts.join("\n\n")}`;
}
