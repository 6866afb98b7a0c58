/** A run in a few lines: how it ended, the evidence, the report, and what to do next. */
import type { RunResult } from "../capture/result.ts";
import { FILE } from "../capture/run-directory.ts";
import { suggestedCommand } from "../system/self.ts";
import { oneLine, printable } from "../text/display.ts";
import { type Manner, nextStep, withProgramOnce, worded } from "./advice.ts";
import { checkLines } from "./check-lines.ts";
import { activityOf, costOf, elapsedOf, fileOf, localTime, modelOf } from "./facts.ts";
import { type Lines, listed, renderLines, SHELL } from "./lines.ts";
import { processLine } from "./process-line.ts";
import { changedLine, workRemarks } from "./work-lines.ts";

export function joined(lines: Lines, { spelling = SHELL }: Manner): string {
  return withProgramOnce(renderLines(lines, spelling));
}

/** `rest` is a last line, about other runs. */
export function summarise(result: RunResult, manner: Manner = {}, rest?: string): string {
  const { id, outcome, verdict, usage, worktree } = result;
  const tokens = usage.input_tokens !== null &&
    `${usage.input_tokens} tokens in, ${usage.output_tokens} out`;
  return joined([
    `${outcome} · ${modelOf(result)} · ${elapsedOf(result)} · ${id}`,
    verdict !== null && `VERDICT — ${oneLine(verdict, 500)}`,
    ...checkLines(result),
    evidenceOf(result),
    ...remarksOn(result, manner),
    changedLine(result),
    ...workRemarks(result, manner),
    tokens && `usage: ${[tokens, costOf(result)].filter(Boolean).join(", ")}`,
    result.ended_at ? `report: ${fileOf(result, FILE.answer)}` : `run: ${fileOf(result, "")}`,
    reportOf(result),
    worktree?.unapplied && `apply: ${worded(suggestedCommand("apply", id), manner)}`,
    `next: ${worded(nextStep(result, manner), manner)}`,
    rest && worded(rest, manner),
  ], manner);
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
