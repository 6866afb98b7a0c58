/** The intervals between a project's snapshots that belong to a run. The gaps are the user's. */
import * as z from "zod/mini";
import type { GitPath } from "../git/paths.ts";
import { lostCommitSchema, switchSchema } from "../git/refs.ts";
import { FileMerger, placed, unplaced } from "../merge/merge-file.ts";
import { removalSchema } from "../merge/user-changes.ts";
import { type Change, changeSchema, isSame, isWhole } from "../snapshot/entry.ts";
import type { Store } from "../snapshot/store.ts";

const paths = z.array(z.string());

export const intervalSchema = z.object({
  /** `unknown`: what changed after a crashed run's last sign of life, or elsewhere in a home folder. */
  owner: z.enum(["child", "check", "unknown"]),
  since: z.number(),
  until: z.number(),
  changes: z.array(changeSchema),
  /** Other runs that wrote in the project meanwhile, and the files that changed while they did. */
  rivals: paths,
  shared: paths,
  /** Ignored files and repositories that were destroyed. */
  damaged: paths,
  lostCommits: z.array(lostCommitSchema),
  switched: switchSchema,
  removals: z.array(removalSchema),
});
export type Interval = z.infer<typeof intervalSchema>;

export const NOTHING_ELSE: Omit<Interval, "owner" | "since" | "until" | "changes"> = {
  rivals: [],
  shared: [],
  damaged: [],
  lostCommits: [],
  switched: null,
  removals: [],
};

/** The sum of changes that followed each other, without what anyone else did in between. */
export async function combine(store: Store, changes: Change[]): Promise<Change[]> {
  const merger = new FileMerger(store, "work");
  const sum = new Map<GitPath, Change>();
  for (const change of changes) {
    const { path, from, to } = change;
    const earlier = sum.get(path);
    const merged = earlier && isWhole(earlier) && isWhole(change) &&
      await merger.merge(placed(path, from), placed(path, earlier.to), placed(path, to));
    const last = merged && !merged.conflict ? unplaced(merged.result) : to;
    sum.set(path, { ...earlier ?? change, to: last });
  }
  return [...sum.values()].filter(({ from, to }) => !isSame(from, to));
}
