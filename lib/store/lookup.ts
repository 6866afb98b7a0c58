/** From what the user typed to a run. Nothing here writes. */
import fs from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { isUnfinished, type RunResult } from "../capture/result.ts";
import { FILE, RunDirectory, TURN_PREFIXES } from "../capture/run-directory.ts";
import { CommandError, orUndefined, Refusal } from "../errors.ts";
import { say, suggest } from "../message.ts";
import { realPath } from "../system/files.ts";
import { type Host, RUN_VARIABLE } from "../system/host.ts";
import { pathWithin } from "../system/platform.ts";
import { quoted, someOf } from "../text/display.ts";
import { gitRootAbove } from "../work/index.ts";
import { homeAdvice } from "./home.ts";
import type { RunRecord } from "./record.ts";
import {
  hasRecord,
  loadRecord,
  loadRecords,
  readRecord,
  recordFile,
  recordIds,
} from "./records.ts";
import { latestOfTask } from "./succession.ts";

const ALL_RUNS = suggest("status", [], { all: true });

/** A review inside a run is part of that run, and no task of its own. */
export function isTask({ plan }: RunRecord): boolean {
  return plan.reviewOf === null;
}

/** In git the whole repository is one project; elsewhere, a folder and what is below it. */
export function inThisProject({ cwd }: Pick<Host, "cwd">): (record: RunRecord) => boolean {
  const here = realPath(cwd);
  const root = gitRootAbove(here);
  return ({ plan: { project } }) =>
    (root ? pathWithin(root, project) : pathWithin(project, here)) !== undefined;
}

/** A later turn's directory stands for its run. A user may give a run such a name too. */
function realDirectory({ cwd }: Host, run: string): string | undefined {
  const path = orUndefined(() => realPath(resolve(cwd, run)));
  if (!path || !TURN_PREFIXES.some((prefix) => basename(path).startsWith(prefix))) return path;
  return new RunDirectory(path).readResult()?.run === path ? path : dirname(path);
}

function recordWithId(host: Host, id: string): RunRecord | undefined {
  const read = readRecord(host, id);
  if (read === "missing") return undefined;
  if (typeof read !== "string") return read;
  throw new CommandError(
    read === "later"
      ? `run ${id} was stored by a later release, and is left alone: update this program`
      : `the record ${recordFile(host, id)} is damaged: read the files in the run's directory`,
  );
}

/**
 * `run` is an id, a directory, `last`, or the start or end of an id. A directory is matched against
 * our records, never trusted.
 */
function recordOf(host: Host, run: string): RunRecord | undefined {
  return recordWithId(host, run) ?? recordIn(host, realDirectory(host, run)) ??
    (run === "last" ? lastRecord(host) : recordWithPartOfId(host, run));
}

/** The newest run that has used this directory. */
function recordIn(host: Host, directory: string | undefined): RunRecord | undefined {
  if (directory === undefined) return undefined;
  const named = loadRecord(host, basename(directory));
  if (named?.plan.ownsDirectory && named.plan.directory === directory) return named;
  return loadRecords(host, ({ plan, result }) => [plan.directory, result.run].includes(directory))
    .records[0];
}

/**
 * The variable can outlive its run, in a tmux server that the child started. So it does not count
 * once that run has ended. A value that we cannot place still counts.
 */
export function isInsideARun(host: Host): boolean {
  const directory = host.env[RUN_VARIABLE];
  return Boolean(directory) && orUndefined(() => recordIn(host, directory))?.phase.is !== "ended";
}

function lastRecord(host: Host): RunRecord {
  const { records, damaged, later } = loadRecords(host, inThisProject(host));
  const newest = records.find(isTask);
  // An id starts with its time, and with an older run in its place, apply or discard would do harm.
  const second = newest?.plan.id.replace(/\w+$/, "") ?? "";
  const doubtful = [...damaged, ...later].find((id) => id > second);
  if (doubtful) {
    throw new Refusal(
      `the last run may be ${doubtful}, which cannot be read: give an id from status`,
    );
  }
  if (newest) return newest;
  throw new Refusal(say`this project has no runs: give an id from ${ALL_RUNS}`);
}

function recordWithPartOfId(host: Host, part: string): RunRecord | undefined {
  if (part === "") return undefined;
  const ids = recordIds(host).filter((id) => id.startsWith(part) || id.endsWith(part))
    .filter((id) => hasRecord(host, id));
  if (ids.length <= 1) return ids[0] === undefined ? undefined : recordWithId(host, ids[0]);
  throw new Refusal(`${quoted(part)} fits ${someOf(ids.sort().reverse(), 3)}: give more of the id`);
}

export function findRecord(host: Host, run: string): RunRecord {
  const record = recordOf(host, run);
  if (record) return record;
  throw notFound(host, run);
}

/** The ids of the runs that `--after` names, for a new run in `project`. */
export function resolveAfter(host: Host, runs: readonly string[], project: string): string[] {
  const ids = runs.map((run) => {
    const record = findRecord(host, run);
    const { id, project: theirs, reviewOf } = record.plan;
    if (!inThisProject({ cwd: project })(record)) {
      throw new Refusal(
        say`--after names run ${id}, which works in ${quoted(theirs)}: give a run of this project`,
      );
    }
    if (reviewOf !== null) {
      throw new Refusal(say`--after names a review inside run ${reviewOf}: give that run`);
    }
    // A caller's notes have a task's first id, whatever has been resumed since.
    return latestOfTask(host, record).plan.id;
  });
  return [...new Set(ids)];
}

export interface Showable {
  record?: RunRecord;
  result: RunResult;
}

/** For commands that only show a run: a finished one needs no record for that. */
export function findShowable(host: Host, run: string): Showable {
  const directory = realDirectory(host, run);
  const isListable = directory === undefined || orUndefined(() => recordIds(host));
  const record = isListable && recordOf(host, run);
  if (record) return { record, result: record.result };
  const result = directory && new RunDirectory(directory).readResult();
  if (!directory || !result || isUnfinished(result)) throw notFound(host, run);
  return { result: { ...result, run: directory } };
}

function notFound({ cwd }: Host, run: string): CommandError {
  if (fs.existsSync(join(resolve(cwd, run), FILE.prompt))) {
    return new Refusal(`the state directory has no record of ${quoted(run)}; ${homeAdvice()}`);
  }
  return new Refusal(say`no run ${quoted(run)}: give a run directory, or an id from ${ALL_RUNS}`);
}
