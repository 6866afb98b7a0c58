/**
 * Which runs have used a session. Each one creates the next numbered file in the session's folder,
 * and only one can create a given number, so there is no lock to go stale.
 */
import fs from "node:fs";
import { join } from "node:path";
import { hasCode, Refusal } from "../errors.ts";
import { say, suggest } from "../message.ts";
import { makePrivateFolder, namesIn, readOrEmpty, remove } from "../system/files.ts";
import type { Host } from "../system/host.ts";
import { statePath } from "./home.ts";
import type { RunRecord } from "./record.ts";
import { hasRecord, readRecord } from "./records.ts";

export interface SessionKey {
  backend: string;
  sessionId: string;
}

interface Claim {
  number: number;
  path: string;
  /** Empty in the instant before its maker has written it. */
  runId: string;
}

function folderOf(host: Host, { backend, sessionId }: SessionKey): string {
  return statePath(host, "sessions", `${backend}-${sessionId}`);
}

/** Newest first. */
function claimsOn(host: Host, session: SessionKey): Claim[] {
  if (host.home === undefined) return [];
  const folder = folderOf(host, session);
  return namesIn(folder).map(Number).filter(Number.isInteger).sort((a, b) => b - a).map(
    (number) => {
      const path = join(folder, String(number));
      return { number, path, runId: readOrEmpty(path) };
    },
  );
}

/** The id of the last run of this session that still has a record. */
export function latestRunId(host: Host, session: SessionKey): string | undefined {
  return claimsOn(host, session).find(({ runId }) => hasRecord(host, runId))?.runId;
}

/** The last run of this session whose record is whole. */
export function latestRunOf(host: Host, session: SessionKey): RunRecord | undefined {
  return latestIn(host, claimsOn(host, session));
}

function latestIn(host: Host, claims: Claim[]): RunRecord | undefined {
  for (const { runId } of claims) {
    const read = readRecord(host, runId);
    if (typeof read !== "string") return read;
    if (read === "later") {
      throw new Refusal(`a later release went on with the session, as run ${runId}: use that one`);
    }
  }
  return undefined;
}

function addClaim(host: Host, session: SessionKey, claims: Claim[], runId: string): string {
  const folder = folderOf(host, session);
  const path = join(folder, String((claims[0]?.number ?? 0) + 1));
  makePrivateFolder(folder);
  fs.writeFileSync(path, runId, { flag: "wx" });
  return path;
}

/** Notes that a run has started a new session. */
export function registerSession(host: Host, session: SessionKey, runId: string): void {
  addClaim(host, session, claimsOn(host, session), runId);
}

export function refuseIfUnfinished(record: RunRecord | undefined): void {
  if (!record || record.phase.is === "ended") return;
  const { id } = record.plan;
  const why = record.phase.is === "queued"
    ? `run ${id} is still queued`
    : `the session is in use by run ${id}`;
  throw new Refusal(
    say`${why}: cancel it, or wait with: ${suggest("wait", id)}`,
  );
}

/** Takes a session for a resume, or refuses. Returns the claim's file. */
export function claimSession(host: Host, session: SessionKey, runId: string): string {
  const claims = claimsOn(host, session);
  refuseIfUnfinished(latestIn(host, claims));
  const raced = new Refusal("another resume of this session has just started: see status");
  const [last] = claims;
  if (last?.runId === "" && Date.now() - fs.statSync(last.path).mtimeMs < 5000) throw raced;
  try {
    return addClaim(host, session, claims, runId);
  } catch (error) {
    throw hasCode(error, "EEXIST") ? raced : error;
  }
}

/** Drops the session's folder once none of its runs has a record. */
export function forgetSession(host: Host, session: SessionKey): void {
  if (latestRunId(host, session) === undefined) remove(folderOf(host, session));
}
