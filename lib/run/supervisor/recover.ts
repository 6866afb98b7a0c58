/** Takes over a run that nobody drives, and drives it as far as it gets without a launch. */
import { join } from "node:path";
import { FILE, RunDirectory } from "../../capture/run-directory.ts";
import { Transcript } from "../../capture/transcript.ts";
import { orUndefined } from "../../errors.ts";
import { adapterOf } from "../../registry/clis.ts";
import {
  type Custody,
  HEARTBEAT_MS,
  inspect,
  type Inspection,
  lastSignOfLife,
  takeCustody,
} from "../../store/custody.ts";
import { restoreEnvironment } from "../../store/environment.ts";
import { isEarlierBoot, sharesProcesses } from "../../store/location.ts";
import type { RunRecord } from "../../store/record.ts";
import { isCancelRequested, loadRecord } from "../../store/records.ts";
import type { Fact } from "../../store/steps.ts";
import { readTerm } from "../../store/terms.ts";
import { chunksOf, linkStatus } from "../../system/files.ts";
import type { Host } from "../../system/host.ts";
import { pathWithin } from "../../system/platform.ts";
import { drive } from "../drive.ts";
import { isAtRest, standstill } from "../next.ts";
import { judgeTurn } from "../phases/judge-turn.ts";
import { pendingReviews } from "../review/policy.ts";
import { keepOwnDirectory } from "../run-files.ts";
import { Run } from "../run.ts";
import { lossOf } from "./sandbox.ts";
import { CANCELLED, type StopRequest } from "../stops.ts";
import { whileInCustody } from "./supervise.ts";

/**
 * The run as it is now. If it was cut short, it is ended first. It stays unwatched only if it is at
 * rest, or the state directory is read-only.
 */
export async function recoverIfCut(host: Host, seen: RunRecord): Promise<Inspection> {
  const found = await inspect(host, seen);
  const { record, isUnwatched, term } = found;
  if (!isUnwatched) return found;
  const { id } = record.plan;
  const isCancelled = isAtRest(standstill(record)) && isCancelRequested(host, id);
  if (isAtRest(record.phase) && !isCancelled) return found;
  const custody = orUndefined(() => takeCustody(host, id, term));
  if (!custody) return await inspect(host, record);
  const stop = isCancelled ? CANCELLED : lossOf(host, record);
  return await inspect(host, await recover(host, record, custody, stop));
}

export async function recover(
  caller: Host,
  record: RunRecord,
  custody: Custody,
  stop: StopRequest,
): Promise<RunRecord> {
  const { tree, supervisor, phase } = record;
  const lastSeenAt = supervisor.lostAt ??= lastSeen(caller, record);
  // A supervisor forgets the root when it exits, so it was ours for as long as that one lived.
  if (tree.root) tree.root.until = Math.max(tree.root.until, lastSeenAt);
  const isOutOfSight = ranOutOfSight(caller, record);
  // Its pids would name other processes here.
  if (isOutOfSight) Object.assign(tree, { root: null, known: [] });

  const host = { ...caller, env: restoreEnvironment(record, caller.env).env };
  const run = new Run(host, record, custody);
  run.requestStop(stop);
  await whileInCustody(run, async () => {
    const wasJustAlive = Date.now() - lastSeenAt < HEARTBEAT_MS;
    const leftovers = isAtRest(phase) ? [] : await run.tree.end();
    run.noteLeftovers(leftovers);
    if (phase.is === "ended") return void run.save();
    if (isOutOfSight && (record.launch || record.command)) run.warn(OUT_OF_SIGHT);
    keepOwnDirectory(run, isAtRest(phase) ? "after a wait" : "after a loss");
    try {
      const wasAlive = wasJustAlive || leftovers.some(({ fate }) => fate === "ended");
      if (!isAtRest(phase)) run.workspace.noteCrash(wasAlive ? Date.now() : lastSeenAt);
      run.adopt(run.after(salvage(run, stop)));
    } catch (error) {
      run.adopt(run.after([run.failure(error)]));
    }
    await run.checkpoint();
    for (const { id } of pendingReviews(record)) {
      const review = loadRecord(host, id);
      if (review) await recoverIfCut(host, review);
    }
    await drive(run);
  });
  return run.record;
}

const OUT_OF_SIGHT = "the run was on another machine or in another container, so any of its " +
  "processes that are left could not be seen from here";

/** The child's output is a sign of life too, and may be newer than the heartbeat. */
function lastSeen(host: Host, record: RunRecord): number {
  const events = record.launch && linkStatus(join(record.launch.directory, FILE.events));
  return Math.max(lastSignOfLife(host, record, record.supervisor.term), events?.mtimeMs ?? 0);
}

/** A restart and the end of a sandbox leave no process, so there is none to miss. */
function ranOutOfSight(host: Host, { plan, supervisor }: RunRecord): boolean {
  const there = readTerm(host, plan.id, supervisor.term).holder?.location;
  return there !== undefined && !sharesProcesses(there) && !isEarlierBoot(there) &&
    !there.isSandboxed;
}

/** The step for the process that was under way, from what reached the disk. */
function salvage(run: Run, stop: StopRequest): Fact[] {
  const { phase, launch, command } = run.record;
  // A check that only waited for its turn never started.
  if (command?.waitsFor) return [{ is: "stop", ...stop }];
  if (command) {
    const cut = { is: command.is, command: command.shown, exitCode: null, failure: "" };
    return [{ ...cut, workedMs: 0 }, { is: "stop", ...stop }];
  }
  if (!launch || phase.is !== "turn") return [];
  const transcript = new Transcript(adapterOf(run.plan), launch.resumedId);
  const isOwn = pathWithin(run.directory.path, launch.directory) !== undefined;
  const directory = isOwn ? new RunDirectory(launch.directory) : run.directory;
  if (directory.isIntact()) {
    for (const chunk of chunksOf(directory.file(FILE.events))) transcript.readStdout(chunk);
  }
  return judgeTurn(run, {
    why: phase.why,
    launch: { ...launch, directory: directory.path },
    transcript,
    wasInterrupted: false,
    code: launch.exitCode,
    stop,
    workedMs: 0,
  });
}
