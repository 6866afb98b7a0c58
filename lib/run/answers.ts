/** The child's answers, read from a run's turns. Some turns only complete the answer before them. */
import { concludedBy, type Conclusion } from "../capture/conclusion.ts";
import type { RunState } from "../store/record.ts";
import { type StepOf, stepsOf } from "../store/steps.ts";

type Past = Pick<RunState, "plan" | "history">;
type Turn = StepOf<"turn">;

export interface Answer extends Turn {
  /** The place among the run's turns of the one that gave the report. */
  index: number;
  /** What came of asking for its verdict line, if the child was asked. */
  question?: "answered" | "unanswered";
}

/** One for each turn, but for those that asked for a verdict. */
export function answersOf(past: Pick<Past, "history">): Answer[] {
  const answers: Answer[] = [];
  // A repair gives the value alone, so the verdict that came with the bad value still stands.
  let beforeRepair: string | null = null;
  for (const [index, turn] of stepsOf(past, "turn").entries()) {
    const asked = turn.why === "verdict" && answers.pop();
    if (asked) {
      answers.push(withReply(asked, turn));
      continue;
    }
    if (turn.why !== "schema" && turn.why !== "limit") beforeRepair = null;
    const result: string | null = turn.verdict?.result ?? beforeRepair;
    if (turn.schemaFaults) beforeRepair = result;
    const verdict = turn.verdict && !turn.schemaFaults ? { ...turn.verdict, result } : null;
    answers.push({ ...turn, index, verdict });
  }
  return answers;
}

function withReply(asked: Answer, reply: Turn): Answer {
  const { outcome, exitCode, evidence, verdict, otherVerdict } = reply;
  if (outcome !== "reported" || otherVerdict) return { ...asked, question: "unanswered" };
  return { ...asked, outcome, exitCode, evidence, verdict, otherVerdict, question: "answered" };
}

export function lastAnswer(past: Pick<Past, "history">): Answer | undefined {
  return answersOf(past).at(-1);
}

export function conclusionIn({ plan }: Past, answer: Answer | undefined): Conclusion | null {
  const { verdict, otherVerdict, data } = answer ?? {};
  const said = { verdict: verdict?.result ?? null, otherVerdict, hasData: data !== undefined };
  return concludedBy(said, plan.review !== null);
}

/**
 * Whether to ask for the last answer's verdict line. Each answer is asked about once, and none
 * after a question has gone unanswered.
 */
export function lacksVerdict(past: Past): boolean {
  const answers = answersOf(past);
  const last = answers.at(-1);
  if (!last || last.question || answers.some(({ question }) => question === "unanswered")) {
    return false;
  }
  if (past.plan.schema !== null) return false;
  if (!last.verdict || last.otherVerdict) return true;
  // A review of a run's work is of use only if it says one of the three things that it was offered.
  const usable: (Conclusion | null)[] = ["approve", "request-changes", "blocked"];
  return past.plan.review?.isRun === true && !usable.includes(conclusionIn(past, last));
}

/** The text of `last.md`, from the report as the child gave it. */
export function reportUnderVerdict({ question, verdict }: Answer, report: string): string {
  return question === "answered" ? `VERDICT — ${verdict?.result}\n\n${report}` : report;
}
