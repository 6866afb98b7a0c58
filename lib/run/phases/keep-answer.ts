/** Stands in for the first turn of a resume whose child has finished, and that lacks only a review. */
import { FILE } from "../../capture/run-directory.ts";
import { sessionOf } from "../../store/record.ts";
import { loadRecord } from "../../store/records.ts";
import type { Fact } from "../../store/steps.ts";
import { lastAnswer } from "../answers.ts";
import { undeliveredMessages } from "../messages.ts";
import type { Run } from "../run.ts";
import { lastReportOf } from "../task.ts";

/** `undefined` if the child needs a turn after all. */
export function keepAnswer(run: Run): Fact[] | undefined {
  const { host, plan, record, directory } = run;
  const earlier = plan.keepsAnswer ? loadRecord(host, plan.follows ?? "") : undefined;
  const answer = earlier && lastAnswer(earlier);
  if (!earlier || !answer || undeliveredMessages(record).length > 0) return undefined;
  const text = lastReportOf(host, earlier);
  run.warn(`the child was not run again: the report and the work are from run ${earlier.plan.id}`);
  run.keepAnswer({ text, finalMessage: text });
  if (answer.verdict?.source === "report") directory.write(FILE.report, text);
  const { index: _, question: __, leftovers: ___, ...turn } = answer;
  return [{
    ...turn,
    why: "task",
    directory: directory.path,
    messages: [],
    session: sessionOf(earlier),
    usage: null,
    isWhole: true,
    workedMs: 0,
  }];
}
