/** The wait for a limit's reset, and the one resume that follows it. */
import { join } from "node:path";
import { readReport } from "../capture/report.ts";
import { FILE, RETRY_PREFIX, RunDirectory } from "../capture/run-directory.ts";
import { randomHex } from "../system/platform.ts";
import { isoInstant } from "../text/duration.ts";
import { runAttempt } from "./attempt.ts";
import type { Conclusion } from "./conclude.ts";
import { resumeCommand } from "./finish.ts";
import { waitUntil } from "./limit-wait.ts";
import { continuationAfterLimit } from "./prompt.ts";
import type { Run } from "./run.ts";

/** `undefined` if the rule is to stop, or the wait was interrupted. */
export async function retryAfterLimit(
  run: Run,
  first: Conclusion,
  cwd: string,
): Promise<Conclusion | undefined> {
  const { resetAt, resumeAt } = first;
  const resumedId = run.result.session_id;
  if (resetAt === undefined || resumeAt === undefined || resumedId === null) return undefined;
  if (!run.plan.waitsForLimit || run.record.sessionUnavailable !== null) return undefined;

  await run.publish({
    outcome: "waiting",
    evidence: first.evidence && run.redact(first.evidence),
    reset_at: isoInstant(resetAt),
    resume_at: isoInstant(resumeAt),
    resume_command: resumeCommand(run),
  });
  await waitUntil(resumeAt, run.stopSignal);
  if (run.stop) return undefined;

  run.directory.repair();
  const draft = readReport(run.directory.file(FILE.report)).bytes;
  if (draft) run.directory.write(FILE.draft, draft);
  const brief = continuationAfterLimit(draft && run.directory.file(FILE.draft));
  const directory = new RunDirectory(join(run.directory.path, RETRY_PREFIX + randomHex(2)));
  directory.write(FILE.brief, brief);
  run.directory.write(FILE.retry, `${directory.path}\n`);
  run.update({
    evidence: null,
    reset_at: null,
    resume_at: null,
    resume_command: null,
    last_action_at: new Date().toISOString(),
  });
  return await runAttempt(run, { directory, cwd, brief, resumedId });
}
