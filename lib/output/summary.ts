/** A run in a few lines: how it ended, the evidence, the report, and what to do next. */
import type { RunResult } from "../capture/result.ts";
import { FILE } from "../capture/run-directory.ts";
import { withForwardSlashes } from "../system/platform.ts";
import { suggestedCommand } from "../system/self.ts";
import { oneLine, printable, someOf } from "../text/display.ts";
import { type Manner, nextStep, withProgramOnce, worded } from "./advice.ts";
import {
  activityOf,
  changedOf,
  checkOf,
  costOf,
  elapsedOf,
  fileOf,
  isPlainSuccess,
  linesOf,
  localTime,
  modelOf,
  stateOf,
} from "./facts.ts";
import { processLine } from "./process-line.ts";

export type Lines = (string | false | null | undefined)[];

export function joined(lines: Lines): string {
  return withProgramOnce(printable(lines.filter(Boolean).join("\n")));
}

/** `rest` is a last line, about other runs. */
export function summarise(result: RunResult, manner: Manner = {}, rest?: string): string {
  const { id, outcome, verdict, usage, worktree, setup, verify } = result;
  const [changed, lines] = [changedOf(result), linesOf(result)];
  const tokens = usage.input_tokens !== null &&
    `${usage.input_tokens} tokens in, ${usage.output_tokens} out`;
  return joined([
    `${outcome} · ${modelOf(result)} · ${elapsedOf(result)} · ${id}`,
    verdict !== null && `VERDICT — ${oneLine(verdict, 500)}`,
    setup && setup.exit_code !== 0 && `setup: ${stateOf(result, setup)}: ${oneLine(setup.command)}`,
    verify && `check: ${checkOf(result)}: ${oneLine(verify.command, 80)}`,
    evidenceOf(result),
    ...remarksOn(result, manner),
    changed && `changed: ${namesThatFit(changed) || "no files"}${lines && ` (${lines})`}`,
    ...workRemarks(result, manner),
    tokens && `usage: ${[tokens, costOf(result)].filter(Boolean).join(", ")}`,
    result.ended_at ? `report: ${fileOf(result, FILE.answer)}` : `run: ${fileOf(result, "")}`,
    reportOf(result),
    worktree?.unapplied && `apply: ${worded(suggestedCommand("apply", id), manner)}`,
    `next: ${worded(nextStep(result, manner), manner)}`,
    rest && worded(rest, manner),
  ]);
}

/** Up to ten, as far as they fit a line. */
function namesThatFit(paths: string[]): string {
  let room = 80;
  const fitting = paths.slice(0, 10).filter((path) => (room -= path.length + 2) >= 0);
  return someOf(paths, Math.max(fitting.length, 1));
}

export function evidenceOf({ evidence }: RunResult): string | undefined {
  return evidence?.replace(/^/gm, "  | ");
}

/** Indented, so that no line of the child's passes for one of ours. */
export function reportOf({ report, evidence }: RunResult): string {
  const text = printable(report?.text ?? "").replace(/[\u2028\u2029]/g, "\n");
  if (!report || text === "" || evidence?.includes(text)) return "";
  const more = report.is_whole ? "" : `\n(cut here; the rest is in ${FILE.answer})`;
  return text.replace(/^(?=.)/gm, "  ") + more;
}

/** What stands in the way of taking a run at its word. */
export function remarksOn(result: RunResult, manner: Manner): Lines {
  return [
    result.outcome === "running" && `last action: ${activityOf(result)}`,
    result.reset_at && `limit resets: ${localTime(result.reset_at)}`,
    listed("denied", result.denials, 3),
    ...result.warnings.map((warning) => `warning: ${oneLine(worded(warning, manner), 600)}`),
    listed(
      `not delivered${result.session_id ? ", but resume passes it on" : ""}`,
      result.undelivered,
      3,
    ),
    processLine(result),
  ];
}

export function workRemarks(result: RunResult, manner: Manner): Lines {
  const { work, worktree, id } = result;
  const thrownAway = listed("the child threw away uncommitted changes to", work?.thrown_away);
  const leftThere = [
    listed("ignored, so apply leaves them in the worktree", work?.ignored),
    listed("commits that apply leaves in the worktree", work?.commits),
  ];
  return [
    thrownAway &&
    `${thrownAway}; to get them back: ${worded(suggestedCommand("undo", id), manner)}`,
    ...leftThere,
    listed("not kept, so undo cannot restore them", work?.not_kept),
    listed("changed in the project meanwhile", result.changed_meanwhile),
    worktree && !result.read_only && (!isPlainSuccess(result) || leftThere.some(Boolean)) &&
    `worktree: ${withForwardSlashes(worktree.path)}`,
    listed("ignored, so not in the worktree", worktree?.left_out, 3),
  ];
}

function listed(label: string, items: string[] | null | undefined, most = 5): string | false {
  return Boolean(items?.length) && `${label}: ${someOf(items ?? [], most)}`;
}
