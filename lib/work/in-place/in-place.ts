/** The work of a run in the project itself: what changed between the two ends of each turn and check. */
import fs from "node:fs";
import { join } from "node:path";
import { messageOf } from "../../errors.ts";
import { remove, writeAtomically } from "../../system/files.ts";
import { Git } from "../git/git.ts";
import type { GitPath } from "../git/paths.ts";
import { type LostCommit, readTips } from "../git/refs.ts";
import { trackedFolderOf } from "../git/repository.ts";
import { findRemovals, type Removal, stillRemoved } from "../merge/user-changes.ts";
import type { SavedWork } from "../saved-work.ts";
import { changedAt, Disk } from "../snapshot/disk.ts";
import { type Change, isWhole, pathsOf, sideOf } from "../snapshot/entry.ts";
import { LIMITS } from "../snapshot/limits.ts";
import type { Store } from "../snapshot/store.ts";
import { type Snapshot, Tracker } from "../snapshot/tracker.ts";
import { readState } from "../state-file.ts";
import { fromCommitted } from "./checked-out.ts";
import { findDamage, lostInNested, noteUnkept, refChanges, sparingMoved } from "./damage.ts";
import { combine, type Interval, NOTHING_ELSE } from "./intervals.ts";
import { lostFromIndex, noteStaged } from "./staged.ts";
import { type InPlaceState, inPlaceStateSchema, type OpenInterval } from "./state.ts";
import { Writers } from "./writers.ts";

const FILE = "in-place.json";

export class InPlace {
  constructor(
    readonly work: SavedWork,
    public state: InPlaceState = { intervals: [], open: null },
  ) {}

  static open(work: SavedWork): InPlace | undefined {
    const state = readState(join(work.folder, FILE), inPlaceStateSchema);
    return state && new InPlace(work, state);
  }

  get trackerFolder(): string {
    return join(this.work.folder, "tracker");
  }

  get #stagedFolder(): string {
    return join(this.trackerFolder, "staged");
  }

  /** A test for the changes that can be the run's at all. */
  get isInProject(): (change: Change) => boolean {
    const folder = trackedFolderOf(this.work.repository, this.work.env);
    return ({ path }) => path.startsWith(folder);
  }

  /** Changed files that may not be the run's, which `undo` touches only if it is given their paths. */
  get uncertain(): GitPath[] {
    return this.state.intervals
      .flatMap(({ owner, changes, shared }) => owner === "unknown" ? pathsOf(changes) : shared);
  }

  /** Changed or destroyed, with no copy from which `undo` could restore them. */
  get notKept(): GitPath[] {
    return this.state.intervals.flatMap(({ changes, damaged }) => [
      ...pathsOf(changes.filter((change) => !isWhole(change))),
      ...damaged,
    ]);
  }

  /** The branch that the run found and the one that it left, if they differ. */
  get switched(): Interval["switched"] {
    const all = this.state.intervals.flatMap(({ switched }) => switched ?? []);
    const [from, to = null] = [all[0]?.from, all.at(-1)?.to];
    return from === undefined || from === to ? null : { from, to };
  }

  get lostCommits(): LostCommit[] {
    return this.state.intervals.flatMap(({ lostCommits }) => lostCommits);
  }

  /** Whether `undo` has taken out some of what the run wrote. */
  get isUndone(): boolean {
    const held = new Set(pathsOf(this.work.written));
    return this.work.changesSince(0).some(({ path }) => !held.has(path));
  }

  changesBy(owner: Interval["owner"], store: Store = this.work.store): Promise<Change[]> {
    const own = this.state.intervals.filter((interval) => interval.owner === owner);
    return combine(store, own.flatMap(({ changes }) => changes));
  }

  /** The user's uncommitted changes that are mostly gone, unless a later turn brought them back. */
  async thrownAway(): Promise<Removal[]> {
    const { store, state, written } = this.work;
    const thrown = state.removals.filter(({ isThrownAway }) => isThrownAway);
    if (state.applications?.length === 1) return thrown;
    return await stillRemoved(store, thrown, sideOf(written, "to"));
  }

  /** Starts a turn or a check. Whatever has changed since the last one is the user's. */
  async begin(
    { runId, owner, ours }: Pick<OpenInterval, "runId" | "owner" | "ours">,
  ): Promise<Snapshot & Pick<OpenInterval, "present">> {
    const { work, work: { store, repository: { root } } } = this;
    await this.end();
    const since = Date.now();
    const rules = { excluded: ours, limits: LIMITS, listsIgnored: true };
    const [snapshot, { tips, head, branch }] = await Promise.all([
      store.snapshot(work.folder, rules, this.trackerFolder),
      readTips(Git.at(root, work.env)),
    ]);
    const { tree } = snapshot;
    noteStaged(store, this.#stagedFolder);
    const present = new Writers(store).enter({ runId, since, from: tree });
    const unkept = noteUnkept(root, snapshot);
    this.state.open = { runId, owner, since, tree, unkept, tips, head, branch, ours, present };
    this.save();
    if (work.state.start === null && this.state.intervals.length === 0) {
      work.state = { ...work.state, start: tree, branch, applications: [] };
      work.save();
    }
    return { ...snapshot, present };
  }

  noteCrash(at: number): void {
    const { open } = this.state;
    if (!open) return;
    open.lastSeenAt = Math.min(at, open.lastSeenAt ?? at);
    this.save();
  }

  /** Ends the turn or check that is under way, if any. */
  async end(warn?: (warning: string) => void): Promise<void> {
    const { work, state: { open } } = this;
    if (!open) return;
    const { store, repository } = work;
    const { root } = repository;
    const { runId, owner, since, unkept, lastSeenAt } = open;
    // The files are saved even if the repository has been wrecked.
    const unknown = (error: unknown): undefined =>
      void warn?.(`whether commits or staged files were lost is unknown: ${messageOf(error)}`);
    const [{ tree, changes: found, nested }, refs, unstaged] = await Promise.all([
      this.#changesSince(open, new Tracker(store, this.trackerFolder, repository)),
      refChanges(Git.at(root, work.env), open).catch(unknown),
      lostFromIndex(store, this.#stagedFolder, open).catch(unknown),
    ]);
    const inNested = await lostInNested(root, work.env, unkept.nested, nested).catch(unknown);
    const until = lastSeenAt ?? Date.now();
    const damaged = findDamage(root, unkept, since);
    const disk = new Disk(root);
    const made = await fromCommitted(store, found, unkept.unpopulated, open.head);
    const all = sparingMoved(root, made, damaged, since);
    const isOwn = this.isInProject;
    const doubtful = new Set(
      all.filter((change) =>
        !isOwn(change) || lastSeenAt && changedAt(disk, change.path) > until + 1
      ),
    );
    const changes = all.filter((change) => !doubtful.has(change));
    const [{ runIds: rivals, isShared }, removals] = await Promise.all([
      new Writers(store).leave({ runId, since, until, from: open.tree, to: tree }, open.present),
      this.#removalsAmong(all.filter(isWhole), open),
    ]);
    const shared = pathsOf(changes).filter(isShared);
    const intervals: Interval[] = [
      ...this.state.intervals,
      {
        owner,
        since,
        until,
        changes,
        rivals,
        shared,
        damaged,
        lostCommits: [refs?.lostCommits, unstaged, inNested].flatMap((lost) => lost ?? []),
        switched: refs?.switched ?? null,
        removals,
      },
    ];
    if (doubtful.size > 0) {
      intervals.push({
        ...NOTHING_ELSE,
        owner: "unknown",
        since: until,
        until,
        changes: [...doubtful],
      });
    }
    if (changes.length > 0) work.state.afterCheck = owner === "check" ? tree : null;
    if (changes.length > 0 && owner === "child") work.noteSnapshot(tree);
    await this.adopt(intervals, open.head);
    work.save();
    this.state.open = null;
    this.save();
    remove(this.trackerFolder);
  }

  /** Makes these the run's intervals, in memory. A run in place has applied its work itself. */
  async adopt(intervals: Interval[], head: string | null): Promise<void> {
    const { work } = this;
    const written = intervals.map(({ changes }) => changes.filter(isWhole));
    work.state = { ...work.state, base: [], versions: [] };
    // What a check has made is nothing for `apply` to bring back.
    const own = written.filter((_, index) => intervals[index]?.owner !== "check");
    work.advance(await combine(work.store, own.flat()));
    const position = { version: work.last, head, branch: work.state.branch };
    work.state.applications = intervals.map(({ until: at }, index) => (
      { ...position, at, changes: written[index] ?? [], intended: [], lacking: [] }
    )).filter(({ changes }) => changes.length > 0);
    work.state.removals = intervals.flatMap(({ removals }) => removals);
    this.state.intervals = intervals;
  }

  /** The child's changes, with those of a turn that is under way. It saves nothing. */
  async look(scratch: Store): Promise<Change[]> {
    const { open } = this.state;
    const saved = await this.changesBy("child", scratch);
    if (open?.owner !== "child") return saved;
    const tracker = new Tracker(this.work.store, this.trackerFolder, this.work.repository)
      .copyTo(join(scratch.folder, "tracker"), scratch);
    const { changes } = await this.#changesSince(open, tracker);
    return await combine(scratch, [...saved, ...changes.filter(this.isInProject)]);
  }

  /** After the run. Of a turn that was never saved, nobody knows when it ended. */
  async catchUp(): Promise<void> {
    if (this.state.open) this.noteCrash(this.state.open.lastSeenAt ?? this.state.open.since);
    await this.end();
  }

  save(): void {
    writeAtomically(join(this.work.folder, FILE), JSON.stringify(this.state));
  }

  #changesSince(open: OpenInterval, tracker: Tracker): Promise<Snapshot & { changes: Change[] }> {
    const { root } = this.work.repository;
    if (!fs.existsSync(root)) throw new Error(`${root} is gone`);
    return tracker.changesSince(open.tree, {
      // A file that was ignored is never new, whatever becomes of the rule.
      excluded: [...open.ours, ...open.unkept.ignored],
      limits: { ...LIMITS, total: Infinity },
      keeps: "existing",
    });
  }

  #removalsAmong(changes: Change[], { head, unkept }: OpenInterval): Promise<Removal[]> {
    const written = [...this.work.appliedEarlier(), this.work].flatMap((work) => work.written);
    const commitOf = (path: GitPath): string | null =>
      (unkept.nested.findLast(([folder]) => path.startsWith(`${folder}/`)) ?? ["", head])[1];
    return findRemovals(
      this.work.store,
      changes,
      (path) => commitOf(path) ?? "none",
      written,
    );
  }
}
