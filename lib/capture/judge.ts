/** From what a turn showed to how it ended. Events count for more than the exit code. */
import { EXIT } from "../errors.ts";
import { isSameModel } from "../registry/model.ts";
import { lastLines, outerLines } from "../text/display.ts";
import { type Answer, answerOf } from "./answer.ts";
import { type Failure, readFailure, resumeTime, withStatedFacts } from "./limit/failure.ts";
import { ADD_ON } from "./limit/wordings.ts";
import type { Outcome } from "./result.ts";
import type { Transcript } from "./transcript.ts";

/** Why we ended a run early. */
export interface Stop {
  outcome: "timeout" | "cancelled" | "lost" | "failed" | "skipped" | "over-budget";
  exitCode: number;
  reason: string;
}

export interface Observation {
  transcript: Transcript;
  /** `null` if the CLI did not exit by itself. */
  cliExitCode: number | null;
  stop?: Stop;
  report: string;
  /** Error lines from the CLI's own log file. */
  logErrors: string;
  /** Where the CLI keeps logs of its own. */
  logFolder?: string;
  resuming: boolean;
  /** The model that was asked for. */
  model?: string | null;
  now: number;
}

export interface Judgement extends Answer {
  outcome: Exclude<Outcome, "queued" | "running" | "waiting">;
  exitCode: number;
  evidence: string | null;
  warnings: string[];
  resetAt?: number;
  /** When a limit that is worth waiting for will have passed. */
  resumeAt?: number;
}

/** The CLI's codes that would read as ours. */
const OWN_CODES: number[] = Object.values(EXIT);
const OUTCOME_OF = {
  limit: "usage-limit",
  billing: "billing",
  auth: "auth",
  other: "failed",
} as const;

export function judge(seen: Observation): Judgement {
  const { model: answered, warnings } = seen.transcript;
  const isRerouted = answered && seen.model && !isSameModel(seen.model, answered);
  const rerouting = isRerouted ? [`${answered} answered, not ${seen.model}`] : [];
  const judgement = judgeEnding(seen);
  return { ...judgement, warnings: [...rerouting, ...judgement.warnings, ...warnings] };
}

function judgeEnding(seen: Observation): Judgement {
  const { transcript, stop, cliExitCode } = seen;
  if (transcript.sessionFault) {
    // We stop the CLI for this, so whether it got to give a code of its own is chance.
    const exitCode = EXIT.failed;
    const said = transcript.end?.failure ?? transcript.stderr.toString();
    const evidence = `${transcript.sessionFault}\n${lastLines(said, 3)}`.trim();
    return { outcome: "failed", exitCode, evidence, finalMessage: "", report: "", warnings: [] };
  }
  const answer = answerOf(transcript, seen.report);
  if (stop) {
    const trouble = transcript.error ?? transcript.notice;
    const notice = trouble && `the CLI had said: ${lastLines(trouble, 2)}`;
    const evidence = [stop.reason, notice].filter(Boolean).join("\n");
    return { ...answer, outcome: stop.outcome, exitCode: stop.exitCode, evidence };
  }

  const exitCode = cliExitCode && !OWN_CODES.includes(cliExitCode) ? cliExitCode : EXIT.failed;
  const fault = faultOf(seen);
  const endedWell = fault === undefined && transcript.end !== undefined && transcript.answer !== "";
  const cause = endedWell ? undefined : causeOf(seen, answer, fault);
  if (cause) {
    const { failure, resumeAt } = cause;
    return {
      ...answer,
      // Plain stdout that states the failure is evidence, not an answer.
      finalMessage: answer.verdict ? answer.finalMessage : transcript.answer,
      outcome: OUTCOME_OF[failure.kind],
      exitCode,
      // One line of an unknown failure, such as its status, would hide the CLI's own sentence.
      evidence: outerLines((failure.kind === "other" && statedFailure(seen)) || failure.words),
      resetAt: failure.reset?.at,
      resumeAt,
    };
  }
  if (fault !== undefined) {
    const hint = seen.logFolder && (transcript.error ?? transcript.fatal) === undefined
      ? `\nthe cause may be in its newest log in ${seen.logFolder}`
      : "";
    return { ...answer, outcome: "failed", exitCode, evidence: fault + hint };
  }
  if (answer.verdict) return { ...answer, outcome: "reported", exitCode: EXIT.ok, evidence: null };
  const said = answer.finalMessage.trim() || answer.report.trim();
  if (said) return { ...answer, outcome: "no-verdict", exitCode, evidence: lastLines(said) };
  const evidence = `the CLI gave no answer\n${outerLines(transcript.stderr.toString())}`.trim();
  return { ...answer, outcome: "no-verdict", exitCode, evidence };
}

/** The failure that the final event states, unless it is an echo from before the resume. */
function statedFailure({ transcript, resuming }: Observation): string | undefined {
  const { end, error, fatal } = transcript;
  const isEcho = resuming && end?.mayBeEcho && error === undefined && fatal === undefined;
  return isEcho ? undefined : end?.failure ?? fatal;
}

/** What shows that the CLI did not finish cleanly, as evidence. */
function faultOf(seen: Observation): string | undefined {
  const { transcript, cliExitCode } = seen;
  const stated = statedFailure(seen);
  if (stated !== undefined) return outerLines(stated);
  const error = transcript.end ? undefined : transcript.error;
  const withWords = (fault: string): string =>
    `${fault}\n${outerLines(error ?? (`${transcript.stderr}` || `${transcript.plain}`))}`.trim();
  // An echoed failure takes its exit code with it.
  const isEchoed = transcript.end?.failure !== undefined;
  if (cliExitCode && !isEchoed) return withWords(`the CLI exited with code ${cliExitCode}`);
  if (error !== undefined) return outerLines(error);
  return transcript.turnIsOpen ? withWords("the CLI stopped in mid-turn") : undefined;
}

/** Only the CLI's own words count: never the answer, the prompt or a tool's output. */
function causeOf(
  seen: Observation,
  answer: Answer,
  fault: string | undefined,
): { failure: Failure; resumeAt?: number } | undefined {
  const { transcript, now } = seen;
  const stated = statedFailure(seen);
  const texts = [
    stated ?? "",
    fault === undefined ? "" : transcript.error ?? "",
    transcript.stderr.toString().split(/\r\n?|\n/).filter((line) => !ADD_ON.test(line)).join("\n"),
    answer.verdict?.source === "message" && !transcript.answer ? "" : transcript.plain.toString(),
    answer.verdict || answer.finalMessage ? "" : seen.logErrors,
  ].filter((text) => text.trim() !== "");
  const reset = fault !== undefined || !transcript.end ? transcript.reset : undefined;
  const readings = texts.flatMap((text) => readFailure(text, { now }) ?? []);
  const [first] = readings;
  const read: Failure | undefined = first?.kind === "limit"
    ? readings.find(({ reset }) => reset) ?? first
    : first;
  const words = stated ?? fault ?? "the CLI reported a usage limit";
  const failure = withStatedFacts(read, { words, cause: transcript.end?.cause, reset });
  if (!failure) return undefined;
  // Beside a verdict and a clean exit, a stray 401 or 503 is some plug-in's trouble.
  const isNoise = fault === undefined && answer.verdict && ["auth", "other"].includes(failure.kind);
  return isNoise ? undefined : { failure, resumeAt: resumeTime(failure, now) };
}
