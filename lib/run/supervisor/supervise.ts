/** Drives a run that may launch: with a watchdog behind it, and within reach of `cancel`. */
import process from "node:process";
import { loadValidator } from "../../request/schema.ts";
import { endCustody, HEARTBEAT_MS, startOf } from "../../store/custody.ts";
import { homeOf } from "../../store/home.ts";
import { isCancelRequested } from "../../store/records.ts";
import { dropFromUnfinished } from "../../store/run-index.ts";
import { setHeartbeat } from "../../store/terms.ts";
import { remove } from "../../system/files.ts";
import { drive, performPhase } from "../drive.ts";
import { review } from "../phases/review.ts";
import { notify } from "./notify.ts";
import { admitRuns } from "../queue/admission.ts";
import { type Run, TermEnded } from "../run.ts";
import { CANCELLED, failure, interruption } from "../stops.ts";
import { startWatchdog } from "./watchdog.ts";

const POLL_MS = 200;

/** `signal` cancels the run, unless it is at rest in the background: then it is left so. */
export async function supervise(run: Run, signal?: AbortSignal): Promise<void> {
  const { detached: keepsWaiting } = run.record.supervisor;
  const interrupt = (): void => run.requestStop({ ...interruption(signal?.reason), keepsWaiting });
  if (signal?.aborted) interrupt();
  signal?.addEventListener("abort", interrupt);
  const watchdog = startWatchdog(run.host, run.custody.lifeline);
  run.onCheckpoint = watchdog.tell;
  await whileInCustody(run, async () => {
    // Whoever hands a run over waits to see its new supervisor in the record.
    await (run.custody.term > 0 ? run.checkpoint() : run.checkpointSoon());
    const { schema } = run.plan;
    const fail = (error: unknown): undefined => void run.requestStop(failure(error));
    if (schema !== null) run.validate = await loadValidator(schema).catch(fail);
    await drive(
      run,
      (run, phase) => phase.is === "reviewing" ? review(run, supervise) : performPhase(run, phase),
    );
  });
  signal?.removeEventListener("abort", interrupt);
  // With a record that could not be written, the watchdog gets one more try at it.
  await (run.isSaved || !run.holdsTerm() ? watchdog.dismiss() : watchdog.release());
}

/** Does the work as the run's supervisor, and then lets go of the run. */
export async function whileInCustody(run: Run, work: () => Promise<void>): Promise<void> {
  const stopPolling = keepInTouch(run);
  const notifications = notifyOfChanges(run);
  try {
    await work();
  } catch (error) {
    if (!(error instanceof TermEnded)) throw error;
  } finally {
    stopPolling();
    await letGo(run);
    await Promise.all(notifications);
    if (!run.plan.recorded) remove(homeOf(run.host));
  }
}

/** Hears `cancel`, shows life, and keeps the record fresh for `status` and `wait`. */
function keepInTouch(run: Run): () => void {
  const { host, plan: { id }, custody } = run;
  if (custody.lifeline === undefined) startOf(process.pid).then((start) => run.noteStart(start));
  let lastBeat = 0;
  const poll = (): void => {
    if (!run.holdsTerm()) return;
    if (isCancelRequested(host, id)) run.requestStop(CANCELLED);
    const now = Date.now();
    if (!run.isSaved && Math.abs(now - run.record.supervisor.seenAt) >= POLL_MS) run.save();
    if (Math.abs(now - lastBeat) < HEARTBEAT_MS) return;
    setHeartbeat(host, id, custody.term, now);
    lastBeat = now;
  };
  poll();
  const polling = setInterval(poll, POLL_MS);
  return () => clearInterval(polling);
}

/** The list grows as the run starts to wait for a limit, and as it ends. */
function notifyOfChanges(run: Run): Promise<void>[] {
  const notifications: Promise<void>[] = [];
  const { onCheckpoint } = run;
  let last = run.record.phase.is;
  run.onCheckpoint = (record) => {
    const { is } = record.phase;
    if (is !== last && (is === "waiting" || is === "ended")) {
      notifications.push(notify(run, record.result));
    }
    last = is;
    return onCheckpoint(record);
  };
  return notifications;
}

async function letGo(run: Run): Promise<void> {
  const { host, custody, record } = run;
  const hasEnded = record.phase.is === "ended" && run.isSaved;
  if (!hasEnded && custody.lifeline === undefined) {
    // This process may live on, and must not pass for the run's supervisor.
    run.noteStart(null);
    run.save();
  }
  // Other machines need not wait for the heartbeat to grow old.
  if (!hasEnded) setHeartbeat(host, record.plan.id, custody.term, 0);
  endCustody(custody);
  if (!hasEnded) return;
  dropFromUnfinished(host, record);
  // The run's ending stands even if this fails, and the queue's next patrol tries again.
  if (!run.isShuttingDown) await admitRuns(host).catch(() => {});
}
