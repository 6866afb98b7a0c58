/** Single facts of a result, in the words that every view of a run uses. */
import { join } from "node:path";
import { isUnfinished, type RunResult } from "../capture/result.ts";
import { needsInput } from "../capture/verdict.ts";
import { withForwardSlashes } from "../system/platform.ts";
import { formatDuration, formatLocalTime } from "../text/duration.ts";

export function modelOf({ backend, model, effort }: RunResult): string {
  return [backend, model, effort].filter(Boolean).join(" ");
}

export function elapsedOf({ started_at, ended_at }: RunResult): string {
  return formatDuration((ended_at ? Date.parse(ended_at) : Date.now()) - Date.parse(started_at));
}

export function activityOf({ last_action, last_action_at, started_at }: RunResult): string {
  const idle = formatDuration(Date.now() - Date.parse(last_action_at ?? started_at));
  return `${last_action ?? "none yet"} (idle ${idle})`;
}

/** What each unfinished run is doing. */
export function liveLine(results: readonly RunResult[]): string {
  return results.filter(isUnfinished).map((result) => {
    const doing = result.resume_at === null
      ? result.last_action ?? "starting"
      : `resumes in ${formatDuration(Date.parse(result.resume_at) - Date.now())}`;
    return `${result.backend} ${elapsedOf(result)}: ${doing}`;
  }).join(" | ");
}

export function localTime(iso: string): string {
  return formatLocalTime(Date.parse(iso));
}

export function costOf({ usage: { cost_usd: cost, cost_estimated: guessed } }: RunResult): string {
  if (cost === null) return "";
  return `$${cost.toFixed(cost < 0.01 ? 4 : 2)}${guessed ? " (estimate)" : ""}`;
}

export function fileOf({ run }: RunResult, name: string): string {
  return withForwardSlashes(join(run, name));
}

/** For a worktree, all that `apply` would bring, which a resume adds to. */
export function changedOf({ work, changed_files: changed }: RunResult): string[] | null {
  return work?.files ?? changed;
}

/** `+12 -3`, or nothing if no file differs. */
export function linesOf({ work }: RunResult): string {
  return work && work.files.length > 0 ? `+${work.lines_added} -${work.lines_removed}` : "";
}

export function isPlainSuccess({ exit_code, verdict }: RunResult): boolean {
  return exit_code === 0 && !needsInput(verdict);
}
