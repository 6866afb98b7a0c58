/**
 * Which runs have used a session. Each one creates the next numbered file in the session's folder,
 * and only one can create a given number, so there is no lock to go stale.
 */
import fs from "node:fs";
import { join } from "node:path";
import { hasCode, orUndefined, Refusal } from "../errors.ts";
import { CLI_NAMES, type CliName } from "../registry/model.ts";
import { makePrivateFolder, namesIn, readOrEmpty, remove } from "../system/files.ts";
import { suggestedCommand } from "../system/self.ts";
import { statePath } from "./home.ts";
import { inspect } from "./lookup.ts";
import type { RunRecord } from "./record.ts";
import { loadRecord } from "./records.ts";

interface Claim {
  number: number;
  path: string;
  /** Empty in the instant before its maker has written it. */
  runId: string;
}

function folderOf(backend: CliName, sessionId: string): string {
  return statePath("sessions", `${backend}-${sessionId}`);
}

/** Newest first. */
function claimsIn(folder: string): Claim[] {
  return namesIn(folder).map(Number).filter(Number.isInteger).sort((a, b) => b - a).map(
    (number) => {
      const path = join(folder, String(number));
      return { number, path, runId: readOrEmpty(path) };
    },
  );
}

function recordsOf(claims: Claim[]): RunRecord[] {
  return claims.flatMap(({ runId }) => loadRecord(runId) ?? []);
}

/** The last run of this session. `likely` may come from files that the child rewrote. */
export function latestRunOf(likely: CliName, sessionId: string): RunRecord | undefined {
  return [likely, ...CLI_NAMES]
    .flatMap((backend) =>
      orUndefined(() => recordsOf(claimsIn(folderOf(backend, sessionId)))) ?? []
    )
    .at(0);
}

function addClaim(folder: string, claims: Claim[], runId: string): string {
  const path = join(folder, String((claims[0]?.number ?? 0) + 1));
  makePrivateFolder(folder);
  fs.writeFileSync(path, runId, { flag: "wx" });
  return path;
}

/** Notes that a run has started a new session. */
export function registerSession(backend: CliName, sessionId: string, runId: string): void {
  const folder = folderOf(backend, sessionId);
  addClaim(folder, claimsIn(folder), runId);
}

export async function refuseIfLive(record: RunRecord): Promise<void> {
  if ((await inspect(record)).state !== "live") return;
  const { id } = record.plan;
  throw new Refusal(
    `the session is in use by run ${id}: cancel it, or wait with: ${suggestedCommand("wait", id)}`,
  );
}

/** Takes a session for a resume, or refuses. Returns the claim's file. */
export async function claimSession(
  backend: CliName,
  sessionId: string,
  runId: string,
): Promise<string> {
  const folder = folderOf(backend, sessionId);
  const claims = claimsIn(folder);
  for (const record of recordsOf(claims)) await refuseIfLive(record);
  const raced = new Refusal("another resume of this session has just started: see status");
  const [last] = claims;
  if (last?.runId === "" && Date.now() - fs.statSync(last.path).mtimeMs < 5000) throw raced;
  try {
    return addClaim(folder, claims, runId);
  } catch (error) {
    throw hasCode(error, "EEXIST") ? raced : error;
  }
}

/** Drops the session's folder once none of its runs has a record. */
export function forgetSession(backend: CliName, sessionId: string): void {
  const folder = folderOf(backend, sessionId);
  if (recordsOf(claimsIn(folder)).length === 0) remove(folder);
}
