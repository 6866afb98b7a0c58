/** Keeps a child from starting or changing runs. */
import process from "node:process";
import { Refusal } from "../errors.ts";
import { isInsideARun } from "../store/lookup.ts";
import { loadRecords } from "../store/records.ts";
import { type Host, RUN_VARIABLE } from "../system/host.ts";
import { membersOf, newTreeIdentity } from "../system/process-members.ts";
import { listProcesses } from "../system/process-table.ts";
import { MARK_VARIABLE } from "../system/process-tree.ts";

export function refuseInsideARun(host: Host): void {
  if (!isInsideARun(host)) return;
  throw new Refusal(`${RUN_VARIABLE} is set, so you are the worker: do the task yourself`);
}

/**
 * Whether a run has started this process, even if its environment was emptied on the way.
 * `undefined` if a run goes on and the processes cannot be listed.
 */
export async function descendsFromARun(
  host: Host,
  list = listProcesses,
): Promise<boolean | undefined> {
  if (isInsideARun(host)) return true;
  // Any run's mark counts, since the state directory's variable may have been lost as well.
  const rows = await list(`${MARK_VARIABLE}=`).catch(() => undefined);
  // Windows shows no environments, so there only the records can tell.
  const recorded = loadRecords(host, ({ phase }) => phase.is !== "ended").records.map(({ tree }) =>
    tree
  );
  if (!rows) return recorded.length > 0 ? undefined : false;
  return [newTreeIdentity(), ...recorded]
    .some((tree) => membersOf(tree, rows).own.some(({ pid }) => pid === process.ppid));
}
