/** Saved work as the run's record shows it. */
import { join } from "node:path";
import { FILE, RunDirectory } from "../capture/run-directory.ts";
import { sortedText } from "./git/paths.ts";
import type { InPlace } from "./in-place/in-place.ts";
import { pendingWork, type Sides, sidesSince } from "./merge/pending.ts";
import { Comparison, totalLines } from "./snapshot/compare.ts";
import { isWhole, pathsOf, sideOf } from "./snapshot/entry.ts";
import type { Store } from "./snapshot/store.ts";
import { NO_WORK, type Work } from "./summary.ts";
import type { Worktree } from "./worktree/worktree.ts";

export async function describeInPlace(inPlace: InPlace): Promise<Work> {
  const { work, state: { intervals } } = inPlace;
  const changes = await inPlace.changesBy("child");
  const whole = changes.filter(isWhole);
  return {
    ...NO_WORK,
    ...await measure(work.store, [sideOf(whole, "from"), sideOf(whole, "to")]),
    changed: sortedText(pathsOf(changes)),
    changedByCheck: sortedText(pathsOf(await inPlace.changesBy("check"))),
    thrownAway: sortedText(pathsOf(await inPlace.thrownAway())),
    notKept: sortedText(inPlace.notKept),
    uncertain: sortedText(inPlace.uncertain),
    concurrentRuns: [...new Set(intervals.flatMap(({ rivals }) => rivals))],
    lostCommits: inPlace.lostCommits,
    switched: inPlace.switched,
    fingerprint: work.snapshot ?? "",
  };
}

/** Given a run's directory, it also writes the patch there. */
export function describeWorktree(
  { work, state }: Worktree,
  runId: string,
  runDirectory: string | undefined,
): Promise<Work> {
  const changed = sortedText(pathsOf(work.changesSince(state.starts[runId] ?? 0)));
  if (runDirectory === undefined) return Promise.resolve({ ...NO_WORK, changed });
  return work.store.withScratch(async (scratch) => {
    // A project that cannot be read now is taken to lack everything.
    const sides = await pendingWork(work, scratch).catch(() => sidesSince(work, 0));
    const patch = join(scratch.folder, FILE.patch);
    const [size] = await Promise.all([
      measure(scratch, sides),
      new Comparison(scratch, ...sides).writePatch(patch),
    ]);
    new RunDirectory(runDirectory).copyIn(FILE.patch, patch);
    return {
      ...NO_WORK,
      ...size,
      changed,
      unapplied: size.files.length > 0,
      ignored: sortedText(state.ignoredNames),
      commits: state.commits,
      reverted: sortedText(state.reverted),
      fingerprint: work.snapshot ?? "",
    };
  });
}

async function measure(
  store: Store,
  [before, after]: Sides,
): Promise<Pick<Work, "files" | "deleted" | "linesAdded" | "linesRemoved">> {
  const files = sortedText([...before.keys(), ...after.keys()]);
  const stats = files.length > 0 ? await new Comparison(store, before, after).stat() : [];
  const moved = new Set(stats.map(({ renamedFrom }) => renamedFrom));
  const deleted = sortedText([...before.keys()].filter((path) => !after.get(path)))
    .filter((path) => !moved.has(path));
  return { files, deleted, ...totalLines(stats) };
}
