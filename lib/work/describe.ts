/** Saved work as the run's record shows it. */
import { join } from "node:path";
import { FILE, RunDirectory } from "../capture/run-directory.ts";
import type { InPlace } from "./in-place.ts";
import { NO_WORK, type Work } from "./outline.ts";
import { Comparison, totalLines } from "./snapshot/compare.ts";
import { type GitPath, sortedText } from "./git/paths.ts";
import { pendingWork, type Sides, sidesSince } from "./pending.ts";
import type { Store } from "./snapshot/store.ts";
import type { Worktree } from "./worktree/worktree.ts";

export async function describeInPlace({ work, notes }: InPlace, changed: GitPath[]): Promise<Work> {
  return {
    ...NO_WORK,
    ...await measure(work.store, sidesSince(work, 0)),
    changed: sortedText(changed),
    thrownAway: sortedText(notes.thrownAway),
    notKept: sortedText(notes.notKept),
    fingerprint: work.fingerprint,
  };
}

/** Given a run's directory, it also writes the patch there. */
export function describeWorktree(
  { work, state }: Worktree,
  runId: string,
  runDirectory: string | undefined,
): Promise<Work> {
  const changed = sortedText(work.changesSince(state.starts[runId] ?? 0).map(({ path }) => path));
  if (runDirectory === undefined) return Promise.resolve({ ...NO_WORK, changed });
  return work.store.withScratch(async (scratch) => {
    // A project that cannot be read now is taken to lack everything.
    const sides = await pendingWork(work, scratch, true).catch(() => sidesSince(work, 0));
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
      fingerprint: work.fingerprint,
    };
  });
}

async function measure(
  store: Store,
  [before, after]: Sides,
): Promise<Pick<Work, "files" | "linesAdded" | "linesRemoved">> {
  const files = sortedText([...before.keys(), ...after.keys()]);
  const stats = files.length > 0 ? await new Comparison(store, before, after).stat() : [];
  return { files, ...totalLines(stats) };
}
