/** What `apply` and `undo` have in common on the command line. */
import { EXIT } from "../errors.ts";
import type { Delivery, FileChanges } from "../operations/deliver.ts";
import { flag } from "../request/option.ts";
import { printable, someOf } from "../text/display.ts";
import { print } from "./print.ts";

const MOST_FILES = 50;

export const MERGE_OPTION = flag("write conflict markers in place of refusing; exits with 1 then");

function listed(label: string, paths: string[]): string[] {
  return paths.length > 0 ? [`${label}: ${someOf(paths, MOST_FILES)}`] : [];
}

function changeLines({ added, changed, deleted }: FileChanges): string[] {
  return [...listed("added", added), ...listed("changed", changed), ...listed("deleted", deleted)];
}

/** Prints `done` above the changed files, or `idle` if there are none. Returns the exit code. */
export function printDelivery(delivery: Delivery, done: string, idle: string): number {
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
  print(printable([...earlier, ...headline, ...own, ...notes].join("\n")));
  return conflicts.length + unmerged.length > 0 ? EXIT.failed : EXIT.ok;
}
