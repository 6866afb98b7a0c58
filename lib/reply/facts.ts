/** Single facts of a result, in the words that every view of a run uses. */
import { join } from "node:path";
import { isSuccess } from "../capture/conclusion.ts";
import type { RunResult } from "../capture/result.ts";
import { needsInput } from "../capture/verdict.ts";
import { withForwardSlashes } from "../system/platform.ts";
import { oneLine } from "../text/display.ts";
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

export function localTime(iso: string): string {
  return formatLocalTime(Date.parse(iso));
}

/** A table marks an estimate with `~`, and an upper bound with `≤`. */
export function costOf({ usage }: Pick<RunResult, "usage">, isInTable = false): string {
  const { cost_usd: cost, cost_estimated: isEstimate } = usage;
  if (cost === null) return "";
  const amount = `$${cost.toFixed(cost > 0 && cost < 0.01 ? 4 : 2)}`;
  if (!isEstimate) return amount;
  if (usage.cost_is_upper_bound) return isInTable ? `≤${amount}` : `at most ${amount} (estimate)`;
  return isInTable ? `~${amount}` : `${amount} (estimate)`;
}

/** `12k tokens`, in and out together. */
export function tokensOf({ usage }: Pick<RunResult, "usage">): string {
  if (usage.input_tokens === null) return "";
  const count = usage.input_tokens + (usage.output_tokens ?? 0);
  if (count >= 1e6) return `${(count / 1e6).toFixed(1)}M tokens`;
  return `${count < 1e3 ? count : `${Math.round(count / 1e3)}k`} tokens`;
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

/** On one line, and without Markdown. */
export function plainText(text: string, limit = 200): string {
  return oneLine(text, limit)
    .replace(/^(?:[-*+>] |\d+[.)] |#+ |\[[ x]\] )+/, "")
    .replace(/!?\[([^\]]*)\]\([^)]*\)/g, "$1")
    .replace(/(?<![\w/*])(\*{1,3}|_{1,2}|~~)(?=[^\s*/.])(.+?)\1(?![\w.]\w)/g, "$2")
    .replace(/`+|<\/?(?:task|b|i|em|strong|code)>/gi, "")
    .replace(/^task: +/i, "").trim();
}

/** A verdict in words that we do not know is for its reader to judge, so it is not counted. */
export function endedBadly({ exit_code: exitCode, conclusion }: RunResult): boolean {
  return exitCode !== 0 || (conclusion !== null && !isSuccess(conclusion));
}
