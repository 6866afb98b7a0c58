/** What `spawn`, `resume`, `wait`, `status`, `logs` and `cancel` say. */
import type { RunResult } from "../capture/result.ts";
import type { DryRun } from "../operations/spawn.ts";
import type { Listing } from "../operations/status.ts";
import { firstEnded } from "../operations/wait.ts";
import { type Manner, waitCommand, worded } from "../reply/advice.ts";
import { compare } from "../reply/comparison.ts";
import type { LogLine } from "../reply/log-lines.ts";
import { listOf } from "../reply/run-list.ts";
import { summarise } from "../reply/summary.ts";
import type { Unread } from "../store/records.ts";
import { shellLine } from "../system/self.ts";
import { oneLine, printable, someOf } from "../text/display.ts";
import { formatDuration } from "../text/duration.ts";

const LABEL_WIDTH = 7;

/** With `any`, the first run that has ended stands alone. */
export function describeRuns(results: RunResult[], manner: Manner): string {
  const first = manner.any ? firstEnded(results) : undefined;
  if (first) return summarise(first, manner, adviceOnTheRest(first, results, manner));
  const only = results.length === 1 ? results[0] : undefined;
  return only ? summarise(only, manner) : compare(results, manner);
}

export function adviceOnTheRest(
  first: RunResult,
  all: RunResult[],
  manner: Manner,
): string | undefined {
  const others = all.map(({ id }) => id).filter((id) => id !== first.id);
  return others.length > 0 ? `the rest: ${waitCommand(others, manner)}` : undefined;
}

export function describeNoWait(all = false): string {
  return `no unfinished runs${all ? "" : " in this project"}`;
}

export function describeCancel(
  { result, hadEnded }: { result: RunResult; hadEnded: boolean },
  manner: Manner = {},
): string {
  if (hadEnded) return `run ${result.id} had already ended: ${result.outcome}`;
  return summarise(result, manner);
}

export function describeListing(
  { results, hasMore }: Listing,
  all = false,
  manner: Manner = {},
): string {
  if (results.length > 0) return listOf(results, all);
  if (!hasMore || all) return "no runs yet";
  return worded("no runs in this project; --all lists the others", manner);
}

export function skippedRecords({ damaged, later }: Unread): string[] {
  return Object.entries({ "damaged records": damaged, "records of a later release": later })
    .filter(([, ids]) => ids.length > 0)
    .map(([kind, ids]) => `skipped ${kind}: ${someOf(ids, 3)}`);
}

export function formatLogLine([label, text]: LogLine, isWhole = false): string {
  const shown = isWhole
    ? printable(text).trim().replaceAll("\n", `\n${" ".repeat(LABEL_WIDTH)}`)
    : oneLine(text, 160);
  return label.padEnd(LABEL_WIDTH) + shown;
}

/** What the settings added comes as comments, so that the whole can still be pasted. */
export function describeDryRuns(planned: DryRun[]): string {
  const comment = ([key, value]: [string, unknown]): string => {
    const shown = typeof value === "number" && key !== "fix-rounds" ? formatDuration(value) : value;
    return `# from the settings: ${key} = ${JSON.stringify(shown)}`;
  };
  const lines = planned.flatMap(({ command, settings }) => [
    shellLine(command),
    ...Object.entries(settings).map(comment),
  ]);
  return printable(lines.join("\n"));
}
