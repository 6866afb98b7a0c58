/** Once a turn's processes are gone: tidies the project, collects the report and judges. */
import fs from "node:fs";
import { unjudgedText } from "../../capture/answer.ts";
import { judge } from "../../capture/judge.ts";
import { readReport } from "../../capture/report.ts";
import { FILE, RunDirectory } from "../../capture/run-directory.ts";
import type { Transcript } from "../../capture/transcript.ts";
import { messageOf, orUndefined } from "../../errors.ts";
import { userOf } from "../../health/ask.ts";
import type { Adapter } from "../../registry/adapter.ts";
import { adapterOf } from "../../registry/clis.ts";
import { registerSession } from "../../store/sessions.ts";
import type { Reason } from "../../store/reason.ts";
import type { Fact } from "../../store/steps.ts";
import { type Launch, NO_SESSION, NOT_SAVED } from "../../store/turn-step.ts";
import { chunksOf, linkStatus } from "../../system/files.ts";
import { oneLine, printable } from "../../text/display.ts";
import { hasBudget, overBudget } from "../budget.ts";
import { keepOwnDirectory } from "../run-files.ts";
import type { Run } from "../run.ts";
import { SessionTail } from "../child/session-tail.ts";
import { FOR_A_MESSAGE } from "../stops.ts";
import { usageIn } from "../usage.ts";
import { withData } from "./judge-data.ts";
import type { Finish } from "./process.ts";

const LOG_TAIL = 1024 * 1024;

export interface FinishedTurn extends Finish {
  why: Reason;
  launch: Launch;
  transcript: Transcript;
  /** What has followed its session file so far. */
  tail?: SessionTail;
  /** We stopped it to pass on a message. */
  wasInterrupted: boolean;
}

export function adoptSession(run: Run, sessionId: string | null | undefined): void {
  if (!sessionId || sessionId === run.record.sessionId) return;
  run.note({ sessionId });
  const { backend, id } = run.plan;
  orUndefined(() => registerSession(run.host, { backend, sessionId }, id));
}

export function judgeTurn(run: Run, turn: FinishedTurn): Fact[] {
  const { why, launch, transcript, code: cliExitCode, wasInterrupted, workedMs } = turn;
  const adapter = adapterOf(run.plan);
  (turn.tail ?? new SessionTail(run, launch, transcript)).drain();
  transcript.finish();
  keepOwnDirectory(run, "while it runs");
  // `rmdir` takes only empty folders.
  if (cliExitCode !== 0 || adapterOf(run.plan).alwaysLitters) {
    launch.litter.forEach((path) => orUndefined(() => fs.rmdirSync(path)));
  }
  launch.lent.forEach((path) => orUndefined(() => fs.unlinkSync(path)));
  const log = takeLog(launch);
  new RunDirectory(launch.directory).remove(FILE.cliPolicy);
  transcript.readLog(log);
  const usage = transcript.sessionFault ? undefined : usageIn(transcript);
  const overrun = overBudget({ ...run.record, launch: { ...launch, usage } });
  // A turn that has failed at the cap, as when the CLI kept the cap itself, ends the run as such.
  const stop = turn.stop ?? (transcript.end?.failure === undefined ? undefined : overrun);
  if (overrun && !stop) run.warn(`the turn ended over the cap: ${overrun.reason}`);
  const judgement = judge({
    transcript,
    cliExitCode,
    stop: wasInterrupted ? FOR_A_MESSAGE : stop,
    // A turn that only asks for the verdict leaves the report to the turn before it.
    report: why === "verdict" ? "" : collectReport(run, launch),
    logErrors: (adapter.logErrors && log.match(adapter.logErrors)?.join("\n")) ?? "",
    logFolder: adapter.logFolder?.(userOf(adapter, run.host.env)),
    resuming: launch.resumedId !== null,
    model: run.plan.model,
    now: run.host.clock.now(),
  });
  for (const warning of judgement.warnings) run.warn(warning);
  const { outcome, verdict, evidence, finalMessage } = judgement;
  const { sessionId, sessionFault } = transcript;
  adoptSession(run, sessionId);
  const wasHeard = (transcript.hasWorked || outcome === "reported") && !transcript.isForgotten;
  if (hasBudget(run.plan) && wasHeard && !transcript.liveTokens) {
    const extent = usage ? "could only be checked between turns" : "could not count this turn";
    run.warn(`${adapter.name} showed no usage while it ran, so the cap ${extent}`);
  }
  const judged: Extract<Fact, { is: "turn" }> = {
    is: "turn",
    why,
    directory: launch.directory,
    outcome,
    exitCode: judgement.exitCode,
    cliExitCode,
    evidence: evidence && printable(run.redact(evidence)),
    verdict: verdict
      ? { result: oneLine(run.redact(verdict.result), 2000), source: verdict.source }
      : null,
    otherVerdict: verdict?.rival && oneLine(run.redact(verdict.rival), 2000),
    model: transcript.model && run.redact(transcript.model),
    messages: launch.messages,
    wasHeard,
    wasInterrupted,
    resetAt: judgement.resetAt ?? null,
    resumeAt: judgement.resumeAt ?? null,
    usage: usage ?? null,
    fallback: launch.fallback,
    isWhole: transcript.end !== undefined,
    denials: [...transcript.denials].map((denial) => run.redact(denial)),
    session: {
      unavailable: sessionFault ?? whyNoSession(adapter, turn, outcome, wasHeard),
      tokens: !sessionFault && transcript.usage?.scope === "session"
        ? transcript.usage.tokens
        : null,
    },
    workedMs,
  };
  const step = run.validate && !stop && why !== "verdict"
    ? withData(judged, judgement, run.validate, run)
    : judged;
  // A report that holds the value needs no sign-off after it.
  const text = verdict?.text ??
    (step.verdict?.source === "report" ? judgement.report : unjudgedText(judgement));
  run.keepAnswer({ text: run.redact(text), finalMessage: run.redact(finalMessage) });
  return stop ? [step, { is: "stop", ...stop }] : [step];
}

function whyNoSession(
  { forgetsUnansweredPrompts }: Adapter,
  { launch, transcript, code }: FinishedTurn,
  outcome: string,
  wasHeard: boolean,
): string | null {
  if (launch.resumedId !== null) return null;
  const failedAtStart = code !== null && ["auth", "failed"].includes(outcome);
  if (failedAtStart && !transcript.hasSession) return NO_SESSION;
  return forgetsUnansweredPrompts && !wasHeard ? NOT_SAVED : null;
}

/** Leaves the report in the run's directory, wherever the child had to write it. */
function collectReport(run: Run, { reportInProject }: Launch): string {
  const read = (path: string): ReturnType<typeof readReport> => {
    const report = readReport(path);
    if (report.warning) run.warn(report.warning);
    return report;
  };
  const { directory } = run;
  directory.makePrivate(FILE.report);
  const { text = "", bytes } = reportInProject === null ? {} : read(reportInProject);
  if (reportInProject === null || !bytes) {
    const own = directory.isIntact() ? read(directory.file(FILE.report)).text : "";
    try {
      if (run.redact(own) !== own) directory.write(FILE.report, run.redact(own));
    } catch (error) {
      run.warn(`${FILE.report} holds a secret that could not be masked: ${messageOf(error)}`);
    }
    return own;
  }
  try {
    directory.write(FILE.report, run.redact(text) === text ? bytes : run.redact(text));
    fs.unlinkSync(reportInProject);
  } catch (error) {
    run.warn(`the report ${reportInProject} could not be moved: ${messageOf(error)}`);
  }
  return text;
}

/** The log is not kept: nothing says that it holds no tokens. */
function takeLog(launch: Launch): string {
  const directory = new RunDirectory(launch.directory);
  if (!directory.isIntact()) return "";
  const path = directory.file(FILE.cliLog);
  const size = linkStatus(path)?.size;
  if (size === undefined) return "";
  const start = Math.max(size - LOG_TAIL, 0);
  const log = orUndefined(() => [...chunksOf(path, start)].join("")) ?? "";
  directory.remove(FILE.cliLog);
  return log;
}
