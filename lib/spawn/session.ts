/** The session that a resume continues, and whether the options agree with it. */
import { RunDirectory } from "../capture/run-directory.ts";
import { readSessionFiles, SESSION_ID } from "../capture/session-files.ts";
import { orUndefined, Refusal } from "../errors.ts";
import { type Choice, normalEffort, type Wish } from "../registry/choice.ts";
import { resolveAdapter } from "../registry/clis.ts";
import { nameFits } from "../registry/model-names.ts";
import { homeAdvice } from "../store/home.ts";
import { NO_SESSION, type Plan, type RunRecord } from "../store/record.ts";
import { latestRunOf, refuseIfLive } from "../store/sessions.ts";
import { quoted } from "../text/display.ts";
import { realPathOfFuture } from "./places.ts";
import { settleIfLost } from "./settle.ts";

export interface Session extends Choice {
  project: string;
  readOnly: boolean;
  worktree: Plan["worktree"];
  resumes: NonNullable<Plan["resumes"]>;
}

function unavailable(reason: string): Refusal {
  return new Refusal(`the session cannot be resumed (${reason}): start the task as a new run`);
}

/** The session of this run, as the last run that used it left it. */
export async function sessionOfRun(run: RunRecord): Promise<Session> {
  const { session_id: id } = run.result;
  const latest = id === null ? run : latestRunOf(run.plan.backend, id) ?? run;
  await refuseIfLive(latest);
  const { plan, result, sessionUnavailable, sessionWasReplaced, sessionTokens } =
    await settleIfLost(latest);
  if (result.session_id === null) throw unavailable(NO_SESSION);
  // A session that one resume could not find may be there for the next, under another HOME.
  const isWorthATry = plan.resumes !== null && !sessionWasReplaced;
  if (sessionUnavailable !== null && !isWorthATry) throw unavailable(sessionUnavailable);
  const { backend, model, effort, project, readOnly, worktree } = plan;
  const resumes = {
    sessionId: result.session_id,
    originRun: plan.resumes?.originRun ?? plan.directory,
    runId: run.plan.id,
    tokens: sessionTokens,
  };
  return { backend, model, effort, project, readOnly, worktree, resumes };
}

/** For `--resume-id`. The child could rewrite the copied files, so our record of it wins. */
export async function sessionOfFiles(id: string, directory: string | undefined): Promise<Session> {
  if (!SESSION_ID.test(id)) {
    throw new Refusal(`${quoted(id)} is not a session id: pass the content of session-id`);
  }
  if (directory === undefined) {
    throw new Refusal(
      "--resume-id needs --run, a new directory that holds session-id and session.json; " +
        "the resume command needs neither",
    );
  }
  const files = readSessionFiles(new RunDirectory(directory), id);
  const recorded = latestRunOf(files.backend, id);
  if (recorded) return await sessionOfRun(recorded);
  if (files.unavailable !== null) throw unavailable(files.unavailable);
  if (files.inWorktree) {
    throw new Refusal(`the session's worktree is not in the state directory; ${homeAdvice()}`);
  }
  const { backend, model, effort, readOnly, originRun } = files;
  const project = orUndefined(() => realPathOfFuture(files.project)) ?? files.project;
  const resumes = { sessionId: id, originRun, runId: null, tokens: null };
  return { backend, model, effort, project, readOnly, worktree: null, resumes };
}

/** What is left out is taken from the session, and a family name keeps the session's model. */
export function checkAgainstSession(wish: Wish, project: string, session: Session): void {
  const differs = (option: string, given: string, own: string | null): Refusal =>
    new Refusal(
      `the session's ${option} is ${own === null ? "the CLI's default" : quoted(own)}, not ` +
        `${quoted(given)}: pass the session's own, or start a new run`,
    );
  const { backend, model, effort } = wish;
  if (backend !== undefined && resolveAdapter(backend).name !== session.backend) {
    throw differs("CLI", backend, session.backend);
  }
  if (model !== undefined && model !== session.model && !nameFits(model, session.model ?? "")) {
    throw differs("model", model, session.model);
  }
  if (effort !== undefined && normalEffort(effort) !== session.effort) {
    throw differs("effort", effort, session.effort);
  }
  if (project !== session.project) throw differs("project", project, session.project);
}
