/** What `spawn` and `resume` share: from plans to their results. */
import type { RunResult } from "../capture/result.ts";
import { CommandError, Interruption } from "../errors.ts";
import { say, suggest } from "../message.ts";
import { handOver } from "../run/supervisor/background.ts";
import { branchToKeep } from "../run/supervisor/branch.ts";
import { createRuns, type Material, type NewRun } from "../run/create.ts";
import { admitRuns, checkRoomInQueue } from "../run/queue/admission.ts";
import { advanceQueue, superviseAndAdvance } from "../run/queue/advance.ts";
import { Run } from "../run/run.ts";
import { SANDBOX_WARNING } from "../run/supervisor/sandbox.ts";
import { currentLocation } from "../store/location.ts";
import { exclusively } from "../store/mutex.ts";
import type { Plan } from "../store/plan.ts";
import { usesQueue } from "../store/queue-files.ts";
import type { RunRecord } from "../store/record.ts";
import { markShown } from "../store/run-index.ts";
import type { Host } from "../system/host.ts";
import type { Caller } from "./caller.ts";
import { endDeadRunsOf, keyOfLaunch, runsOfRequest } from "./repeats.ts";
import { waitAndShow, waitForRuns } from "./wait.ts";

export { requestKey } from "./repeats.ts";

const PROGRESS_MS = 250;

export interface Launch extends Material {
  plans: Plan[];
  /** Stands for the request, in place of a key made from the plans and the material. */
  key?: string;
  /** The runs' secrets if they are known already, which spares a search of the project. */
  secrets?: string[];
}

/**
 * With `waitMs`, the runs go to the background and are waited for that long. While the runs of an
 * equal request are unfinished, it starts nothing and waits for those.
 */
export async function launch(
  host: Host,
  { plans, key: givenKey, secrets, ...material }: Launch,
  waitMs: number | undefined,
  caller: Caller,
): Promise<RunResult[]> {
  const isRepeatable = plans.every(({ ownsDirectory, recorded }) => ownsDirectory && recorded);
  const key = isRepeatable ? givenKey ?? await keyOfLaunch(host, plans, material) : undefined;
  const queued = plans.filter(usesQueue);
  const branch = queued[0] && await branchToKeep(host, queued[0]);
  if (key) await endDeadRunsOf(host, key);
  caller.signal?.throwIfAborted();

  const detached = waitMs !== undefined;
  const create = (): { earlier: RunRecord[]; created: NewRun[] } => {
    const earlier = key ? runsOfRequest(host, key) : [];
    if (earlier.length > 0) return { earlier, created: [] };
    if (queued.length > 0) checkRoomInQueue(host, queued.length);
    if (detached && currentLocation().isSandboxed) caller.onWarning?.(SANDBOX_WARNING);
    return { earlier, created: createRuns(host, plans, material, detached, { key, branch }) };
  };
  const { earlier, created } = key ? await exclusively(host, key, create) : create();
  if (earlier.length > 0) return await followRepeated(host, earlier, waitMs, caller);

  // Whoever continues a run has seen how it ended.
  for (const { follows } of plans) if (follows) markShown(host, follows);
  if (!detached) {
    if (queued.length > 0) await advanceQueue(host);
    return await superviseHere(host, created, secrets, caller);
  }
  // A run that can start at once needs no waiting process. After a failure, the wait tries again.
  if (queued.length > 0) await admitRuns(host).catch(() => {});
  const records = await Promise.all(
    created.map(({ record, custody }) => handOver(host, record, custody)),
  );
  for (const { result } of records) caller.onStart?.(result);
  return await waitAndShow(host, records, { wait: waitMs }, caller);
}

/** For a request that cannot be planned while its run is unfinished: that run, if there is one. */
export async function rejoin(
  host: Host,
  key: string,
  waitMs: number | undefined,
  caller: Caller,
): Promise<RunResult[] | undefined> {
  await endDeadRunsOf(host, key);
  const earlier = runsOfRequest(host, key);
  return earlier.length > 0 ? await followRepeated(host, earlier, waitMs, caller) : undefined;
}

async function followRepeated(
  host: Host,
  records: RunRecord[],
  waitMs: number | undefined,
  caller: Caller,
): Promise<RunResult[]> {
  caller.onRepeat?.(records.map(({ result }) => result));
  try {
    return await waitAndShow(host, records, { wait: waitMs }, caller);
  } catch (error) {
    if (!(error instanceof Interruption)) throw error;
    // Without `--wait`, the caller expects this to have cancelled the run.
    const cancel = suggest("cancel", records.map(({ plan }) => plan.id));
    throw new CommandError(
      say`${error.message}; the earlier call's run is still running. To stop it: ${cancel}`,
      error.exitCode,
    );
  }
}

async function superviseHere(
  host: Host,
  created: NewRun[],
  secrets: string[] | undefined,
  caller: Caller,
): Promise<RunResult[]> {
  const runs = created.map(({ host, record, custody }) => new Run(host, record, custody, secrets));
  const results = (): RunResult[] => runs.map(({ record }) => record.result);
  for (const result of results()) caller.onStart?.(result);
  const progress = setInterval(() => caller.onProgress?.(results()), PROGRESS_MS);
  try {
    await Promise.all(runs.map((run) => superviseAndAdvance(host, run, caller.signal)));
  } finally {
    clearInterval(progress);
  }
  if (!runs.some((run) => run.wasTakenOver)) return results();
  // Another process has taken a run over, so its ending is that one's to write.
  return await waitForRuns(host, created.map(({ record }) => record), {}, caller);
}
