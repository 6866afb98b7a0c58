/** What a run in place has destroyed that no snapshot holds. */
import fs from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import { orUndefined } from "../../errors.ts";
import { namesIn } from "../../system/files.ts";
import { type GitPath, isReachable, onDisk, withoutSlash } from "../git/paths.ts";
import { Disk } from "../snapshot/disk.ts";
import { type Change, isKept, MODE } from "../snapshot/entry.ts";
import { isDisposable } from "../snapshot/ignored-files.ts";
import type { Surroundings } from "../snapshot/listing.ts";

/** File times lag behind the clock by up to this. */
const CLOCK_TICK_MS = 20;

/** What lay in the project beside its snapshot. */
export const unkeptSchema = z.object({
  /** They are never copied, since keys live in such files. */
  ignored: z.array(z.string()),
  /** Those of the ignored folders that held anything. */
  filled: z.array(z.string()),
  nested: z.array(z.tuple([z.string(), z.nullable(z.string())])),
});
type Unkept = z.infer<typeof unkeptSchema>;

export function noteUnkept(root: string, { ignored, nested }: Surroundings): Unkept {
  const filled = ignored.filter((path) => path.endsWith("/") && isWatched(path))
    .filter((path) => holdsFiles(onDisk(root, path)));
  return { ignored, filled, nested };
}

/** The ignored files that were deleted or written, the emptied folders, the deleted repositories. */
export function findDamage(root: string, before: Unkept, since: number): GitPath[] {
  const disk = new Disk(root);
  const isHarmed = (status?: fs.Stats): boolean =>
    !status || status.isFile() && status.mtimeMs > since && status.mtimeMs <= Date.now() + 1;
  return [
    ...before.ignored.filter((path) =>
      isWatched(path) && orUndefined(() => isHarmed(disk.status(withoutSlash(path))))
    ),
    ...before.filled.filter((path) => !holdsFiles(onDisk(root, path))),
    ...before.nested.map(([path]) => `${path}/.git`)
      .filter((path) => !fs.existsSync(onDisk(root, path))),
  ];
}

/**
 * When a file of which we hold no copy is gone, a new one that is older than the turn may be that
 * file, moved. It counts as not kept, or `undo` would delete it and bring nothing back.
 */
export function sparingMoved(
  root: string,
  changes: Change[],
  damaged: GitPath[],
  since: number,
): Change[] {
  if (damaged.length === 0 && changes.every(({ from, to }) => isKept(from) || to)) return changes;
  const disk = new Disk(root);
  const kept = new Set(changes.map(({ from }) => from?.id));
  const isOld = ({ path, from, to }: Change): boolean =>
    !from && !kept.has(to?.id) &&
    (orUndefined(() => disk.file(path))?.mtimeMs ?? since) < since - CLOCK_TICK_MS;
  const from = { mode: MODE.notKept, id: "" };
  return changes.map((change) => isOld(change) ? { ...change, from } : change);
}

function isWatched(path: GitPath): boolean {
  return !isDisposable(path) && isReachable(path);
}

/** `rm -r folder/*` leaves the hidden ones, so they do not count. */
function holdsFiles(folder: string): boolean {
  return namesIn(folder).some((name) => {
    const path = join(folder, name);
    return !name.startsWith(".") &&
      (!orUndefined(() => fs.lstatSync(path).isDirectory()) || holdsFiles(path));
  });
}
