/** Drives a run that may launch: with a watchdog behind it, and within reach of `cancel`. */
import process from "node:process";
import { loadValidator } from "../request/schema.ts";
import { endCustody, HEARTBEAT_MS, startOf } from "../store/custody.ts";
import { homeOf } from "../store/home.ts";
import { isCancelRequested } from "../store/records.ts";
import { remove } from "../system/files.ts";
import { drive } from "./drive.ts";
import type { Run } from "./run.ts";
import { CANCELLED, failure, interruption } from "./stops.ts";
import { startWatchdog } from "./watchdog.ts";

const POLL_MS = 200;

/** `signal` cancels the run, unless it is waiting in the background: then it is left waiting. */
export async function supervise(run: Run, signal?: AbortSignal): Promise<void> {
  const { detached: sparesAWait } = run.record.supervisor;
  const interrupt = (): void => run.requestStop({ ...interruption(signal?.reason), sparesAWait });
  if (signal?.aborted) interrupt();
  signal?.addEventListener("abort", interrupt);
  const watchdog = startWatchdog(run.host, run.custody.lifeline);
  run.onCheckpoint = watchdog.tell;
  // Whoever hands a run over waits to see its new supervisor in the record.
  await (run.custody.term > 0 ? run.checkpoint() : run.checkpointSoon());
  await whileInCustody(run, async () => {
    const { schema } = run.plan;
    const fail = (error: unknown): undefined => void run.requestStop(failure(error));
    if (schema !== null) run.validate = await loadValidator(schema).catch(fail);
    await drive(run);
  });
  signal?.removeEventListener("abort", interrupt);
  // With a record that could not be written, the watchdog gets one more try at it.
  await (run.isSaved ? watchdog.dismiss() : watchdog.release());
}

/** Meanwhile it hears `cancel`, and keeps the record fresh for `status` and `wait`. */
export async function whileInCustody(run: Run, work: () => Promise<void>): Promise<void> {
  const { host, plan, custody } = run;
  const needsHeartbeat = custody.lifeline === undefined;
  if (needsHeartbeat) startOf(process.pid).then((start) => run.record.supervisor.start = start);
  const poll = (): void => {
    if (isCancelRequested(host, plan.id)) run.requestStop(CANCELLED);
    const age = Math.abs(Date.now() - run.record.supervisor.seenAt);
    if (age >= (run.isSaved ? needsHeartbeat ? HEARTBEAT_MS : Infinity : POLL_MS)) run.save();
  };
  poll();
  const polling = setInterval(poll, POLL_MS);
  try {
    await work();
  } finally {
    clearInterval(polling);
    if (needsHeartbeat && run.record.phase.is !== "ended") {
      // This process may live on, and must not pass for the run's supervisor.
      run.record.supervisor.start = null;
      run.save(0);
    }
    endCustody(custody);
    if (!plan.recorded) remove(homeOf(host));
  }
}
