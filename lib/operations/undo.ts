import type { Host } from "../system/host.ts";
import { someOf } from "../text/display.ts";
import { InPlace } from "../work/in-place.ts";
import { sortedText } from "../work/git/paths.ts";
import { deliver, type Delivery } from "./deliver.ts";

/** Takes a run's work out of the project, and keeps the edits that were made since. */
export function undo(
  host: Host,
  run: string,
  { merge = false }: { merge?: boolean; paths?: string[] } = {},
): Promise<Delivery> {
  return deliver(host, run, {
    action: "undo",
    merge,
    afterwards({ held }) {
      const notKept = held instanceof InPlace ? sortedText(held.notes.notKept) : [];
      return notKept.length > 0 ? [`not kept, so not restored: ${someOf(notKept, 20)}`] : [];
    },
  });
}
