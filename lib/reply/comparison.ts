/** Several models' runs of one task side by side, then each one's report and what it needs. */
import { basename, dirname } from "node:path";
import { isUnfinished, type RunResult } from "../capture/result.ts";
import { FILE } from "../capture/run-directory.ts";
import { say, suggest, type Text } from "../message.ts";
import type { Task } from "../operations/tasks.ts";
import { withForwardSlashes } from "../system/platform.ts";
import { oneLine } from "../text/display.ts";
import { formatDuration } from "../text/duration.ts";
import { nextStep, waitFor } from "./advice.ts";
import { checkLines, checkOf } from "./check-lines.ts";
import { changedOf, costOf, endedBadly, isPlainSuccess, linesOf } from "./facts.ts";
import type { Lines } from "./lines.ts";
import { isApproved, reviewLines, reviewOf } from "./review-lines.ts";
import { evidenceOf, remarksOn, reportOf, whereToRead } from "./summary.ts";
import { formatTable } from "./table.ts";
import { workRemarks } from "./work-lines.ts";

const VERDICT_COLUMNS = 60;

export function compare(tasks: readonly Task[], any = false): Lines {
  const results = tasks.map(({ latest }) => latest);
  const ifReviewed = (cell: string): string[] => results.some(reviewOf) ? [cell] : [];
  const table = formatTable([
    [
      "MODEL",
      "OUTCOME",
      "VERDICT",
      "FILES",
      "LINES",
      "CHECK",
      ...ifReviewed("REVIEW"),
      "TIME",
      "COST",
      "RUN",
    ],
    ...tasks.map(({ latest: result, elapsedMs }) =>
      [
        result.model ?? result.backend,
        result.outcome,
        oneLine(result.verdict ?? "", VERDICT_COLUMNS),
        String(changedOf(result)?.length ?? ""),
        linesOf(result),
        checkOf(result),
        ...ifReviewed(reviewOf(result)),
        formatDuration(elapsedMs.at(-1) ?? 0),
        costOf(result, true),
        result.id,
      ].map((cell) => cell || "-")
    ),
  ]);
  const folder = sharedFolder(results);
  const isAnyOver = results.some(({ ended_at }) => ended_at);
  const reports = folder && isAnyOver ? `reports: ${folder}/RUN/${FILE.answer}\n` : "";
  return [
    table,
    ...tasks.flatMap((task) => section(task, folder === undefined)),
    say`${"\n"}${reports}next: ${nextForAll(tasks, any)}`,
  ];
}

/** The folder in which each run's directory has the run's id for its name. */
export function sharedFolder(results: readonly RunResult[]): string | undefined {
  const folder = dirname(results[0]?.run ?? "");
  const isShared = results.every(({ id, run }) => dirname(run) === folder && basename(run) === id);
  return isShared ? withForwardSlashes(folder) : undefined;
}

function section({ latest: result, heldBy }: Task, namesItsFile: boolean): Lines {
  const showsVerdict = (result.verdict?.length ?? 0) > VERDICT_COLUMNS;
  const lines = detailsOf(result, { showsVerdict, namesItsFile, advice: nextStep(result, heldBy) });
  return lines.some(Boolean)
    ? [`\n${result.model ?? result.backend} · ${result.id}`, ...lines]
    : [];
}

interface Details {
  showsVerdict: boolean;
  namesItsFile: boolean;
  advice: Text | false;
}

/** What a run's row in a table leaves out. */
export function detailsOf(
  result: RunResult,
  { showsVerdict, namesItsFile, advice }: Details,
): Lines {
  const { verdict, outcome, unwatched } = result;
  const needsAdvice = !isPlainSuccess(result) &&
    (!["running", "queued"].includes(outcome) || unwatched);
  return [
    showsVerdict && `VERDICT — ${oneLine(verdict ?? "", 500)}`,
    ...checkRemarks(result),
    ...(isApproved(result) || isUnfinished(result) ? [] : reviewLines(result)),
    ...evidenceOf(result),
    ...remarksOn(result),
    ...workRemarks(result),
    (namesItsFile || result.data !== null) && result.ended_at && whereToRead(result),
    ...reportOf(result),
    needsAdvice && advice && say`next for it: ${advice}`,
  ];
}

/** The check's own lines, where they say more than its cell in a table. */
function checkRemarks(result: RunResult): Lines {
  const { setup, check, verify } = result;
  const saysMore = setup?.exit_code || verify?.original_tests || check?.state === "not-run" ||
    check?.outside_work.length || check?.unreachable.length;
  return saysMore ? checkLines(result) : [];
}

function nextForAll(tasks: readonly Task[], any: boolean): Text {
  const results = tasks.map(({ latest }) => latest);
  const wait = waitFor(results.map(({ id }) => id), any);
  const unfinished = results.filter(isUnfinished);
  if (unfinished.some(({ outcome }) => outcome !== "waiting")) {
    return say`they have not ended, so do not start them again: ${wait}`;
  }
  if (unfinished.length > 0) return say`after the wait: ${wait}`;
  const applied = results.find(({ worktree }) => worktree?.state === "applied")?.id ??
    tasks.find(({ appliedRival }) => appliedRival)?.appliedRival;
  if (applied) {
    const rest = results.filter(({ worktree }) => worktree?.unapplied).map(({ id }) => id);
    return say`${applied} is applied${
      rest.length > 0 && say`; if you keep it, delete the rest: ${suggest("discard", rest)}`
    }`;
  }
  // A review that asks for changes has done its job.
  const usable = results.filter((each) =>
    each.read_only ? each.exit_code === 0 : !endedBadly(each)
  );
  if (usable.length === 0) return "none of them ended well: see what each one needs, above";
  const first = usable.find(({ worktree }) => worktree?.unapplied);
  return first
    ? say`the project is unchanged; compare them, apply one and discard the rest. To begin:
      ${suggest("diff", first.id)}`
    : "compare the reports and judge them";
}
