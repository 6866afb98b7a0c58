/** Takes over a run that nobody drives, and drives it as far as it gets without a launch. */
import { FILE, RunDirectory } from "../capture/run-directory.ts";
import { Transcript } from "../capture/transcript.ts";
import { orUndefined } from "../errors.ts";
import { adapterOf } from "../registry/clis.ts";
import { type Custody, inspect, type Inspection, takeCustody } from "../store/custody.ts";
import type { RunRecord } from "../store/record.ts";
import { isCancelRequested } from "../store/records.ts";
import type { Fact } from "../store/steps.ts";
import { chunksOf } from "../system/files.ts";
import type { Host } from "../system/host.ts";
import { pathWithin } from "../system/platform.ts";
import { drive } from "./drive.ts";
import { standstill } from "./next.ts";
import { judgeTurn } from "./phases/judge-turn.ts";
import { keepOwnDirectory } from "./run-files.ts";
import { Run } from "./run.ts";
import { CANCELLED, LOST, type StopRequest } from "./stops.ts";
import { whileInCustody } from "./supervise.ts";

/**
 * The run as it is now. If it was cut short, it is ended first. It stays unwatched only if it is
 * waiting for a limit, or the state directory is read-only.
 */
export async function recoverIfCut(host: Host, seen: RunRecord): Promise<Inspection> {
  const found = await inspect(host, seen);
  const { record, isUnwatched, term } = found;
  if (!isUnwatched) return found;
  const { id } = record.plan;
  const isCancelled = standstill(record).is === "waiting" && isCancelRequested(host, id);
  if (record.phase.is === "waiting" && !isCancelled) return found;
  const custody = orUndefined(() => takeCustody(host, id, term));
  if (!custody) return await inspect(host, record);
  return await inspect(host, await recover(host, record, custody, isCancelled ? CANCELLED : LOST));
}

export async function recover(
  host: Host,
  record: RunRecord,
  custody: Custody,
  stop: StopRequest,
): Promise<RunRecord> {
  // A supervisor forgets the root when it exits, so it was ours for as long as that one lived.
  const { tree: { root }, supervisor } = record;
  if (root) root.until = Math.max(root.until, supervisor.seenAt);
  const run = new Run(host, record, custody);
  run.requestStop(stop);
  await whileInCustody(run, async () => {
    run.noteLeftovers(await run.tree.end());
    if (record.phase.is === "ended") return void run.save();
    keepOwnDirectory(run, "after a loss");
    try {
      run.adopt(run.after(salvage(run, stop)));
    } catch (error) {
      run.adopt(run.after([run.failure(error)]));
    }
    run.save();
    await drive(run);
  });
  return run.record;
}

/** The step for the process that was under way, from what reached the disk. */
function salvage(run: Run, stop: StopRequest): Fact[] {
  const { phase, launch, command } = run.record;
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
