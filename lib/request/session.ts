/** The session that a resume continues, and whether the options agree with it. */
import { RunDirectory } from "../capture/run-directory.ts";
import { readSessionFiles, SESSION_ID, type SessionFiles } from "../capture/session-files.ts";
import { orUndefined, Refusal } from "../errors.ts";
import type { Adapter } from "../registry/adapter.ts";
import { type Choice, normalEffort, type Wish, withNamedCli } from "../registry/choice.ts";
import { resolveAdapter } from "../registry/clis.ts";
import { nameFits } from "../registry/model-names.ts";
import { bareModelId } from "../registry/model.ts";
import { homeAdvice } from "../store/home.ts";
import type { Plan } from "../store/plan.ts";
import { type RunRecord, sessionOf } from "../store/record.ts";
import { NO_SESSION } from "../store/turn-step.ts";
import { successionKey } from "../store/succession.ts";
import { say } from "../message.ts";
import { realPathOfFuture } from "../system/files.ts";
import { quoted } from "../text/display.ts";
import type { SpawnOptions } from "./launch-options.ts";
import { keptOptions } from "./resolve.ts";

export interface Session
  extends
    Choice,
    Pick<Plan, "project" | "readOnly" | "worktree" | "review" | "follows" | "replaces"> {
  /** Those that stay with a session. */
  options: SpawnOptions;
  /** `null` if the task goes on in a new session. */
  resumes: Plan["resumes"];
  /** The messages that its last run could not deliver. */
  undelivered?: string[];
}

function cannotResume(reason: string): Refusal {
  return new Refusal(`the session cannot be resumed (${reason}): start the task as a new run`);
}

/** The session as `latest`, its last run, left it. `runId` is the run that the user named. */
export function sessionAfter(
  latest: RunRecord,
  runId: string,
  agents: readonly Adapter[],
): Session {
  const { plan, sessionId } = latest;
  const { unavailable } = sessionOf(latest);
  if (sessionId === null) {
    throw cannotResume(plan.agent ? "the agent opened none that it can resume" : NO_SESSION);
  }
  // A session that one resume could not find may be there for the next, under another HOME.
  if (unavailable !== null && plan.resumes === null) throw cannotResume(unavailable);
  const { project, readOnly, worktree, review } = plan;
  const { setup, "add-dir": folders, web } = keptOptions(plan);
  return {
    ...choiceOf(plan, agents),
    project,
    readOnly,
    worktree,
    review,
    options: { setup, "add-dir": folders, web },
    follows: plan.id,
    replaces: null,
    resumes: resumesAfter(latest, runId),
    undelivered: latest.result.undelivered ?? [],
  };
}

/** What a run needs to know of the session that it continues; `null` if there is none. */
export function resumesAfter(latest: RunRecord, runId: string): Plan["resumes"] {
  const { plan, sessionId } = latest;
  const originRun = plan.resumes?.originRun ?? plan.directory;
  return sessionId === null
    ? null
    : { sessionId, originRun, runId, tokens: sessionOf(latest).tokens };
}

/** A new session where `latest` left off. `neverBegan`: it ended before it had a folder. */
export function newSessionAfter(latest: RunRecord, choice: Choice, neverBegan: boolean): Session {
  const { id, project, readOnly, worktree, review } = latest.plan;
  const isGone = worktree?.throwaway || (neverBegan && worktree?.id === id);
  return {
    ...choice,
    project,
    readOnly,
    worktree: isGone ? null : worktree,
    review,
    options: {},
    follows: id,
    replaces: successionKey(latest),
    resumes: null,
  };
}

export function choiceOf(plan: Plan, agents: readonly Adapter[]): Choice {
  const { name: backend, agentCommand: agent } = presentAdapter(plan, agents);
  return { backend, agent, model: plan.model, effort: plan.effort };
}

/** An agent is started as the settings say now, and not at all once the user has removed it. */
function presentAdapter({ backend, agent }: Plan, agents: readonly Adapter[]): Adapter {
  const adapter = agent ? agents.find(({ name }) => name === backend) : resolveAdapter(backend);
  if (adapter) return adapter;
  throw new Refusal(
    `the agent ${backend} is no longer in the settings: put [agents.${backend}] back, ` +
      "or start the task as a new run",
  );
}

/** For `--resume-id`. */
export function sessionFilesIn(
  directory: string | undefined,
  id: string,
  agents: readonly Adapter[],
): SessionFiles {
  if (!SESSION_ID.test(id)) {
    throw new Refusal(`${quoted(id)} is not a session id: pass the content of session-id`);
  }
  if (directory === undefined) {
    throw new Refusal(
      say`--resume-id needs --run, a new directory that holds session-id and session.json; the
        resume command needs neither`,
    );
  }
  return readSessionFiles(new RunDirectory(directory), id, agents);
}

/** For a session of which we have no record. */
export function sessionOfFiles(
  files: SessionFiles,
  sessionId: string,
  agents: readonly Adapter[],
): Session {
  if (files.unavailable !== null) throw cannotResume(files.unavailable);
  if (files.inWorktree) {
    throw new Refusal(`the session's worktree is not in the state directory; ${homeAdvice()}`);
  }
  const { model, effort, readOnly, originRun } = files;
  const { name: backend, agentCommand: agent } = resolveAdapter(files.backend, agents);
  const project = orUndefined(() => realPathOfFuture(files.project)) ?? files.project;
  const resumes = { sessionId, originRun, runId: null, tokens: null };
  return {
    backend,
    agent,
    model,
    effort,
    project,
    readOnly,
    worktree: null,
    review: null,
    options: {},
    follows: null,
    replaces: null,
    resumes,
  };
}

/** What is left out is taken from the session, and a family name keeps the session's model. */
export function checkAgainstSession(
  wish: Wish,
  project: string,
  session: Session,
  agents: readonly Adapter[],
): void {
  const differs = (option: string, given: string, own: string | null): Refusal =>
    new Refusal(
      `the session's ${option} is ${own === null ? "the CLI's default" : quoted(own)}, not ` +
        `${quoted(given)}: pass the session's own, or start a new run`,
    );
  const { backend, model, effort } = withNamedCli(wish, agents);
  if (backend !== undefined && resolveAdapter(backend, agents).name !== session.backend) {
    throw differs("CLI", backend, session.backend);
  }
  if (
    model !== undefined && model !== session.model &&
    !nameFits(model, bareModelId(session.model ?? ""))
  ) {
    throw differs("model", model, session.model);
  }
  if (effort !== undefined && normalEffort(effort) !== session.effort) {
    throw differs("effort", effort, session.effort);
  }
  if (project !== session.project) throw differs("project", project, session.project);
}
