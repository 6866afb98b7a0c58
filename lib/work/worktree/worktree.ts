/** A child's own copy of the project, and the reading of its work. */
import fs from "node:fs";
import { join } from "node:path";
import { messageOf, orUndefined } from "../../errors.ts";
import { isRealPath, linkStatus, writeAtomically } from "../../system/files.ts";
import { Baseline } from "../snapshot/baseline.ts";
import { ChildRepository } from "./child-repository.ts";
import { isDependency } from "./copies.ts";
import { type Change, isKept, isSame, MODE, sideOf, type Version } from "../snapshot/entry.ts";
import { collapse, stampsBelow } from "../snapshot/ignored-files.ts";
import { type GitPath, onDisk, parentOf, within } from "../git/paths.ts";
import { UNTRACKED } from "../git/private-git.ts";
import { NO_LIMITS, unreadable } from "../snapshot/read-files.ts";
import type { SavedWork } from "../saved-work.ts";
import type { Store } from "../snapshot/store.ts";
import { withoutThrowingAway } from "../thrown-away.ts";
import { gitEntryOf, treePath, type WorktreeState } from "./state.ts";

export class Worktree {
  readonly path: string;
  readonly child: ChildRepository;

  constructor(readonly work: SavedWork, public state: WorktreeState) {
    this.path = treePath(work.folder, work.repository.root);
    this.child = new ChildRepository(this.path, work.repository, work.env);
  }

  /** A tree that was deleted, or swapped for a link, has no work to read. */
  get isIntact(): boolean {
    return linkStatus(this.path)?.isDirectory() === true && isRealPath(this.path);
  }

  update(changes: Partial<WorktreeState>): void {
    this.state = { ...this.state, ...changes };
    writeAtomically(join(this.work.folder, "worktree.json"), JSON.stringify(this.state));
  }

  baseline(): Baseline {
    const baseline = Baseline.open(join(this.work.folder, "baseline"), this.work.env);
    if (!baseline) throw new Error(`${join(this.work.folder, "baseline")} is missing`);
    // The state directory may have been moved.
    for (const { repository } of baseline.state.parts) repository.root = this.path;
    return baseline;
  }

  /** Brings the work in memory up to date, with its blobs in `store`. Returns all that differs. */
  async look(store: Store, baseline = this.baseline()): Promise<Change[]> {
    if (this.state.setup === "running") return [];
    const { startCommit, madeBySetup } = this.state;
    const [changes, departure] = await Promise.all([
      this.differences(baseline, store),
      startCommit && this.child.exists ? this.child.departureFrom(startCommit) : undefined,
    ]);
    // Going to an older commit or another branch removes the user's changes. That is not work.
    const meant = departure
      ? await withoutThrowingAway(baseline, store, changes, departure.at)
      : changes;
    const isNewToProject = new Set(madeBySetup);
    this.work.advance(
      meant.filter((change) => !isSame(change.from, change.to) && !this.#isLinkToProject(change))
        .map(({ path, from, to }) => ({
          path,
          from: isNewToProject.has(path) ? null : bare(from),
          to: bare(to),
        }))
        .filter(({ from, to }) => !isSame(from, to)),
    );
    return changes;
  }

  /** Counts whatever has changed as work, and takes note of the work that `apply` cannot bring. */
  async save(): Promise<void> {
    const { work, state, child } = this;
    if (state.setup === "running") return;
    const baseline = this.baseline();
    const [changes, places, commits] = await Promise.all([
      this.look(work.store, baseline),
      this.ignoredPlaces(baseline),
      state.startCommit && child.exists
        ? child.commitsLeftBehind([state.startCommit, ...state.knownCommits])
          .catch((error) => [`unknown: ${messageOf(error)}`])
        : [],
    ]);
    baseline.save();
    work.save();
    const [seen, foreign] = [sideOf(changes, "to"), new Map(state.foreign)];
    const ignored = [...stampsBelow(this.path, places)]
      .filter(([path, stamp]) => foreign.get(path) !== stamp && !seen.has(path))
      .map(([path]) => path);
    this.update({
      seen: [...seen],
      ignored,
      ignoredNames: collapse(ignored, places),
      commits,
      isSaved: true,
    });
  }

  /** After the run: edits by hand are work too. Without the tree, the saved work stands. */
  async catchUp(): Promise<void> {
    if (this.isIntact) await this.save();
  }

  /** From the start to now, whoever made them. */
  async differences(baseline: Baseline, store: Store): Promise<Change[]> {
    const isCopy = within(this.state.copies);
    const seen = this.state.seen.map(([path]) => path);
    const also = this.child.forcedFiles(gitEntryOf(this.work.folder))
      .then((forced) => [...forced.filter((path) => !isCopy(path)), ...seen]);
    const changes = await baseline.changes({ store, limits: NO_LIMITS, also, isStrict: true });
    for (const { path, from, to } of changes) {
      if (!isKept(to)) throw unreadable(this.path, path);
      if (!isKept(from)) throw unreadable("the project's history", path);
    }
    return changes;
  }

  /** The files and folders that are ignored now, or were at the start. */
  async ignoredPlaces(baseline: Baseline): Promise<GitPath[]> {
    const now = await baseline.gitOf(0).list([...UNTRACKED, "--ignored", "--directory"]);
    return [...now, ...baseline.state.ignored];
  }

  /** A stand-in for dependencies, or a link that in the project would point to itself. */
  #isLinkToProject({ path, from, to }: Change): boolean {
    if (from || to?.mode !== MODE.link) return false;
    const target = orUndefined(() => fs.realpathSync(onDisk(this.path, path)));
    return isDependency(path) && !isDependency(parentOf(path)) ||
      target === onDisk(this.work.repository.root, path);
  }
}

/** Permissions in a worktree are not the project's. */
function bare(version: Version): Version {
  return version && { mode: version.mode, id: version.id };
}
