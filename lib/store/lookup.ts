/** From what the user typed to a run, and to its state at this moment. Nothing here writes. */
import fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { TEXT_LIMIT } from "../capture/report.ts";
import { isUnfinished, resultSchema, type RunResult } from "../capture/result.ts";
import { FILE, RETRY_PREFIX } from "../capture/run-directory.ts";
import { CommandError, EXIT, orUndefined, Refusal } from "../errors.ts";
import { readRegularFile } from "../system/files.ts";
import { suggestedCommand } from "../system/self.ts";
import { quoted } from "../text/display.ts";
import { parseJson } from "../text/json.ts";
import { homeAdvice, RUN_ID } from "./home.ts";
import { isSupervised } from "./lifeline.ts";
import type { RunRecord } from "./record.ts";
import { loadRecord, loadRecords, recordFile } from "./records.ts";

export const LOST_REASON = "the run's supervisor is gone (a crash, a kill or a power cut)";

function realDirectory(run: string): string | undefined {
  const path = orUndefined(() => fs.realpathSync(run));
  return path && basename(path).startsWith(RETRY_PREFIX) ? dirname(path) : path;
}

/** `run` is an id or a directory. A directory is matched against our records, never trusted. */
function recordOf(run: string): RunRecord | undefined {
  const byId = loadRecord(run);
  if (byId) return byId;
  const directory = realDirectory(run);
  if (directory === undefined) return undefined;
  return loadRecords().records.find(({ plan }) => plan.directory === directory);
}

export function findRecord(run: string): RunRecord {
  const record = recordOf(run);
  if (record) return record;
  throw notFound(run);
}

/** For commands that only show a run: a finished one needs no record for that. */
export function findShowable(run: string): { record?: RunRecord; result: RunResult } {
  const record = recordOf(run);
  if (record) return { record, result: record.result };
  const directory = realDirectory(run);
  const file = directory && readRegularFile(join(directory, FILE.result), TEXT_LIMIT);
  const result = file && file.state === "read" && parseJson(file.bytes.toString(), resultSchema());
  if (!directory || !result || isUnfinished(result)) throw notFound(run);
  return { result: { ...result, run: directory } };
}

function notFound(run: string): CommandError {
  if (RUN_ID.test(run) && orUndefined(() => fs.existsSync(recordFile(run)))) {
    return new CommandError(
      `the record ${recordFile(run)} is damaged: read the files in the run's directory`,
    );
  }
  if (fs.existsSync(join(run, FILE.prompt))) {
    return new Refusal(`the state directory has no record of ${quoted(run)}; ${homeAdvice()}`);
  }
  return new Refusal(`no run ${quoted(run)}: give a run directory, or an id from status --all`);
}

export type Liveness = "finished" | "live" | "lost";

/** The record as it is now, and whether anyone still works on it. */
export async function inspect(seen: RunRecord): Promise<{ record: RunRecord; state: Liveness }> {
  if (!isUnfinished(seen.result)) return { record: seen, state: "finished" };
  const isLive = await isSupervised(seen);
  // It may have finished and exited since `seen` was read.
  const record = loadRecord(seen.plan.id) ?? seen;
  if (!isUnfinished(record.result)) return { record, state: "finished" };
  const changedHands = record.supervisor.pid !== seen.supervisor.pid;
  return { record, state: isLive || changedHands ? "live" : "lost" };
}

export async function currentResult(seen: RunRecord): Promise<RunResult> {
  const { record, state } = await inspect(seen);
  return state === "lost" ? lostResult(record) : record.result;
}

/** How a lost run reads until it is settled. */
export function lostResult({ result, plan }: RunRecord): RunResult {
  return {
    ...result,
    outcome: "lost",
    exit_code: EXIT.failed,
    evidence: LOST_REASON,
    resume_at: null,
    resume_command: result.session_id && suggestedCommand("resume", plan.id),
  };
}
