/** Gives planned runs their directories and records: all of them, or none. */
import fs from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { type RunResult, UNKNOWN_USAGE } from "../capture/result.ts";
import { FILE } from "../capture/run-directory.ts";
import { CommandError, hasCode, messageOf, orUndefined, Refusal } from "../errors.ts";
import { statePath, stateUnusable } from "../store/home.ts";
import { createLifeline } from "../store/lifeline.ts";
import type { Plan, RunRecord } from "../store/record.ts";
import { saveRecord } from "../store/records.ts";
import { claimSession } from "../store/sessions.ts";
import { linkStatus, makePrivateFolder, remove, writeAtomically } from "../system/files.ts";
import { newTreeIdentity } from "../system/process-tree.ts";
import { quoted } from "../text/display.ts";
import { redact, secretsIn } from "../text/secrets.ts";
import type { Brief } from "./brief.ts";
import { holdsARun } from "./places.ts";
import { titleOf } from "./prompt.ts";

export interface NewRun {
  record: RunRecord;
  /** To be held for as long as the run is supervised. */
  lifeline?: number;
}

type Undo = (() => void)[];

export async function createRuns(plans: Plan[], brief: Brief): Promise<NewRun[]> {
  const undo: Undo = [];
  try {
    const runs: NewRun[] = [];
    for (const plan of plans) runs.push(await createRun(plan, brief, undo));
    return runs;
  } catch (error) {
    for (const step of undo.reverse()) orUndefined(step);
    throw error;
  }
}

async function createRun(plan: Plan, brief: Brief, undo: Undo): Promise<NewRun> {
  claimDirectory(plan, brief, undo);
  const title = brief.title ?? titleOf(redact(brief.text, secretsIn(process.env)));
  const record = newRecord(plan, title);
  try {
    const folder = statePath("records", plan.id);
    makePrivateFolder(folder);
    undo.push(() => remove(folder));
    const lifeline = createLifeline(plan.id);
    saveRecord(record);
    if (plan.resumes) {
      const claim = await claimSession(plan.backend, plan.resumes.sessionId, plan.id);
      undo.push(() => remove(claim));
    }
    return { record, lifeline };
  } catch (error) {
    if (error instanceof CommandError) throw error;
    if (plan.ownsDirectory || plan.background || plan.worktree) throw stateUnusable(error);
    orUndefined(() => remove(statePath("records", plan.id)));
    return { record: { ...record, stored: false } };
  }
}

/** Of two launches on one directory, only one can create `prompt.md`. */
function claimDirectory({ directory, ownsDirectory }: Plan, brief: Brief, undo: Undo): void {
  const [promptFile, briefFile] = [join(directory, FILE.prompt), join(directory, FILE.brief)];
  try {
    if (!linkStatus(directory)) {
      makePrivateFolder(directory);
      undo.push(() => fs.rmdirSync(directory));
    }
    fs.writeFileSync(promptFile, "", { flag: "wx" });
    undo.push(() => remove(promptFile));
    if (!linkStatus(briefFile)) {
      writeAtomically(briefFile, brief.bytes);
      undo.push(() => remove(briefFile));
    }
  } catch (error) {
    if (ownsDirectory) throw stateUnusable(error);
    if (hasCode(error, "EEXIST")) throw holdsARun(directory, FILE.prompt);
    throw new Refusal(`${quoted(directory)} cannot be written (${messageOf(error)}): check --run`);
  }
}

function newRecord(plan: Plan, title: string): RunRecord {
  const result: RunResult = {
    format: 1,
    id: plan.id,
    title,
    run: plan.directory,
    project: plan.project,
    resumed_from: plan.resumes && (plan.resumes.runId ?? plan.resumes.originRun),
    backend: plan.backend,
    model: plan.model,
    effort: plan.effort,
    session_id: plan.resumes?.sessionId ?? null,
    read_only: plan.readOnly,
    outcome: "running",
    verdict: null,
    evidence: null,
    denials: [],
    warnings: [],
    reset_at: null,
    resume_at: null,
    resume_command: null,
    exit_code: null,
    cli_exit_code: null,
    started_at: new Date().toISOString(),
    ended_at: null,
    last_action: null,
    last_action_at: null,
    usage: UNKNOWN_USAGE,
    changed_files: null,
    worktree: null,
    verify: null,
  };
  return {
    format: 1,
    plan,
    stored: true,
    supervisor: { pid: process.pid, start: null, seenAt: Date.now() },
    tree: newTreeIdentity(),
    attempts: [],
    startSnapshot: null,
    sessionUnavailable: null,
    sessionWasReplaced: false,
    sessionTokens: null,
    result,
  };
}
