/** What `diff`, `apply`, `undo` and `discard` say. */
import { say, suggest, type Text } from "../message.ts";
import type { Delivery } from "../operations/deliver.ts";
import type { Discarded } from "../operations/discard.ts";
import { oneLine, printable, someOf } from "../text/display.ts";
import { type Difference, type FileChanges, type FileStat, totalLines } from "../work/index.ts";
import { type Lines, listed } from "./lines.ts";
import { formatTable } from "./table.ts";

const MOST_FILES = 50;

export function describeNoDifference({ isApplied }: Difference, paths: string[] = []): string {
  if (isApplied) return "the project has all of it";
  return paths.length > 0 ? printable(`no changes in ${someOf(paths, 3)}`) : "no changes";
}

export function formatStat(files: FileStat[]): string {
  const lines = (
    { linesAdded, linesRemoved }: Pick<FileStat, "linesAdded" | "linesRemoved">,
  ): string => linesAdded === null ? "binary" : `+${linesAdded} -${linesRemoved}`;
  const rows = files.map((file) => [
    lines(file),
    oneLine(file.renamedFrom === null ? file.path : `${file.renamedFrom} => ${file.path}`, 2000),
  ]);
  const total = [lines(totalLines(files)), `in ${files.length} file${files.length > 1 ? "s" : ""}`];
  return formatTable([...rows, total]);
}

export function describeApply(delivery: Delivery): Lines {
  const { ids, removed, returned, edited } = delivery;
  const lost = listed("it replaced your uncommitted changes to", removed, MOST_FILES);
  const done = [
    `applied ${runsNamed(ids)}`,
    delivery.wasChecked && "check: passed on the merged files",
    lost && say`${lost}; to get them back: ${suggest("undo", ids.slice(-1))}`,
    listed("it brought back what had been reverted in", returned, MOST_FILES),
  ];
  const idle = [
    "nothing new to apply",
    listed("applied earlier, and edited since", edited, MOST_FILES),
  ];
  return describeDelivery(delivery, done, idle);
}

export function describeUndo(delivery: Delivery): Lines {
  const { ids } = delivery;
  const done = say`undid ${runsNamed(ids)}; to bring it back: ${suggest("apply", ids)}`;
  return describeDelivery(delivery, [done], ["nothing to undo"]);
}

export function hasConflicts({ conflicts, unmerged }: Delivery): boolean {
  return conflicts.length + unmerged.length > 0;
}

export function describeDiscard({ id, hadWork }: Discarded): string {
  return hadWork ? `discarded run ${id}` : `run ${id} has nothing to discard`;
}

/** `done` stands above the changed files, and `idle` if there are none. */
function describeDelivery(delivery: Delivery, done: Lines, idle: Lines): Lines {
  const { ids, finished, conflicts, unmerged, moves, warnings } = delivery;
  const earlier = finished
    ? [
      `finished the interrupted ${finished.action} of ${runsNamed(finished.ids)}`,
      ...changeLines(finished),
      listed("edited since, so left as they are", finished.skipped, MOST_FILES),
    ]
    : [];
  const own = [
    ...changeLines(delivery),
    listed("followed to where you moved them", moves, MOST_FILES),
    listed("conflicts to resolve", conflicts, MOST_FILES),
    listed("conflicts that cannot be marked, left as you had them", unmerged, MOST_FILES),
  ];
  const headline = own.some(Boolean) ? done : String(finished?.ids) === String(ids) ? [] : idle;
  const notes = [
    listed("warning: no longer ignored, so git add would take", delivery.exposed, 10),
    listed(
      "warning: still staged, so git commit would take the work",
      delivery.staged,
      10,
    ),
    ...warnings.map((warning): Text => say`warning: ${warning}`),
  ];
  return [...earlier, ...headline, ...own, ...notes];
}

function changeLines({ added, changed, deleted }: FileChanges): Lines {
  return Object.entries({ added, changed, deleted })
    .map(([label, paths]) => listed(label, paths, MOST_FILES));
}

function runsNamed(ids: string[]): string {
  return `${ids.length > 1 ? "runs" : "run"} ${ids.join(", ")}`;
}
