/** Where a run's work lies in the state directory: opening it, and deleting it. */
import fs from "node:fs";
import { join } from "node:path";
import { messageOf } from "../errors.ts";
import { namesIn, remove, writeAtomically } from "../system/files.ts";
import { withLock } from "../system/lock.ts";
import type { Environment } from "../system/platform.ts";
import { readFormat1, unregister, upgrade } from "./format-1.ts";
import { InPlace } from "./in-place.ts";
import { Journal } from "./merge/transaction.ts";
import { SavedWork } from "./saved-work.ts";
import { readState } from "./state-file.ts";
import { Worktree } from "./worktree/worktree.ts";
import { worktreeStateSchema } from "./worktree/state.ts";

export interface Owner {
  env: Environment;
  /** The state directory. */
  home: string;
  runId: string;
  /** Its `id` is that of the run that made it; a resume shares it. */
  worktree: { id: string } | null;
}

const TOMBSTONE = "discarded";

export class Shelf {
  readonly folder: string;
  /** For a run that should not change the project: the project's files at its start. */
  readonly watchFolder: string;

  constructor(private readonly owner: Owner) {
    const { home, runId, worktree } = owner;
    this.folder = worktree ? join(home, "worktrees", worktree.id) : join(home, "snapshots", runId);
    this.watchFolder = join(home, "snapshots", `${runId}-project`);
  }

  get isEmpty(): boolean {
    return namesIn(this.folder).length === 0 || this.isDiscarded;
  }

  get isDiscarded(): boolean {
    return fs.existsSync(join(this.folder, TOMBSTONE));
  }

  /** False if its making was cut short, or something has deleted its state. */
  get hasState(): boolean {
    return !this.isDiscarded && fs.existsSync(join(this.folder, "state.json"));
  }

  journalOf(root: string): Journal {
    return new Journal(this.owner.home, root);
  }

  /** Throws with the cause, and with the place of whatever is left. */
  open(): Promise<Worktree | InPlace> {
    return this.owner.worktree ? this.openWorktree() : Promise.resolve(this.openInPlace());
  }

  async openWorktree(): Promise<Worktree> {
    const { env } = this.owner;
    this.#expectFolder(`the worktree ${this.folder} is gone`);
    const folder = fs.realpathSync(this.folder);
    try {
      if (readFormat1(folder)) await withLock(join(folder, "lock"), () => upgrade(folder, env));
      const work = SavedWork.open(folder, env);
      const state = readState(join(folder, "worktree.json"), worktreeStateSchema);
      if (work && state) return new Worktree(work, state);
      throw new Error(`${join(folder, work ? "worktree.json" : "state.json")} is missing`);
    } catch (error) {
      const tree = join(folder, "tree", namesIn(join(folder, "tree"))[0] ?? "");
      throw new Error(`${messageOf(error)}; the child's files are in ${tree}`);
    }
  }

  openInPlace(): InPlace {
    const lack = "there is no snapshot from before the run; its work is in the project itself";
    this.#expectFolder(lack);
    const opened = InPlace.open(this.folder, this.owner.env);
    if (!opened) throw new Error(lack);
    return opened;
  }

  /** Deletes the work, and leaves a note of that. */
  discard(): void {
    fs.mkdirSync(this.folder, { recursive: true });
    // An empty file, for which a full disk has room.
    writeAtomically(join(this.folder, TOMBSTONE), "");
    unregister(this.folder);
    for (const name of namesIn(this.folder)) {
      if (name !== TOMBSTONE) remove(join(this.folder, name));
    }
  }

  remove(): void {
    if (!this.isEmpty) this.discard();
    remove(this.folder);
  }

  #expectFolder(lack: string): void {
    if (this.isDiscarded) throw new Error("the run's work was discarded");
    if (!fs.existsSync(this.folder)) throw new Error(lack);
  }
}
