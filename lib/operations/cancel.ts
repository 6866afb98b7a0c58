import type { RunResult } from "../capture/result.ts";
import { CommandError } from "../errors.ts";
import { recoverIfCut } from "../run/recover.ts";
import { findRecord } from "../store/lookup.ts";
import { checkWritable, requestCancel } from "../store/records.ts";
import { sleep } from "../system/clock.ts";
import type { Host } from "../system/host.ts";
import { ProcessTree } from "../system/process-tree.ts";
import { SECOND } from "../text/duration.ts";

const PATIENCE_MS = 30 * SECOND;
const POLL_MS = 100;

/** Stops a run and every process that it started. */
export async function cancel(
  host: Host,
  run: string,
): Promise<{ result: RunResult; hadEnded: boolean }> {
  let record = findRecord(host, run);
  if (record.phase.is === "ended") {
    await new ProcessTree(record.tree).end();
    return { result: record.result, hadEnded: true };
  }
  checkWritable(host, record.plan.id);
  requestCancel(host, record.plan.id);
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(POLL_MS)) {
    ({ record } = await recoverIfCut(host, record));
    if (record.phase.is === "ended") return { result: record.result, hadEnded: false };
  }
  await new ProcessTree(record.tree).end();
  throw new CommandError(
    `the run's processes were ended, but its supervisor (pid ${record.supervisor.pid}) is still ` +
      `in the phase "${record.phase.is}": wait for it, or if it is suspended, let it continue`,
  );
}
