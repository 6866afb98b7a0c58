/** Work as earlier releases stored it. No file outside this folder knows those formats. */
import { join } from "node:path";
import * as z from "zod/mini";
import { readOrEmpty, remove } from "../../system/files.ts";
import { withLock } from "../../system/lock.ts";
import { parseJson } from "../../text/json.ts";
import { type Location, WORK_FILE } from "../saved-work.ts";
import { workFolderOf } from "../site.ts";
import type { Held } from "../work-folder.ts";
import { Worktree } from "../worktree/worktree.ts";
import { convertFormat1 } from "./format-1.ts";
import { convertFormat2 } from "./format-2.ts";

export { detach, unregister } from "./format-1.ts";

const OLD_FILES = ["store", "baseline", "ledger.json", "notes.json", "unapplied.patch"];

/**
 * Converts the work in a folder; `undefined` if it has the present format. While an earlier release
 * may still be driving the run, `isFinal` is false, and its files stay as they are.
 */
export async function convert(location: Location, isFinal: boolean): Promise<Held | undefined> {
  const { folder } = location;
  const oldFormat = (): number | undefined =>
    parseJson(readOrEmpty(join(folder, WORK_FILE)), z.object({ format: z.literal([1, 2]) }))
      ?.format;
  if (oldFormat() === undefined) return undefined;
  return await withLock(join(folder, "lock"), async () => {
    const format = oldFormat();
    if (format === undefined) return undefined;
    const held =
      await (format === 1 ? convertFormat1(location, isFinal) : convertFormat2(location));
    if (!isFinal) return held;
    // They are read as part of this work. One that is damaged says so when it is opened itself.
    for (const run of held.work.state.earlier) {
      await convert({ ...location, folder: workFolderOf(location.home, run) }, true).catch(
        () => {},
      );
    }
    if (held instanceof Worktree) held.update({});
    else held.save();
    // Until this step the old state holds, so after a kill the conversion starts again.
    held.work.save();
    for (const name of OLD_FILES) remove(join(folder, name));
    return held;
  });
}
