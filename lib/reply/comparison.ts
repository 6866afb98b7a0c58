/** Several runs side by side, then each one's report and what it needs. */
import { basename, dirname } from "node:path";
import type { RunResult } from "../capture/result.ts";
import { FILE } from "../capture/run-directory.ts";
import { withForwardSlashes } from "../system/platform.ts";
import { suggestedCommand } from "../system/self.ts";
import { oneLine } from "../text/display.ts";
import { type Manner, nextStep, waitCommand, worded } from "./advice.ts";
import { checkOf } from "./check-lines.ts";
import { changedOf, costOf, elapsedOf, fileOf, isPlainSuccess, linesOf } from "./facts.ts";
import type { Lines } from "./lines.ts";
import { evidenceOf, joined, remarksOn, reportOf } from "./summary.ts";
import { formatTable } from "./table.ts";
import { workRemarks } from "./work-lines.ts";

const VERDICT_COLUMNS = 60;

export function compare(results: readonly RunResult[], manner: Manner = {}): string {
  const table = formatTable([
    ["MODEL", "OUTCOME", "VERDICT", "FILES", "LINES", "CHECK", "TIME", "COST", "RUN"],
    ...results.map((result) =>
      [
        result.model ?? result.backend,
        result.outcome,
        oneLine(result.verdict ?? "", VERDICT_COLUMNS),
        String(changedOf(result)?.length ?? ""),
        linesOf(result),
        checkOf(result),
        elapsedOf(result),
        costOf(result),
        result.id,
      ].map((cell) => cell || "-")
    ),
  ]);
  const folder = sharedFolder(results);
  const isAnyOver = results.some(({ ended_at }) => ended_at);
  return joined([
    table,
    ...results.flatMap((result) => section(result, manner, folder === undefined)),
    `\n${folder && isAnyOver ? `reports: ${folder}/RUN/${FILE.answer}\n` : ""}` +
    `next: ${worded(nextForAll(results, manner), manner)}`,
  ], manner);
}

/** The folder in which each run's directory has the run's id for its name. */
function sharedFolder(results: readonly RunResult[]): string | undefined {
  const folder = dirname(results[0]?.run ?? "");
  const isShared = results.every(({ id, run }) => dirname(run) === folder && basename(run) === id);
  return isShared ? withForwardSlashes(folder) : undefined;
}

function section(result: RunResult, manner: Manner, namesItsFile: boolean): Lines {
  const { verdict, outcome, unwatched } = result;
  const needsAdvice = !isPlainSuccess(result) && (outcome !== "running" || unwatched);
  const lines = [
    verdict !== null && verdict.length > VERDICT_COLUMNS && `VERDICT — ${oneLine(verdict, 500)}`,
    evidenceOf(result),
    ...remarksOn(result, manner),
    ...workRemarks(result, manner),
    namesItsFile && result.ended_at && `report: ${fileOf(result, FILE.answer)}`,
    reportOf(result),
    needsAdvice && `next for it: ${worded(nextStep(result, manner), manner)}`,
  ];
  return lines.some(Boolean)
    ? [`\n${result.model ?? result.backend} · ${result.id}`, ...lines]
    : [];
}

function nextForAll(results: readonly RunResult[], manner: Manner): string {
  const ids = results.map(({ id }) => id);
  if (results.some(({ outcome }) => outcome === "running")) {
    return `they go on, so do not start them again: ${waitCommand(ids, manner)}`;
  }
  if (results.some(({ outcome }) => outcome === "waiting")) {
    return `after the wait: ${waitCommand(ids, manner)}`;
  }
  return results.some(({ worktree }) => worktree?.unapplied)
    ? `compare them (diff RUN), apply one and discard the rest: ${suggestedCommand("apply", "RUN")}`
    : "compare the reports and judge them";
}
