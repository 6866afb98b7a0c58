/** A run's work for those who judge it: a check, a reviewer, or the caller of `diff`. */
import { Buffer } from "node:buffer";
import { toGitPath, toText } from "./git/paths.ts";
import { InPlace } from "./in-place/in-place.ts";
import { combine } from "./in-place/intervals.ts";
import { pendingWork, type Sides } from "./merge/pending.ts";
import { contentsOf } from "./merge/user-changes.ts";
import type { Site } from "./site.ts";
import { Comparison, type FileStat, treeChanges } from "./snapshot/compare.ts";
import { type Change, isWhole, sideOf } from "./snapshot/entry.ts";
import { withProjectLock } from "./snapshot/project-store.ts";
import { type Held, WorkFolder } from "./work-folder.ts";
import { contentsOfRun, type Copy, withScratchCopy } from "./worktree/scratch.ts";

export interface ChangedFile {
  /** From the repository's root. */
  path: string;
  kind: "added" | "changed" | "deleted";
}

export interface Difference {
  files: FileStat[];
  /** As `git apply` takes it. Its text need not be UTF-8. Empty with `stat`. */
  patch: Buffer;
  /** The run has work, and the project has all of it. */
  isApplied: boolean;
}

interface DiffOptions {
  stat: boolean;
  /** The run has not ended. */
  isRunning: boolean;
  /** Makes git's pathspecs, given the folders that stand for the repository's root. */
  pathspecs(roots: string[]): string[];
}

export class WorkReader {
  protected readonly folder: WorkFolder;

  constructor(protected readonly site: Site) {
    this.folder = new WorkFolder(site);
  }

  /** Whether the run's worktree or snapshots have been deleted. */
  get isDiscarded(): boolean {
    return this.folder.isDiscarded;
  }

  /** Whether `undo` has taken all of a run in place out of the project. */
  async isUndone(): Promise<boolean> {
    if (this.site.worktree || !this.folder.hasState) return false;
    const { work } = await this.folder.open();
    return work.last > 0 && work.written.length === 0;
  }

  /** For a run that has ended: saves a person's edits in its worktree. Returns its fingerprint. */
  async catchUp(): Promise<string | undefined> {
    const { repository } = (await this.folder.open()).work;
    return await withProjectLock(this.site.home, repository.root, async () => {
      const held = await this.folder.open();
      await held.catchUp();
      return held.work.snapshot ?? undefined;
    });
  }

  /** What the task's children have changed, as last saved. Nothing outside git. */
  async changes(): Promise<ChangedFile[]> {
    if (!this.folder.hasState) return [];
    return (await changesOfTask(await this.folder.open())).map(({ path, from, to }) => ({
      path: toText(path),
      kind: !from ? "added" : to ? "changed" : "deleted",
    }));
  }

  /** One of those files as it was before. */
  async originalOf(path: string): Promise<Buffer | undefined> {
    const held = await this.folder.open();
    const original = sideOf(await changesOfTask(held), "from").get(toGitPath(path));
    return (await contentsOf(held.work.store.git, [original?.id]))[0];
  }

  /** Gives `use` a copy of the files as last saved, in which `originals` are as they were before. */
  async withCopy<T>(originals: string[], use: (copy: Copy) => Promise<T>): Promise<T> {
    const held = await this.folder.open();
    const { store, folder: parent } = held.work;
    const wanted = new Set(originals);
    const reverted = (await changesOfTask(held)).filter(({ path }) => wanted.has(toText(path)));
    const contents = await contentsOfRun(held, this.site.project);
    const snapshot = await store.treeWith(contents.snapshot, sideOf(reverted, "from"));
    const place = { store, parent, project: this.site.project };
    return await withScratchCopy(place, { ...contents, snapshot }, use);
  }

  /** Those changes as text, or the ones since an earlier fingerprint. `undefined` past the limit. */
  async diffText(limitBytes: number, since?: string): Promise<string | undefined> {
    const held = await this.folder.open();
    const { store, state: { snapshots, start } } = held.work;
    const left = held.work.state.afterCheck ?? held.work.snapshot;
    const changes = since && left && [start, ...snapshots].includes(since)
      ? (await treeChanges(store.git, since, left)).filter(isWhole)
      : await asLeft(held, await changesOfTask(held));
    const own = held instanceof InPlace ? changes.filter(held.isInProject) : changes;
    return await store.withScratch((scratch) =>
      new Comparison(scratch, ...sidesOf(own)).text(limitBytes)
    );
  }

  /** The work as it is now; for a worktree, all that `apply` would bring. It saves nothing. */
  async diff({ stat, isRunning, pathspecs }: DiffOptions): Promise<Difference> {
    const held = await this.folder.open(isRunning);
    const { work } = held;
    const isInPlace = held instanceof InPlace;
    const chosen = pathspecs([work.repository.root, ...isInPlace ? [] : [held.path]]);
    return await work.store.withScratch(async (scratch) => {
      const sides = isInPlace
        ? sidesOf((await held.look(scratch)).filter(isWhole))
        : await held.look(scratch).then(() => pendingWork(work, scratch));
      const comparison = new Comparison(scratch, ...sides, chosen);
      const [files, patch] = await Promise.all([
        comparison.stat(),
        stat ? Buffer.of() : comparison.patch(),
      ]);
      const isEmpty = sides.every(({ size }) => size === 0);
      return { files, patch, isApplied: !isInPlace && isEmpty && work.changesSince(0).length > 0 };
    });
  }
}

async function changesOfTask(held: Held): Promise<Change[]> {
  if (!(held instanceof InPlace)) return held.work.changesSince(0);
  const runs = [...held.work.appliedEarlier().flatMap((work) => InPlace.open(work) ?? []), held];
  const changes = await Promise.all(runs.map((run) => run.changesBy("child")));
  return (await combine(held.work.store, changes.flat())).filter(isWhole);
}

/** In place, a check that formats the child's files leaves them so. */
async function asLeft({ work: { store, state } }: Held, changes: Change[]): Promise<Change[]> {
  if (state.afterCheck === null) return changes;
  const files = await store.filesOf(state.afterCheck);
  return changes.map((change) => ({ ...change, to: files.get(change.path) ?? null })).filter(
    isWhole,
  );
}

function sidesOf(changes: Change[]): Sides {
  return [sideOf(changes, "from"), sideOf(changes, "to")];
}
