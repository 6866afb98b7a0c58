/** Writes a run's state into its directory, and only ever into its own. */
import { RunDirectory } from "../capture/run-directory.ts";
import { writeSessionFiles } from "../capture/session-files.ts";
import { findAdapter } from "../registry/clis.ts";
import { statePath } from "../store/home.ts";
import { directoryOf, type RunState, sessionOf, turnDirectoriesOf } from "../store/record.ts";
import { loadRecord } from "../store/records.ts";
import { linkStatus, realPathOfFuture } from "../system/files.ts";
import type { Run } from "./run.ts";

export function publishResult(run: Run): void {
  if (!run.holdsTerm()) return;
  keepOwnDirectory(run, "while it runs");
  run.directory.writeResult(run.record.result);
}

export function writeSession(directory: RunDirectory, state: RunState): void {
  const { plan } = state;
  writeSessionFiles(directory, turnDirectoriesOf(state).at(-1) ?? directory.path, {
    ...plan,
    id: state.sessionId,
    originRun: plan.resumes?.originRun ?? plan.directory,
    preassigned: Boolean(findAdapter(plan.backend)?.preassignsSession) && !plan.resumes,
    inWorktree: plan.worktree !== null,
    unavailable: sessionOf(state).unavailable,
  });
}

/** Whether the directory still shows this run. People delete a `--run` path and use it again. */
export function holdsThisRun(state: RunState): boolean {
  return state.plan.ownsDirectory ||
    new RunDirectory(directoryOf(state)).readResult()?.id === state.plan.id;
}

/**
 * Moves the run to a directory of ours if its own has been given up. A child can delete or rewrite
 * anything there, so while it runs only another run's record proves that. After a wait, a missing
 * directory is made again: a reboot may have emptied the temp folder, and the caller looks there.
 */
export function keepOwnDirectory(
  run: Run,
  when: "while it runs" | "after a wait" | "after a loss",
): void {
  const { host, record, directory: { path } } = run;
  if (path !== record.plan.directory || holdsThisRun(record)) return;
  const isGivenUp = when === "while it runs"
    ? loadRecord(host, run.directory.readResult()?.id ?? "")?.plan.directory === path
    : when === "after a loss" || linkStatus(path) !== undefined;
  if (!isGivenUp) return;
  const directory = realPathOfFuture(statePath(host, "runs", record.plan.id));
  run.warn(`${path} was deleted or used again, so this run's files are in ${directory}`);
  run.adopt(run.after([{ is: "moved", directory }]));
}
