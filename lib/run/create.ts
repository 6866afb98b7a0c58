/** Gives planned runs their directories and records: all of them, or none. */
import fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import process from "node:process";
import type { Brief } from "../capture/brief.ts";
import { FILE, RunDirectory, type RunFile } from "../capture/run-directory.ts";
import { CommandError, hasCode, messageOf, orUndefined, Refusal } from "../errors.ts";
import { say } from "../message.ts";
import { holdsARun, NOTICE_FILES } from "../request/places.ts";
import { type Briefing, saveBrief } from "../store/briefs.ts";
import { beginCustody, type Custody, endCustody } from "../store/custody.ts";
import { rememberEnvironment } from "../store/environment.ts";
import { statePath, stateUnusable } from "../store/home.ts";
import { openInbox, postMessage } from "../store/inbox.ts";
import type { Plan } from "../store/plan.ts";
import { usesQueue } from "../store/queue-files.ts";
import { RECORD_FORMAT, type RunRecord, type RunState } from "../store/record.ts";
import { flush, saveRecord } from "../store/records.ts";
import {
  dropFromUnfinished,
  listAsUnfinished,
  listAsUnshown,
  markShown,
} from "../store/run-index.ts";
import { claimSession } from "../store/sessions.ts";
import {
  linkStatus,
  makePrivateFolder,
  PRIVATE,
  remove,
  writeAtomically,
} from "../system/files.ts";
import type { Host } from "../system/host.ts";
import { newTreeIdentity } from "../system/process-members.ts";
import { quoted } from "../text/display.ts";
import { PRODUCT } from "../version.ts";
import { advance, next } from "./next.ts";
import { toResult } from "./to-result.ts";

export interface NewRun {
  /** The caller's, unless the run has a state directory of its own. */
  host: Host;
  record: RunRecord;
  custody: Custody;
}

type Undo = (() => void)[];

/** What a run starts with, beside its plan. */
export interface Material extends Briefing {
  brief: Brief;
  /** For the child to read. */
  files?: Partial<Record<RunFile, string | Uint8Array>>;
  /** Those that the session's last run could not deliver. */
  messages?: string[];
  /** About the environment that the run has taken over from the one that it continues. */
  warnings?: string[];
}

/** What the records keep of the call. */
export interface Origin {
  /** Stands for the request, so that a repeat of it finds these runs. */
  key?: string;
  /** The project's branch, for runs in place that begin in the queue. */
  branch?: RunRecord["branch"];
}

export function createRuns(
  host: Host,
  plans: Plan[],
  material: Material,
  detached: boolean,
  { key, branch }: Origin = {},
): NewRun[] {
  const request = key === undefined ? undefined : { key, runs: plans.map(({ id }) => id) };
  return undoneOnError((undo) =>
    plans.map((plan) => {
      claimDirectory(plan, material, undo);
      const record = { ...newRecord(host, plan, detached, material), request, branch };
      const run = recordRun(host, record, material, undo);
      if (material.messages?.length) postMessage(run.host, plan.id, material.messages.join("\n\n"));
      new RunDirectory(plan.directory).writeResult(run.record.result);
      undo.push(() => remove(join(plan.directory, FILE.result)));
      if (usesQueue(plan)) flushRun(run);
      return run;
    })
  );
}

/** A queued run has to outlive a power cut, with everything that it will start from. */
function flushRun({ host, record: { plan } }: NewRun): void {
  for (const folder of [plan.directory, statePath(host, "records", plan.id)]) {
    const files = fs.readdirSync(folder, { withFileTypes: true }).filter((each) => each.isFile());
    for (const { name } of files) flush(join(folder, name));
    for (const path of [folder, dirname(folder)]) flush(path);
  }
}

function undoneOnError<T>(action: (undo: Undo) => T): T {
  const undo: Undo = [];
  try {
    return action(undo);
  } catch (error) {
    for (const step of undo.reverse()) orUndefined(step);
    throw error;
  }
}

/** Of two launches on one directory, only one can create `prompt.md`. */
function claimDirectory(
  { directory, ownsDirectory }: Plan,
  { brief, files = {} }: Material,
  undo: Undo,
): void {
  const [promptFile, briefFile] = [join(directory, FILE.prompt), join(directory, FILE.brief)];
  try {
    if (!linkStatus(directory)) {
      makePrivateFolder(directory);
      undo.push(() => fs.rmdirSync(directory));
    }
    fs.writeFileSync(promptFile, "", { flag: "wx", mode: PRIVATE });
    undo.push(() => remove(promptFile));
    for (const name of NOTICE_FILES) remove(join(directory, name));
    if (!linkStatus(briefFile)) {
      writeAtomically(briefFile, brief.bytes, PRIVATE);
      undo.push(() => remove(briefFile));
    }
    for (const [name, content] of Object.entries(files)) {
      writeAtomically(join(directory, name), content, PRIVATE);
      undo.push(() => remove(join(directory, name)));
    }
  } catch (error) {
    if (ownsDirectory) throw stateUnusable(error);
    if (hasCode(error, "EEXIST")) throw holdsARun(directory, FILE.prompt);
    throw new Refusal(
      say`${quoted(directory)} cannot be written (${messageOf(error)}): check --run`,
    );
  }
}

/** A call that spawn.sh would have served needs no state directory: it gets one for its time. */
function recordRun(host: Host, record: RunRecord, material: Material, undo: Undo): NewRun {
  const { plan, supervisor: { detached } } = record;
  try {
    if (plan.recorded) {
      return undoneOnError((own) => {
        const run = store(host, record, material, own);
        undo.push(...own);
        return run;
      });
    }
  } catch (error) {
    if (error instanceof CommandError) throw error;
    if (plan.ownsDirectory || detached || plan.worktree || usesQueue(plan)) {
      throw stateUnusable(error);
    }
  }
  const home = orUndefined(() => fs.mkdtempSync(join(tmpdir(), `${PRODUCT}-`))) ??
    fs.mkdtempSync(join(plan.directory, ".state-"));
  undo.push(() => remove(home));
  const unrecorded = newRecord(host, { ...plan, recorded: false }, detached, material);
  return store({ ...host, home }, unrecorded, material, undo);
}

function store(host: Host, record: RunRecord, material: Material, undo: Undo): NewRun {
  const { id, backend, resumes, replaces } = record.plan;
  const folder = statePath(host, "records", id);
  makePrivateFolder(folder);
  undo.push(() => remove(folder));
  const custody = beginCustody(host, id);
  undo.push(() => endCustody(custody));
  openInbox(host, id);
  saveBrief(host, id, material.brief.text, material);
  saveRecord(host, record);
  listAsUnfinished(host, record);
  undo.push(() => dropFromUnfinished(host, record));
  if (record.supervisor.detached) listAsUnshown(host, id);
  undo.push(() => markShown(host, id));
  for (const session of [resumes && { backend, sessionId: resumes.sessionId }, replaces]) {
    if (!session) continue;
    const claim = claimSession(host, session, id);
    undo.push(() => remove(claim));
  }
  return { host, record, custody };
}

export function firstState(plan: Plan): RunState {
  return {
    plan,
    phase: next({ plan, history: [], sessionId: null }),
    history: [],
    sessionId: plan.resumes?.sessionId ?? null,
    launch: null,
    command: null,
    activity: { action: null, at: null },
  };
}

function newRecord(
  { env }: Host,
  plan: Plan,
  detached: boolean,
  { warnings = [] }: Material,
): RunRecord {
  const steps = warnings.length > 0
    ? [{ is: "taken-up" as const, at: plan.startedAt, warnings }]
    : [];
  const state = advance(firstState(plan), steps);
  return {
    format: RECORD_FORMAT,
    ...state,
    supervisor: { pid: process.pid, start: null, seenAt: Date.now(), term: 0, detached },
    tree: newTreeIdentity(),
    environment: rememberEnvironment(env, plan),
    result: toResult(state),
  };
}
