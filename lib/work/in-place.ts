/** The work of a run in the project itself: whatever differs between its start and its end. */
import fs from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import { orUndefined } from "../errors.ts";
import { writeAtomically } from "../system/files.ts";
import type { Environment } from "../system/platform.ts";
import { Baseline } from "./snapshot/baseline.ts";
import { Disk } from "./snapshot/disk.ts";
import {
  type Change,
  filesSchema,
  idsOf,
  isKept,
  isSame,
  MODE,
  sideOf,
  type Version,
} from "./snapshot/entry.ts";
import { isDisposable } from "./snapshot/ignored-files.ts";
import { type GitPath, isReachable, withoutSlash } from "./git/paths.ts";
import { type Limits, MB, readFiles } from "./snapshot/read-files.ts";
import type { Repository } from "./git/repository.ts";
import { SavedWork } from "./saved-work.ts";
import { readState } from "./state-file.ts";
import type { Store } from "./snapshot/store.ts";
import { findThrownAway } from "./thrown-away.ts";

/** `total` is for the uncommitted files, which are copied before every run. */
export const KEEP_LIMITS: Limits = { file: 50 * MB, total: 250 * MB };

const paths = z.array(z.string());

const notesSchema = z.object({
  /** Whether the saved work has all that the child did. */
  isSaved: z.boolean(),
  thrownAway: paths,
  notKept: paths,
  /** Files as a check left them. While they stay so, they are not work. */
  leftByCheck: filesSchema,
});
type Notes = z.infer<typeof notesSchema>;

export class InPlace {
  private constructor(readonly work: SavedWork, public notes: Notes) {}

  static open(folder: string, env: Environment): InPlace | undefined {
    const work = SavedWork.open(folder, env);
    const notes = readState(join(folder, "notes.json"), notesSchema);
    return work && notes && new InPlace(work, notes);
  }

  static async begin(
    folder: string,
    env: Environment,
    repository: Repository,
    ours: GitPath[],
  ): Promise<Baseline> {
    const work = SavedWork.begin(folder, env, { repository, uncommitted: [], isInPlace: true });
    const looking = { store: work.store.create(), limits: KEEP_LIMITS };
    const baseline = await Baseline.take(join(folder, "baseline"), repository, ours, looking);
    work.state.uncommitted = baseline.state.uncommitted.map(([path]) => path);
    new InPlace(work, { isSaved: false, thrownAway: [], notKept: [], leftByCheck: [] }).note({});
    work.save();
    return baseline;
  }

  note(changes: Partial<Notes>): void {
    this.notes = { ...this.notes, ...changes };
    writeAtomically(join(this.work.folder, "notes.json"), JSON.stringify(this.notes));
  }

  /** Brings the work in memory up to date, with its blobs in `store`. */
  async look(store: Store): Promise<void> {
    const baseline = this.#baseline();
    if (baseline) this.work.advance((await this.#changes(baseline, store)).filter(isWhole));
  }

  /** Returns every path that has changed, kept or not. */
  async save(): Promise<GitPath[]> {
    const { work } = this;
    const baseline = this.#baseline();
    if (!baseline) throw new Error("the snapshot from before the run is gone");
    const changes = await this.#changes(baseline, work.store);
    const whole = changes.filter(isWhole);
    work.advance(whole);
    work.save();
    const notKept = changes.filter((change) => !isWhole(change)).map(({ path }) => path);
    this.note({
      isSaved: true,
      thrownAway: [...(await findThrownAway(baseline, work.store, whole)).keys()],
      notKept: [...notKept, ...harmedIgnored(baseline)],
    });
    return changes.map(({ path }) => path);
  }

  async setCheckAside(): Promise<void> {
    const baseline = this.#baseline();
    if (!baseline || !this.notes.isSaved) return;
    const saved = sideOf(this.work.changesSince(0), "to");
    const now = await this.work.store.withScratch(async (store) => {
      const changes = await baseline.changes({ store, limits: KEEP_LIMITS });
      return new Map([...sideOf(this.work.changesSince(0), "from"), ...sideOf(changes, "to")]);
    });
    const isChecks = ([path, version]: [GitPath, Version]): boolean =>
      isKept(version) && !(saved.has(path) && isSame(saved.get(path), version));
    this.note({ leftByCheck: [...now].filter(isChecks) });
  }

  /** After the run: frees all but the changed files. If those cannot be saved, everything stays. */
  async catchUp(): Promise<void> {
    const baseline = this.#baseline();
    if (!baseline) return;
    if (!this.notes.isSaved) await this.save();
    baseline.remove();
    const { work } = this;
    if (baseline.state.watched.length > 0) await work.store.prune(idsOf(work.changesSince(0)));
  }

  /** Whether uncommitted changes that the child threw away are still missing from the project. */
  holdsOnlyCopy(): Promise<boolean> {
    const { store, repository, chain: [before] } = this.work;
    return store.withScratch(async (scratch) => {
      const now = await readFiles(scratch, repository.root, this.notes.thrownAway, KEEP_LIMITS);
      return [...now].some(([path, version]) => !isSame(before?.get(path), version));
    });
  }

  #baseline(): Baseline | undefined {
    return Baseline.open(join(this.work.folder, "baseline"), this.work.env);
  }

  async #changes(baseline: Baseline, store: Store): Promise<Change[]> {
    const found = await baseline.changes({ store, limits: KEEP_LIMITS });
    const changes = new Map(found.map((change) => [change.path, change]));
    const saved = new Map(this.work.changesSince(0).map((change) => [change.path, change]));
    for (const [path, left] of this.notes.leftByCheck) {
      const earlier = saved.get(path);
      const now = changes.has(path) ? changes.get(path)?.to : earlier?.from;
      if (!isSame(now, left)) continue;
      if (earlier) changes.set(path, earlier);
      else changes.delete(path);
    }
    return sparingMoved(baseline, [...changes.values()]);
  }
}

function isWhole({ from, to }: Change): boolean {
  return isKept(from) && isKept(to);
}

function startOf(baseline: Baseline): number {
  return fs.statSync(join(baseline.gitDirectoryOf(0), "config")).mtimeMs;
}

/** Those that were deleted or written. They are never copied, since keys live in such files. */
function harmedIgnored(baseline: Baseline): GitPath[] {
  const [disk, start] = [new Disk(baseline.root), startOf(baseline)];
  const isHarmed = (status?: fs.Stats): boolean =>
    !status || status.isFile() && status.mtimeMs > start && status.mtimeMs <= Date.now() + 1;
  return baseline.state.ignored.filter((path) =>
    !isDisposable(path) && isReachable(path) &&
    orUndefined(() => isHarmed(disk.status(withoutSlash(path))))
  );
}

/**
 * When a file of which we hold no copy is gone, a new one that is older than the run may be that
 * file, moved. It counts as not kept, or `undo` would delete it and bring nothing back.
 */
function sparingMoved(baseline: Baseline, changes: Change[]): Change[] {
  const [disk, start] = [new Disk(baseline.root), startOf(baseline)];
  const kept = new Set(changes.map(({ from }) => from?.id));
  const isOld = ({ path, from, to }: Change): boolean =>
    !from && !kept.has(to?.id) && (orUndefined(() => disk.file(path))?.mtimeMs ?? start) < start;
  const old = new Set(changes.filter(isOld));
  const isGone = (path: GitPath): boolean => !orUndefined(() => disk.status(withoutSlash(path)));
  const notKept = changes.filter(({ from }) => !isKept(from)).map(({ path }) => path);
  if (old.size === 0 || ![...baseline.state.ignored, ...notKept].some(isGone)) return changes;
  const from = { mode: MODE.notKept, id: "" };
  return changes.map((change) => old.has(change) ? { ...change, from } : change);
}
