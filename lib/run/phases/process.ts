/** Runs a process as part of a run: in its tree, within its time, and on its record. */
import { EXIT } from "../../errors.ts";
import type { Stop } from "../../capture/judge.ts";
import { FILE } from "../../capture/run-directory.ts";
import type { Look } from "../../spawn/deadlines.ts";
import { superviseProcess, type Supervision } from "../../spawn/supervise-process.ts";
import { lastStep } from "../../store/steps.ts";
import { sleep } from "../../system/clock.ts";
import { runSecrets } from "../../system/run-secrets.ts";
import { spellingsOf } from "../../text/secrets.ts";
import { remainingMs } from "../next.ts";
import type { Run } from "../run.ts";
import { failure, timeout } from "../stops.ts";

const SHUTDOWN_LAG_MS = 1000;
const UNLISTED = "the processes could not be listed, so one that left the child's process group " +
  "may still be running";

export interface Job
  extends Pick<Supervision, "command" | "stdout" | "stderr" | "onExit" | "killsAtOnce"> {
  look(): Look & { action: string | null };
}

export interface Finish {
  /** `null` if the process did not exit by itself. */
  code: number | null;
  /** Why the run has to end with it. */
  stop: Stop | undefined;
  workedMs: number;
}

export function cwdOf({ record, plan }: Run): string {
  return lastStep(record, "prepared")?.place.cwd ?? plan.project;
}

export async function runProcess(run: Run, job: Job): Promise<Finish> {
  const isFirst = run.record.history.every(({ is }) => is === "admitted" || is === "prepared");
  if (isFirst) run.tree.isNew = true;
  if (!isFirst || run.record.command) addNewSecrets(run);
  let lastProgress = 0;
  const look = (): Look => {
    const seen = job.look();
    const { activity } = run.record;
    const action = seen.action === null ? activity.action : run.redact(seen.action);
    const at = seen.progress === lastProgress ? activity.at : run.host.clock.now();
    if (action !== activity.action || at !== activity.at) run.note({ activity: { action, at } });
    lastProgress = seen.progress;
    return seen;
  };
  const { code, error, expired, leftovers, workedMs } = await superviseProcess({
    ...job,
    look,
    limits: { timeoutMs: remainingMs(run.record), idleTimeoutMs: run.plan.idleTimeoutMs },
    secrets: run.secrets,
    tree: run.tree,
    signal: run.stopSignal,
    onTreeChange: () => run.checkpointSoon(),
  });
  look();
  run.noteLeftovers(leftovers);
  if (leftovers.some(({ fate }) => fate === "unknown")) run.warn(UNLISTED);
  if (error !== undefined) {
    run.directory.remove(FILE.reserve);
    return { code, stop: failure(error), workedMs };
  }
  // A shutdown's SIGTERM can reach the process just before it reaches us.
  if (code === EXIT.terminated) await sleep(SHUTDOWN_LAG_MS, run.stopSignal);
  const stop = expired ? timeout(run.plan, expired) : code === 0 ? undefined : run.stop;
  return { code, stop, workedMs };
}

/** A setup or the child may have made a `.env` file since the run began. */
function addNewSecrets(run: Run): void {
  // What a setup or a check prints can reach a prompt.
  const search = run.record.command ? "full" : "quick";
  const found = runSecrets({ env: run.host.env, project: cwdOf(run), search });
  run.secrets = spellingsOf([], [...run.secrets, ...found]);
}
