/** How a run ended, read from its history alone. */
import { isLimit } from "../capture/result.ts";
import { EXIT } from "../errors.ts";
import type { RunState } from "../store/record.ts";
import { lastStep, stepsOf } from "../store/steps.ts";
import { type Answer, answersOf, lastAnswer } from "./answers.ts";
import { failsReview, reviewEvidence } from "./review/result.ts";

export interface Ending {
  outcome: Answer["outcome"];
  exitCode: number;
  evidence: string | null;
  /** The turn whose verdict is the run's. */
  answered: Answer | undefined;
  /** A turn whose verdict a limit, or a later turn, has left in doubt. */
  drafted: Answer | undefined;
}

export function endingOf(state: RunState): Ending {
  const cause = causeOf(state);
  const turns = answersOf(state);
  const last = turns.at(-1);
  if (last?.verdict && !isLimit(last)) return { ...cause, answered: last, drafted: undefined };
  const drafted = turns.findLast(({ verdict }) => verdict);
  // Beside a limit the draft is the best answer that there is, and `last.md` marks it as one.
  return { ...cause, answered: isLimit(cause) ? drafted : undefined, drafted };
}

function causeOf(state: RunState): Pick<Ending, "outcome" | "exitCode" | "evidence"> {
  const turn = lastAnswer(state);
  // A failed check stands until a later one passes, whatever the child has said since.
  const command = lastStep(state, "check") ?? lastStep(state, "setup");
  const failed = command?.exitCode === 0 ? undefined : command;
  const findings = reviewEvidence(state);
  const [stop] = stepsOf(state, "stop");
  if (stop) {
    // A turn that was stopped has the reason in its evidence already.
    const said = turn?.evidence?.startsWith(stop.reason) ? [] : [stop.reason];
    const evidence = [...said, turn?.evidence, failed?.failure, ...findings].filter(Boolean).join(
      "\n",
    );
    return { outcome: stop.outcome, exitCode: stop.exitCode, evidence };
  }
  if (!turn) {
    const evidence = ["the setup failed, so no child was launched", failed?.failure];
    return { outcome: "failed", exitCode: EXIT.failed, evidence: evidence.join("\n").trim() };
  }
  const { outcome, exitCode, evidence } = turn;
  if (!failed && !failsReview(state)) return { outcome, exitCode, evidence };
  const all = [evidence, failed?.failure, ...findings].filter(Boolean).join("\n");
  return { outcome, exitCode: exitCode || EXIT.failed, evidence: all || null };
}
