/** A child's own copy of the project, and the reading of its work. */
import { join } from "node:path";
import { messageOf } from "../../errors.ts";
import { isRealPath, linkStatus, writeAtomically } from "../../system/files.ts";
import type { GitPath } from "../git/paths.ts";
import type { SavedWork } from "../saved-work.ts";
import { treeChanges } from "../snapshot/compare.ts";
import { isKept, isSame, pathsOf, sideOf } from "../snapshot/entry.ts";
import { collapse, stampsBelow } from "../snapshot/ignored-files.ts";
import { unreadable } from "../snapshot/read-files.ts";
import type { Store } from "../snapshot/store.ts";
import { type Snapshot, Tracker } from "../snapshot/tracker.ts";
import type { ChildRepository } from "./child-repository.ts";
import { childRepositoryOf, trackerOf } from "./fill.ts";
import { keepingPrivate, withProjectLinks } from "./for-project.ts";
import { rebased, withFilteredContent } from "./history.ts";
import { WORKTREE_FILE, type WorktreeState } from "./state.ts";

export class Worktree {
  readonly path: string;
  readonly child: ChildRepository;

  constructor(readonly work: SavedWork, public state: WorktreeState) {
    this.child = childRepositoryOf(work.folder, work.store);
    this.path = this.child.tree;
  }

  /** A tree that was deleted, or swapped for a link, has no work to read. */
  get isIntact(): boolean {
    return linkStatus(this.path)?.isDirectory() === true && isRealPath(this.path);
  }

  /** False from the start of a turn until its work is saved. */
  get isSaved(): boolean {
    return this.state.turns.at(-1)?.[1] !== null;
  }

  get tracker(): Tracker {
    return trackerOf(this.work.folder, this.work.store);
  }

  update(changes: Partial<WorktreeState>): void {
    this.state = { ...this.state, ...changes };
    writeAtomically(join(this.work.folder, WORKTREE_FILE), JSON.stringify(this.state));
  }

  beginTurn(): void {
    if (this.isSaved) this.update({ turns: [...this.state.turns, [Date.now(), null]] });
  }

  /** The files as they are, whoever changed them. */
  async snapshot(tracker = this.tracker): Promise<Snapshot> {
    const { copies, ignoredAtStart, files } = this.state;
    const rules = {
      excluded: copies,
      wasIgnored: ignoredAtStart,
      listsIgnored: true,
      isStrict: true,
      updatesIndex: true,
      keeps: files === "present" ? "existing" : "all",
    } as const;
    const snapshot = await tracker.take(rules).catch(() => {
      // The child may have wrecked its index. Files that it forced into that are then named as ignored.
      const repository = { ...tracker.repository, gitDirectory: this.child.history };
      return new Tracker(tracker.store, tracker.folder, repository).take(rules);
    });
    return { ...snapshot, ignored: [...snapshot.ignored, ...ignoredAtStart, ...copies] };
  }

  /** Brings the work in memory up to date, with its blobs in `scratch`. It saves nothing. */
  async look(scratch: Store): Promise<void> {
    if (!this.#isReadable) return;
    const tracker = this.tracker.copyTo(join(scratch.folder, "tracker"), scratch);
    await this.#readWork(scratch, (await this.snapshot(tracker)).tree);
  }

  /**
   * Counts whatever has changed as work, and takes note of the work that `apply` cannot bring.
   * Without the tree, the saved work stands.
   */
  async save(): Promise<Snapshot | undefined> {
    const { work, state, child } = this;
    if (!this.#isReadable) return undefined;
    const [snapshot, commits] = await Promise.all([
      this.snapshot(),
      state.startCommit && child.exists
        ? child.commitsLeftBehind([state.startCommit, ...state.knownCommits])
          .catch((error) => [`unknown: ${messageOf(error)}`])
        : [],
    ]);
    const notes = await this.#readWork(work.store, snapshot.tree);
    work.noteSnapshot(snapshot.tree);
    work.save();
    const foreign = new Map(state.foreign);
    const touched = [...stampsBelow(this.path, [...snapshot.ignored, ...snapshot.foreign])]
      .filter(([path, stamp]) => foreign.get(path) !== stamp).map(([path]) => path);
    const saved = touched.length > 0 ? await work.store.filesOf(snapshot.tree) : undefined;
    const ignored = touched.filter((path) => !saved?.has(path));
    this.update({
      ...notes,
      ignored,
      ignoredNames: collapse(ignored, [...snapshot.ignored, ...snapshot.foreign]),
      commits,
      turns: state.turns.map(([since, until]) => [since, until ?? Date.now()]),
    });
    return snapshot;
  }

  /** After the run: edits by hand are work too. */
  async catchUp(): Promise<void> {
    await this.save();
  }

  /** Takes the ignored files there, but for the child's own, as they are for nobody's work. */
  disown(places: GitPath[]): void {
    const { foreign, ignored } = this.state;
    const isChilds = new Set(ignored);
    const found = [...stampsBelow(this.path, places)].filter(([path]) => !isChilds.has(path));
    this.update({ foreign: [...new Map([...foreign, ...found])] });
  }

  get #isReadable(): boolean {
    const { setup, files, baseline } = this.state;
    return this.isIntact && setup !== "running" && files !== "filling" && baseline !== null;
  }

  /** Makes what leads from the baseline to this snapshot the last version of the work. */
  async #readWork(
    store: Store,
    tree: string,
  ): Promise<
    Pick<WorktreeState, "reverted" | "dropsCommits" | "unfiltered">
  > {
    const { child, state: { startCommit, madeBySetup } } = this;
    const baseline = this.state.baseline ?? tree;
    const [found, departure] = await Promise.all([
      treeChanges(store.git, baseline, tree),
      startCommit && child.exists ? child.departureFrom(startCommit) : undefined,
    ]);
    const closed = found.find(({ to }) => !isKept(to));
    if (closed) throw unreadable(this.path, closed.path);
    const fork = departure?.at ?? this.work.repository.head;
    const meant = departure ? await rebased(store, child, { baseline, fork }, found) : found;
    const result = sideOf(meant, "to");
    const reverted = found.filter(({ path, to }) =>
      !result.has(path) || !isSame(result.get(path), to)
    );
    const { changes, unfiltered } = await withFilteredContent(store, meant);
    const isNewToProject = new Set(madeBySetup);
    const own = changes.filter(({ from, to }) => !isSame(from, to))
      .map((change) => isNewToProject.has(change.path) ? { ...change, from: null } : change)
      .filter(({ from, to }) => !isSame(from, to));
    this.work.advance(keepingPrivate(await withProjectLinks(store, this.path, own), this.tracker));
    const dropsCommits = reverted.length > 0 && fork !== this.work.repository.head;
    return { reverted: pathsOf(reverted), dropsCommits, unfiltered };
  }
}
