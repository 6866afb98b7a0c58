import { Buffer } from "node:buffer";
import { resolve } from "node:path";
import { orUndefined, Refusal } from "../errors.ts";
import { realPathOfFuture } from "../system/files.ts";
import type { Host } from "../system/host.ts";
import { pathWithin } from "../system/platform.ts";
import { quoted } from "../text/display.ts";
import { Comparison, type FileStat } from "../work/snapshot/compare.ts";
import { pendingWork, sidesSince } from "../work/pending.ts";
import { Worktree } from "../work/worktree/worktree.ts";
import { failingAs, findWritingRun, goesOn, shelfOf } from "./work.ts";

export interface Difference {
  files: FileStat[];
  /** As `git apply` takes it. Its text need not be UTF-8. Empty with `stat`. */
  patch: Buffer;
  /** The run has work, and the project has all of it. */
  isApplied: boolean;
}

export interface DiffOptions {
  stat?: boolean;
  /** From the current directory or the repository's root, with git's wildcards. */
  paths?: string[];
}

/** A run's work as it is now; for a worktree, all that `apply` would bring. It saves nothing. */
export async function diff(
  host: Host,
  run: string,
  options: DiffOptions = {},
): Promise<Difference> {
  const { stat = false, paths = [] } = options;
  const record = findWritingRun(host, run);
  const shelf = shelfOf(host, record);
  if (goesOn(record) && !shelf.hasState && record.phase.is === "preparing") {
    return { files: [], patch: Buffer.of(), isApplied: false };
  }
  return await failingAs("the work cannot be shown", async () => {
    const held = await shelf.open();
    const { work } = held;
    const isWorktree = held instanceof Worktree;
    const roots = [work.repository.root, ...isWorktree ? [held.path] : []];
    const pathspecs = paths.flatMap((path) => fromRoot(host, roots, path));
    return await work.store.withScratch(async (scratch) => {
      if (!isWorktree || held.isIntact) await held.look(scratch);
      const sides = isWorktree ? await pendingWork(work, scratch) : sidesSince(work, 0);
      const comparison = new Comparison(scratch, ...sides, pathspecs);
      const [files, patch] = await Promise.all([
        comparison.stat(),
        stat ? Buffer.of() : comparison.patch(),
      ]);
      const isApplied = sides.every(({ size }) => size === 0) && work.changesSince(0).length > 0;
      return { files, patch, isApplied };
    });
  });
}

/** Summaries name paths from the root, and people type them from where they stand: both count. */
function fromRoot({ cwd }: Host, roots: string[], path: string): string[] {
  const typed = resolve(cwd, path);
  const [root = ""] = roots;
  const isExplicit = /^\.\.?([\\/]|$)/.test(path);
  const meanings = [typed, orUndefined(() => realPathOfFuture(typed)) ?? typed];
  const below = (places: string[]): string[] =>
    places.flatMap((place) => roots.flatMap((each) => pathWithin(each, place) ?? []));
  const near = below(meanings);
  const found = [...near, ...isExplicit && near.length > 0 ? [] : below([resolve(root, path)])];
  if (found.length === 0) throw new Refusal(`${quoted(path)} is outside the project ${root}`);
  return found.map((each) => each || ".");
}
