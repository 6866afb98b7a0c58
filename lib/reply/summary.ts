/** A run in a few lines: how it ended, the evidence, the report, and what to do next. */
import { isUnfinished, type RunResult } from "../capture/result.ts";
import { FILE } from "../capture/run-directory.ts";
import { joinTexts, option, say, suggest } from "../message.ts";
import type { Task } from "../operations/tasks.ts";
import { oneLine, printable } from "../text/display.ts";
import { formatDuration } from "../text/duration.ts";
import { nextStep } from "./advice.ts";
import { checkLines } from "./check-lines.ts";
import { activityOf, costOf, endedBadly, fileOf, localTime, modelOf } from "./facts.ts";
import { type Line, type Lines, listed, quote } from "./lines.ts";
import { processLine } from "./process-line.ts";
import { reviewLines } from "./review-lines.ts";
import { changedLine, workRemarks } from "./work-lines.ts";

/** `extra` stands above the advice, which is always last. */
export function summarise(task: Task, extra?: Line): Lines {
  const { latest: result, after, heldBy } = task;
  const { id, outcome, verdict, usage } = result;
  const tokens = usage.input_tokens !== null &&
    `${usage.input_tokens} tokens in, ${usage.output_tokens} out`;
  return [
    `${outcome} · ${modelOf(result)} · ${formatDuration(task.elapsedMs.at(-1) ?? 0)} · ${id}`,
    verdict !== null && `VERDICT — ${oneLine(verdict, 500)}`,
    outcome === "queued" && listed("after", after),
    ...checkLines(result),
    ...reviewLines(result),
    ...evidenceOf(result),
    ...remarksOn(result),
    changedLine(result),
    ...workRemarks(result),
    tokens && `usage: ${[tokens, costOf(result)].filter(Boolean).join(", ")}`,
    tokens && capsOf(result),
    whereToRead(result),
    ...reportOf(result),
    extra,
    ...pendingWork(task),
    say`next: ${nextStep(result, heldBy)}`,
  ];
}

/** The caps that were enforced, which of two may be only one, and how much of each is spent. */
function capsOf({ caps_kept: caps, budget, usage }: RunResult): Line {
  const counted = (usage.input_tokens ?? 0) - (usage.cached_input_tokens ?? 0) +
    (usage.output_tokens ?? 0);
  const spent = {
    usd: say`${costOf({ usage }, true) || "nothing known"} of $${budget.usd} (--max-usd)`,
    tokens: say`${counted} of ${budget.tokens} uncached tokens (--max-tokens)`,
  };
  return caps.length > 0 && say`budget: ${joinTexts(caps.map((cap) => spent[cap]), ", ")}`;
}

export function whereToRead(result: RunResult): Line {
  if (!result.ended_at) return `run: ${fileOf(result, "")}`;
  return result.data === null
    ? `report: ${fileOf(result, FILE.answer)}`
    : `data: the value fits the schema, and is "data" in ${fileOf(result, FILE.result)}`;
}

function pendingWork({ latest: result, applyFirst, appliedRival, wasDelivered }: Task): Lines {
  const { id, worktree, changed_meanwhile: meanwhile } = result;
  if (!worktree?.unapplied) return [];
  if (appliedRival) {
    return [
      say`not applied, and its rival ${appliedRival} is; to see the work: ${suggest("diff", id)}`,
    ];
  }
  const state = meanwhile?.length || wasDelivered
    ? "the work is not applied"
    : "the project is unchanged";
  const caution = endedBadly(result) && "it did not end well, so only if you accept that: ";
  return [
    say`${state}; to see the work: ${suggest("diff", id)}`,
    !isUnfinished(result) && say`apply: ${caution}${suggest("apply", [...applyFirst, id])}`,
  ];
}

export function evidenceOf({ evidence, outcome }: RunResult): Lines {
  // The first line of a timeout's evidence is ours, and ends with the option that set the limit.
  const ours = outcome === "timeout" && /^(.*)\(--([a-z-]+)\)\n?([^]*)/.exec(evidence ?? "");
  if (!ours) return [quote(evidence)];
  const [, cause, name = "", rest] = ours;
  return [say`  | ${cause}(${option(name)})`, quote(rest)];
}

export function reportOf({ report, evidence }: RunResult): Lines {
  if (!report || evidence?.includes(printable(report.text))) return [];
  return [
    quote(report.text, "  "),
    !report.is_whole && `(cut here; the rest is in ${FILE.answer})`,
  ];
}

/** What stands in the way of taking a run at its word. */
export function remarksOn(result: RunResult): Lines {
  return [
    result.outcome === "running" && `last action: ${activityOf(result)}`,
    result.reset_at && `limit resets: ${localTime(result.reset_at)}`,
    listed("denied", result.denials, 3),
    ...result.warnings.map((warning) => `warning: ${oneLine(warning, 600)}`),
    listed(
      `not delivered${
        result.session_id ?? result.resume_command ? ", but resume passes it on" : ""
      }`,
      result.undelivered,
      3,
    ),
    processLine(result),
  ];
}
