/** What the watchdog does once its supervisor has gone. */
import { orUndefined } from "../errors.ts";
import { advanceQueue } from "../run/queue/advance.ts";
import { recover } from "../run/supervisor/recover.ts";
import { cancellation, LOST } from "../run/stops.ts";
import { takeCustody } from "../store/custody.ts";
import { migrate } from "../store/migrate.ts";
import { loadRecord } from "../store/records.ts";
import type { Host } from "../system/host.ts";
import { ProcessTree } from "../system/process-tree.ts";

const KILLED = cancellation("the command that started the run was killed");

/** `line` is the last record that the supervisor sent. The queue's patrol comes with none. */
export async function reap(host: Host, line: string): Promise<void> {
  await endRun(host, line);
  await advanceQueue(host);
}

async function endRun(host: Host, line: string): Promise<void> {
  const sent = orUndefined(() => JSON.parse(line));
  // The check of an `apply` belongs to no run.
  if (sent?.checkTree) return void await new ProcessTree(sent.checkTree).end();
  const told = migrate(sent);
  if (typeof told === "string") return;
  const { plan, supervisor } = told;
  // A temporary state directory is within the child's reach, so only the pipe counts for it.
  const stored = plan.recorded ? loadRecord(host, plan.id) : undefined;
  if (stored?.phase.is === "ended") return;
  const record = stored && stored.history.length > told.history.length ? stored : told;
  record.supervisor.seenAt = Date.now();
  const custody = orUndefined(() => takeCustody(host, plan.id, supervisor.term));
  if (custody) await recover(host, record, custody, supervisor.detached ? LOST : KILLED);
  else if (!stored || stored.supervisor.term === supervisor.term) {
    await new ProcessTree(record.tree).end();
  }
}
