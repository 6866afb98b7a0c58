/** Where a run's work lies in the state directory: opening it, and deleting it. */
import fs from "node:fs";
import { join } from "node:path";
import { messageOf, orUndefined } from "../errors.ts";
import { namesIn, realPath, remove, writeAtomically } from "../system/files.ts";
import { convert, unregister } from "./formats/index.ts";
import { InPlace } from "./in-place/in-place.ts";
import { SavedWork, WORK_FILE } from "./saved-work.ts";
import { type RunRef, type Site, workFolderOf } from "./site.ts";
import { expectState } from "./state-file.ts";
import { recordSize } from "./usage.ts";
import { WORKTREE_FILE, worktreeStateSchema } from "./worktree/state.ts";
import { Worktree } from "./worktree/worktree.ts";

export type Held = Worktree | InPlace;

const TOMBSTONE = "discarded";
const WAS_APPLIED = "was-applied";

export class WorkFolder {
  readonly path: string;
  /** For a run that should not change the project: the project's files at its start. */
  readonly watchPath: string;

  constructor(private readonly run: RunRef & Pick<Site, "env" | "home">) {
    this.path = workFolderOf(run.home, run);
    this.watchPath = join(run.home, "snapshots", `${run.runId}-project`);
  }

  get isEmpty(): boolean {
    return namesIn(this.path).length === 0 || this.isDiscarded;
  }

  get isDiscarded(): boolean {
    return fs.existsSync(join(this.path, TOMBSTONE));
  }

  /** Discarded without having been applied. */
  get isGivenUp(): boolean {
    return this.isDiscarded && !fs.existsSync(join(this.path, WAS_APPLIED));
  }

  /** False if its making was cut short, or something has deleted its state. */
  get hasState(): boolean {
    return !this.isDiscarded && fs.existsSync(join(this.path, WORK_FILE));
  }

  /** Whether some of the work has been written to the project, and not been undone. */
  get isApplied(): boolean {
    return Boolean(SavedWork.open({ ...this.run, folder: this.path })?.written.length);
  }

  /**
   * Throws with the cause, and with the place of whatever is left. `isLent`: another process may be
   * driving the run, so nothing in the folder may change.
   */
  open(isLent = false): Promise<Held> {
    return this.run.worktree ? this.openWorktree(isLent) : this.openInPlace(isLent);
  }

  async openWorktree(isLent = false): Promise<Worktree> {
    this.#expectFolder(`the worktree ${this.path} is gone`);
    const folder = realPath(this.path);
    const location = { ...this.run, folder };
    try {
      const converted = await convert(location, !isLent);
      if (converted instanceof Worktree) return converted;
      const work = SavedWork.open(location);
      if (!work) throw new Error(`${join(folder, WORK_FILE)} is missing`);
      return new Worktree(work, expectState(join(folder, WORKTREE_FILE), worktreeStateSchema));
    } catch (error) {
      const tree = join(folder, "tree", namesIn(join(folder, "tree")).sort()[0] ?? "");
      throw new Error(`${messageOf(error)}; the child's files are in ${tree}`);
    }
  }

  async openIntactWorktree(): Promise<Worktree> {
    const worktree = await this.openWorktree();
    if (worktree.isIntact) return worktree;
    throw new Error(
      `the worktree ${worktree.path} is gone: apply its saved work and start a new run`,
    );
  }

  async openInPlace(isLent = false): Promise<InPlace> {
    const lack = "there is no snapshot from before the run; its work is in the project itself";
    this.#expectFolder(lack);
    const location = { ...this.run, folder: this.path };
    const converted = await convert(location, !isLent);
    if (converted instanceof InPlace) return converted;
    const work = SavedWork.open(location);
    const opened = work && InPlace.open(work);
    if (!opened) throw new Error(lack);
    return opened;
  }

  /** Deletes the work, and leaves a note of that. */
  discard(): void {
    fs.mkdirSync(this.path, { recursive: true });
    const notes = orUndefined(() => this.isApplied) ? [WAS_APPLIED, TOMBSTONE] : [TOMBSTONE];
    // Empty files, for which a full disk has room.
    for (const name of notes) writeAtomically(join(this.path, name), "");
    unregister(this.path);
    for (const name of namesIn(this.path)) {
      if (!notes.includes(name)) remove(join(this.path, name));
    }
    if (this.run.worktree) recordSize(this.run.home, this.path, 0);
  }

  remove(): void {
    if (!this.isEmpty) this.discard();
    remove(this.path);
  }

  #expectFolder(lack: string): void {
    if (this.isDiscarded) throw new Error("the run's work was discarded");
    if (!fs.existsSync(this.path)) throw new Error(lack);
  }
}
