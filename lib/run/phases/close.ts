/** Writes a run's last files. `capture-status.txt` comes after all others. */
import { bestAnswer, captureStatus, reportStart, type Said } from "../../capture/answer-files.ts";
import { isLimit } from "../../capture/result.ts";
import { FILE, RunDirectory } from "../../capture/run-directory.ts";
import { messageOf, orUndefined } from "../../errors.ts";
import { findAdapter } from "../../registry/clis.ts";
import type { RunRecord } from "../../store/record.ts";
import { type Fact, stepsOf } from "../../store/steps.ts";
import { pathWithin } from "../../system/platform.ts";
import { type Answer, answersOf, lastAnswer, reportUnderVerdict } from "../answers.ts";
import { endingOf } from "../ending.ts";
import { keepOwnDirectory, writeSession } from "../run-files.ts";
import type { Run } from "../run.ts";
import { collectReviews } from "./collect-reviews.ts";

/** The files show the ended run, so unlike the other phases this one adds its own step. */
export async function close(run: Run): Promise<void> {
  orUndefined(() => keepOwnDirectory(run, "while it runs"));
  orUndefined(() => run.directory.remove(FILE.reserve));
  run.adopt(run.after(collectReviews(run)));
  const changedMeanwhile = await run.workspace.leave(run.warn).catch((error) => {
    run.warn(`the workspace could not be tidied: ${messageOf(error)}`);
    return null;
  });
  const said = saidIn(run);
  const closed: Fact = { is: "closed", changedMeanwhile, report: reportStart(said) };
  let ended = run.after([closed]);
  try {
    writeLastFiles(run, ended, said);
  } catch (error) {
    const failure = run.failure(`the run's files could not be written: ${messageOf(error)}`);
    ended = run.after([failure, closed]);
    orUndefined(() => run.directory.writeResult(ended.result));
  }
  run.adopt(ended);
}

function saidIn(run: Run): Said {
  const turns = answersOf(run.record);
  const last = turns.at(-1);
  const { answered, drafted } = endingOf(run.record);
  const textOf = (turn: Answer | undefined): string | undefined => turn && reportOf(run, turn);
  // A draft from before a limit has its own file.
  const earlier = turns.slice(0, -1).filter((turn) =>
    turn.index !== drafted?.index && !isLimit(turn)
  )
    .filter(({ verdict, wasInterrupted }) => verdict || !wasInterrupted);
  return {
    answer: textOf(answered),
    draft: textOf(drafted),
    unjudged: last?.verdict ? undefined : textOf(last),
    earlier: earlier.flatMap((turn) => textOf(turn) || []),
  };
}

function reportOf(run: Run, answer: Answer): string {
  return reportUnderVerdict(answer, run.answerOf(answer.index).text);
}

function writeLastFiles(run: Run, ended: RunRecord, said: Said): void {
  const { result } = ended;
  const turns = stepsOf(ended, "turn");
  const { answered } = endingOf(ended);
  const answer = bestAnswer(result, said, findAdapter(result.backend)?.loginCommand);

  // Callers of spawn.sh follow `wait-run.txt`, and expect the answer there too.
  const retries = turns
    .filter(({ why, directory }) => why === "limit" && pathWithin(run.directory.path, directory))
    .map(({ directory }) => new RunDirectory(directory));
  for (const directory of [...retries, run.directory]) {
    directory.write(FILE.finalMessage, run.answerOf(lastAnswer(ended)?.index ?? 0).finalMessage);
    directory.write(FILE.answer, answer);
    writeSession(directory, ended);
    directory.writeResult(result);
    directory.write(FILE.status, `${captureStatus(result, answered?.verdict?.source)}\n`);
  }
}
