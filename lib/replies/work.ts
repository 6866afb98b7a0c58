/** What `diff`, `apply`, `undo` and `discard` say. */
import type { Delivery, FileChanges } from "../operations/deliver.ts";
import type { Difference } from "../operations/diff.ts";
import type { Discarded } from "../operations/discard.ts";
import { type Manner, worded } from "../reply/advice.ts";
import { formatTable } from "../reply/table.ts";
import { suggestedCommand } from "../system/self.ts";
import { oneLine, printable, someOf } from "../text/display.ts";
import { type FileStat, totalLines } from "../work/snapshot/compare.ts";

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

export function describeApply(delivery: Delivery): string {
  return describeDelivery(delivery, `applied run ${delivery.id}`, "nothing new to apply");
}

export function describeUndo(delivery: Delivery, manner: Manner = {}): string {
  const back = worded(suggestedCommand("apply", delivery.id), manner);
  const done = `undid run ${delivery.id}; to bring it back: ${back}`;
  return describeDelivery(delivery, done, "nothing to undo");
}

export function hasConflicts({ conflicts, unmerged }: Delivery): boolean {
  return conflicts.length + unmerged.length > 0;
}

export function describeDiscard({ id, hadWork }: Discarded): string {
  return hadWork ? `discarded run ${id}` : `run ${id} has nothing to discard`;
}

/** `done` stands above the changed files, and `idle` if there are none. */
function describeDelivery(delivery: Delivery, done: string, idle: string): string {
  const { finished, conflicts, unmerged, warnings } = delivery;
  const earlier = finished
    ? [
      `finished the interrupted ${finished.action} of run ${finished.id}`,
      ...changeLines(finished),
      ...listed("edited since, so left as they are", finished.skipped),
    ]
    : [];
  const own = [
    ...changeLines(delivery),
    ...listed("conflicts to resolve", conflicts),
    ...listed("conflicts that cannot be marked, left as you had them", unmerged),
  ];
  const headline = own.length > 0 ? [done] : finished?.id === delivery.id ? [] : [idle];
  const notes = warnings.map((warning) => `warning: ${warning}`);
  return printable([...earlier, ...headline, ...own, ...notes].join("\n"));
}

function changeLines({ added, changed, deleted }: FileChanges): string[] {
  return [...listed("added", added), ...listed("changed", changed), ...listed("deleted", deleted)];
}

function listed(label: string, paths: string[]): string[] {
  return paths.length > 0 ? [`${label}: ${someOf(paths, MOST_FILES)}`] : [];
}
