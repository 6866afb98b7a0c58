/** What `spawn` and `resume` share: from plans to their results. */
import type { RunResult } from "../capture/result.ts";
import { handOver } from "../run/background.ts";
import { createRuns, type Material } from "../run/create.ts";
import { Run } from "../run/run.ts";
import { supervise } from "../run/supervise.ts";
import type { Plan } from "../store/plan.ts";
import type { Host } from "../system/host.ts";
import type { Caller } from "./caller.ts";
import { waitForRuns } from "./wait.ts";

const PROGRESS_MS = 250;

/** With `waitMs`, the runs go to the background and are waited for that long. */
export async function launch(
  host: Host,
  { plans, ...material }: { plans: Plan[] } & Material,
  waitMs: number | undefined,
  caller: Caller,
): Promise<RunResult[]> {
  caller.signal?.throwIfAborted();
  const created = createRuns(host, plans, material, waitMs !== undefined);
  if (waitMs !== undefined) {
    const records = await Promise.all(
      created.map(({ record, custody }) => handOver(host, record, custody)),
    );
    for (const { result } of records) caller.onStart?.(result);
    return await waitForRuns(host, records, { wait: waitMs }, caller);
  }
  const runs = created.map(({ host, record, custody }) => new Run(host, record, custody));
  const results = (): RunResult[] => runs.map(({ record }) => record.result);
  for (const result of results()) caller.onStart?.(result);
  const progress = setInterval(() => caller.onProgress?.(results()), PROGRESS_MS);
  try {
    await Promise.all(runs.map((run) => supervise(run, caller.signal)));
  } finally {
    clearInterval(progress);
  }
  return results();
}
