/** Writes a run's last files. `capture-status.txt` comes after all others. */
import { bestAnswer, captureStatus } from "../capture/answer-files.ts";
import type { Answer, Judgement } from "../capture/judge.ts";
import { FILE, RunDirectory } from "../capture/run-directory.ts";
import { usageOfRun } from "../capture/usage.ts";
import { needsInput } from "../capture/verdict.ts";
import { EXIT, messageOf, orUndefined } from "../errors.ts";
import { NO_TOKENS } from "../registry/events.ts";
import { NO_SESSION } from "../store/record.ts";
import { linkStatus } from "../system/files.ts";
import { suggestedCommand } from "../system/self.ts";
import { oneLine, printable } from "../text/display.ts";
import { isoInstant } from "../text/duration.ts";
import type { Conclusion } from "./conclude.ts";
import type { Run } from "./run.ts";

export function resumeCommand({ record, plan, result }: Run): string | null {
  if (result.session_id === null || record.sessionUnavailable !== null) return null;
  if (record.stored) return suggestedCommand("resume", plan.id);
  const session = ["--resume-id", result.session_id, "--project", plan.project];
  return suggestedCommand("--backend", plan.backend, ...session, "--run", "NEW_DIRECTORY");
}

/** `failedCheck` is the end of the check's output, if it did not pass. */
export function finishRun(run: Run, attempts: Conclusion[], failedCheck?: string): void {
  orUndefined(() => run.directory.remove(FILE.reserve));
  const ending = endingOf(run, attempts, failedCheck);
  const usages = attempts.flatMap(({ usage }) => usage ?? []);
  const lastUsage = attempts.at(-1)?.usage;
  const { resumes, price } = run.plan;
  run.record.sessionTokens = lastUsage?.scope === "session" ? lastUsage.tokens : null;
  const verdict = ending.verdict ? oneLine(run.redact(ending.verdict.result), 2000) : null;
  const isComplete = ending.exitCode === EXIT.ok && !needsInput(verdict);
  run.update({
    outcome: ending.outcome,
    exit_code: ending.exitCode,
    verdict,
    evidence: ending.evidence && printable(run.redact(ending.evidence)),
    reset_at: ending.resetAt === undefined ? run.result.reset_at : isoInstant(ending.resetAt),
    resume_at: null,
    resume_command: isComplete ? null : resumeCommand(run),
    ended_at: new Date().toISOString(),
    usage: usageOfRun(usages, resumes ? resumes.tokens : NO_TOKENS, price),
  });
  if (attempts[0]?.verdict?.source === "report" && !ending.verdict) {
    run.warn(`the report from before the limit is in ${run.directory.file(FILE.draft)}`);
  }
  if (run.result.session_id === null) run.record.sessionUnavailable = NO_SESSION;

  try {
    const retry = run.record.attempts[1];
    if (retry) writeAnswer(run, new RunDirectory(retry.directory), ending);
    if (retry) replaceDraft(run, ending);
    writeAnswer(run, run.directory, ending);
  } catch (error) {
    const evidence = `the run's files could not be written: ${messageOf(error)}`;
    const cause = run.stop?.outcome === "failed" ? run.result.evidence : evidence;
    run.update({ outcome: "failed", exit_code: EXIT.failed, evidence: cause });
    orUndefined(() => run.writeResult(run.directory));
  }
  run.save();
}

function endingOf(run: Run, attempts: Conclusion[], failedCheck?: string): Judgement {
  const [first] = attempts;
  let ending: Judgement = attempts.at(-1) ??
    { outcome: "failed", exitCode: EXIT.failed, evidence: null, finalMessage: "", report: "" };
  const { stop } = run;
  if (stop && (stop.outcome !== ending.outcome || !ending.evidence?.startsWith(stop.reason))) {
    const evidence = [stop.reason, ending.evidence, failedCheck].filter(Boolean).join("\n");
    ending = { ...ending, outcome: stop.outcome, exitCode: stop.exitCode, evidence };
  } else if (failedCheck !== undefined) {
    ending = { ...ending, exitCode: EXIT.failed, evidence: failedCheck || null };
  }
  // A draft is worth more than nothing after a second failure, but it never makes a success.
  const keepsDraft = !ending.verdict && ending.outcome !== "no-verdict" && first?.verdict;
  return keepsDraft ? { ...ending, verdict: first.verdict } : ending;
}

/** `report.md` must not go on showing the draft beside a newer answer. */
function replaceDraft(run: Run, { report, verdict }: Answer): void {
  if (report) run.directory.write(FILE.report, run.redact(report));
  else if (verdict?.source !== "report" && linkStatus(run.directory.file(FILE.draft))) {
    run.directory.remove(FILE.report);
  }
}

function writeAnswer(run: Run, directory: RunDirectory, answer: Answer): void {
  const { result, adapter } = run;
  directory.write(FILE.finalMessage, run.redact(answer.finalMessage));
  directory.write(FILE.answer, run.redact(bestAnswer(result, answer, adapter.loginCommand)));
  run.writeSession(directory);
  run.writeResult(directory);
  directory.write(FILE.status, `${captureStatus(result, answer)}\n`);
}
