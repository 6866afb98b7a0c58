/** What unfinished runs are doing at this moment. */
import { isUnfinished, type RunResult } from "../capture/result.ts";
import { oneLine } from "../text/display.ts";
import { formatDuration } from "../text/duration.ts";
import { fitted } from "../text/width.ts";
import { costOf, elapsedOf, plainText, tokensOf } from "./facts.ts";
import { formatTable } from "./table.ts";

/** One line for each run, as far as the screen has room. */
export function liveLines(
  results: readonly RunResult[],
  { columns, rows }: { columns: number; rows: number },
): string[] {
  if (results.length === 0) return [];
  const isQueued = ({ outcome }: RunResult): number => Number(outcome === "queued");
  const shown = results.toSorted((a, b) => isQueued(a) - isQueued(b))
    .slice(0, results.length > rows ? Math.max(rows - 1, 0) : rows);
  const table = formatTable(shown.map((result) => [
    fitted(plainText(result.title), Math.floor(columns / 3)),
    `${result.backend} ${result.phase ?? result.outcome} ${elapsedOf(result)}`,
    costOf(result, true) || tokensOf(result),
    oneLine(actionOf(result)),
  ]));
  const more = results.length > shown.length ? [`(+${results.length - shown.length} more)`] : [];
  return [...table.split("\n"), ...more].filter(Boolean).map((line) => fitted(line, columns));
}

/** For a client that shows one line of progress. */
export function progressLine(results: readonly RunResult[]): string {
  return results.filter(isUnfinished)
    .map((result) => `${result.backend} ${elapsedOf(result)}: ${actionOf(result)}`).join(" | ");
}

function actionOf({ outcome, resume_at: resumeAt, last_action: action }: RunResult): string {
  if (resumeAt !== null) return `resumes in ${formatDuration(Date.parse(resumeAt) - Date.now())}`;
  return action ?? (outcome === "queued" ? "waits for its turn" : "starting");
}
