/** Once an attempt's processes are gone: tidies the project, collects the report and judges. */
import fs from "node:fs";
import { judge, type Judgement } from "../capture/judge.ts";
import { readReport } from "../capture/report.ts";
import { FILE, RunDirectory, type RunFile } from "../capture/run-directory.ts";
import type { Transcript, UsageReport } from "../capture/transcript.ts";
import { findVerdict } from "../capture/verdict.ts";
import { orUndefined } from "../errors.ts";
import { type Attempt, NO_SESSION } from "../store/record.ts";
import { chunksOf, linkStatus } from "../system/files.ts";
import type { Run } from "./run.ts";

const LOG_TAIL = 1024 * 1024;

export interface Conclusion extends Judgement {
  usage?: UsageReport;
}

export async function concludeAttempt(
  run: Run,
  attempt: Attempt,
  transcript: Transcript,
  cliExitCode: number | null,
): Promise<Conclusion> {
  const directory = new RunDirectory(attempt.directory);
  transcript.finish();
  // `rmdir` takes only empty folders.
  if (cliExitCode !== 0) attempt.litter.forEach((path) => orUndefined(() => fs.rmdirSync(path)));
  if (run.stop) run.directory.remove(FILE.reserve);
  const judgement = await judge({
    transcript,
    cliExitCode,
    stop: run.stop,
    report: collectReport(run, attempt, directory),
    logErrors: takeLogErrors(run, directory),
    resuming: attempt.resumedId !== null,
    now: Date.now(),
  });

  const { sessionId, sessionFault } = transcript;
  if (sessionId !== undefined && sessionId !== run.result.session_id) run.adoptSession(sessionId);
  const failedAtStart = sessionId === undefined && attempt.resumedId === null &&
    cliExitCode !== null && ["auth", "failed"].includes(judgement.outcome);
  run.record.sessionUnavailable = sessionFault ??
    (failedAtStart ? NO_SESSION : null);
  run.record.sessionWasReplaced = transcript.sessionWasReplaced;
  run.update({
    cli_exit_code: cliExitCode,
    last_action: transcript.lastAction ?? run.result.last_action,
    denials: [...new Set([...run.result.denials, ...transcript.denials])],
  });
  return { ...judgement, usage: sessionFault ? undefined : transcript.usage };
}

/** Leaves the report in the attempt's directory, wherever the child had to write it. */
function collectReport(run: Run, { reportInProject }: Attempt, directory: RunDirectory): string {
  const read = (path: string): ReturnType<typeof readReport> => {
    const report = readReport(path);
    if (report.warning) run.warn(report.warning);
    return report;
  };
  const textIn = (folder: RunDirectory, name: RunFile): string =>
    folder.isIntact() ? read(folder.file(name)).text : "";

  const { text = "", bytes } = reportInProject === null ? {} : read(reportInProject);
  if (reportInProject !== null && bytes) {
    run.guarded(() => {
      directory.write(FILE.report, run.redact(text) === text ? bytes : run.redact(text));
      fs.unlinkSync(reportInProject);
    });
    return text;
  }
  const own = textIn(directory, FILE.report);
  if (directory.path === run.directory.path || findVerdict(own)) return own;
  // A resumed child may write to the path that it remembers from the first attempt.
  const atFirstPath = textIn(run.directory, FILE.report);
  return atFirstPath && atFirstPath !== textIn(run.directory, FILE.draft) ? atFirstPath : own;
}

/** The log is not kept: nothing says that it holds no tokens. */
function takeLogErrors({ adapter }: Run, directory: RunDirectory): string {
  if (!adapter.logErrors || !directory.isIntact()) return "";
  const path = directory.file(FILE.cliLog);
  const start = Math.max((linkStatus(path)?.size ?? 0) - LOG_TAIL, 0);
  const log = orUndefined(() => [...chunksOf(path, start)].join("")) ?? "";
  directory.remove(FILE.cliLog);
  return log.match(adapter.logErrors)?.join("\n") ?? "";
}
