/** The paragraphs of a prompt that say what the turn is for. */
import { readReport } from "../../capture/report.ts";
import { FILE, type RunDirectory, type RunFile } from "../../capture/run-directory.ts";
import { orUndefined } from "../../errors.ts";
import { loadBackground } from "../../store/briefs.ts";
import type { Reason } from "../../store/reason.ts";
import { lastStep, stepsOf } from "../../store/steps.ts";
import { linkStatus } from "../../system/files.ts";
import { maskingWarning } from "../../text/secrets.ts";
import { lastAnswer } from "../answers.ts";
import * as requests from "../prompts/requests.ts";
import { afterFindings, toReview } from "../prompts/review.ts";
import { freshObjections } from "../review/policy.ts";
import type { Run } from "../run.ts";
import { briefOf, findingsIn } from "../task.ts";

/** Gives the path at which the child can read a file of ours, if there is such a file. */
export type Lend = (file: string) => string | undefined;

export function requestFor(run: Run, why: Reason, directory: RunDirectory, lend: Lend): string[] {
  const { host, plan, record, directory: own } = run;
  const ownFile = (name: RunFile): string | undefined => lend(own.file(name));
  switch (why) {
    case "task": {
      const brief = briefOf(host, record)?.trimEnd();
      if (!brief) throw new Error("the run's brief is gone");
      return [
        loadBackground(host, plan.id),
        brief,
        plan.failedCheck && requests.afterFailedCheck(plan.failedCheck, ownFile(FILE.failedCheck)),
        plan.review?.isNew && diffToReview(run, ownFile(FILE.diff)),
      ].flatMap((paragraph) => paragraph || []);
    }
    case "limit":
      return [requests.afterLimit(ownFile(FILE.draft)), ...repeated(run, directory, lend)];
    case "check": {
      const { exitCode = null, failure = "" } = lastStep(record, "check") ?? {};
      // The next check starts a new log, and this one stays with the round that it caused.
      const log = own.file(FILE.verifyLog);
      if (linkStatus(log)?.isFile()) directory.copyIn(FILE.failedCheck, log);
      const lent = lend(directory.file(FILE.failedCheck));
      return [requests.afterFailedCheck({ exitCode, failure }, lent)];
    }
    case "review": {
      const reviewed = record.history.findLastIndex(({ is }) => is === "reviewed");
      const past = { plan, history: record.history.slice(0, reviewed + 1) };
      return [afterFindings(findingsIn(host, plan, freshObjections(past)))];
    }
    case "schema":
      return [requests.afterBadValue(lastStep(record, "turn")?.schemaFaults ?? [])];
    case "verdict":
      return [requests.askForVerdict(plan, lastAnswer(record))];
    case "message":
      return lastAnswer(record)?.wasInterrupted
        ? [requests.INTERRUPTED, ...repeated(run, directory, lend)]
        : [];
  }
}

/** What was asked in the last turns, if nothing shows that the model got it. */
function repeated(run: Run, directory: RunDirectory, lend: Lend): string[] {
  const turns = stepsOf(run.record, "turn");
  const unheard = turns.slice(turns.findLastIndex(({ wasHeard }) => wasHeard) + 1)
    .find(({ why }) => why !== "limit" && why !== "message" && why !== "verdict");
  const asked = unheard && orUndefined(() => requestFor(run, unheard.why, directory, lend));
  return asked?.length ? [requests.REPEATED, ...asked] : [];
}

function diffToReview({ plan, warn }: Run, file: string | undefined): string {
  if (file === undefined) throw new Error(`${FILE.diff} is gone from the run's directory`);
  if (plan.review?.isMasked) warn(maskingWarning("the diff"));
  return toReview(plan, file, readReport(file).text);
}
