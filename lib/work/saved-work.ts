/**
 * A run's work: a chain of snapshots that hold only the files that changed, each of them whole in
 * our own store. It needs nothing from the project's repository.
 */
import { createHash } from "node:crypto";
import { join } from "node:path";
import * as z from "zod/mini";
import { writeAtomically } from "../system/files.ts";
import type { Environment } from "../system/platform.ts";
import {
  type Change,
  changesBetween,
  type Files,
  filesSchema,
  isSame,
  sideOf,
} from "./snapshot/entry.ts";
import type { GitPath } from "./git/paths.ts";
import { type Repository, repositorySchema } from "./git/repository.ts";
import { readState } from "./state-file.ts";
import { Store } from "./snapshot/store.ts";

const paths = z.array(z.string());

const stateSchema = z.object({
  format: z.literal(2),
  /** The project, as it was at the start. */
  repository: repositorySchema,
  /** Its uncommitted files at the start. */
  uncommitted: paths,
  isInPlace: z.boolean(),
  /** The first version of every file that has ever changed. */
  base: filesSchema,
  /** Each holds the files that differ from `base`. */
  snapshots: z.array(filesSchema),
});
type State = z.infer<typeof stateSchema>;

export class SavedWork {
  readonly store: Store;

  private constructor(readonly folder: string, readonly env: Environment, public state: State) {
    this.store = new Store(join(folder, "store"), state.repository, env);
  }

  static open(folder: string, env: Environment): SavedWork | undefined {
    const state = readState(join(folder, "state.json"), stateSchema);
    return state && new SavedWork(folder, env, state);
  }

  /** No work yet. It is in memory until `save`. */
  static begin(
    folder: string,
    env: Environment,
    start: Pick<State, "repository" | "uncommitted" | "isInPlace">,
  ): SavedWork {
    return new SavedWork(folder, env, { format: 2, ...start, base: [], snapshots: [] });
  }

  get repository(): Repository {
    return this.state.repository;
  }

  /** The start, then each snapshot. All have the same paths. */
  get chain(): Files[] {
    const { base, snapshots } = this.state;
    return [[], ...snapshots].map((snapshot) => new Map([...base, ...snapshot]));
  }

  /** The position of the last snapshot in the chain. */
  get last(): number {
    return this.state.snapshots.length;
  }

  /** From a snapshot to the last. */
  changesSince(snapshot: number): Change[] {
    const { chain } = this;
    return changesBetween(chain[snapshot] ?? new Map(), chain[this.last] ?? new Map());
  }

  /** Equal exactly when the work is. */
  get fingerprint(): string {
    const files = this.changesSince(0).map(({ path, to }) => [path, to?.mode, to?.id]);
    return createHash("sha256").update(JSON.stringify(files)).digest("hex");
  }

  /** Makes these changes from the start the last snapshot. A run in place has only one. */
  advance(changes: Change[]): void {
    const { isInPlace, base, snapshots } = this.state;
    const previous = this.fingerprint;
    const [from, to] = [sideOf(changes, "from"), sideOf(changes, "to")];
    // A version that was made from another start would, as a base for merging, undo the difference.
    const starts = new Map(base);
    const isStale = (path: GitPath): boolean =>
      from.has(path) && !isSame(from.get(path), starts.get(path));
    const earlier = snapshots.map((files) => files.filter(([path]) => !isStale(path)));
    this.state = isInPlace ? { ...this.state, base: [...from], snapshots: [[...to]] } : {
      ...this.state,
      base: [...new Map([...base, ...from])],
      snapshots: [...earlier, [...to]],
    };
    if (!isInPlace && this.fingerprint === previous) this.state.snapshots = earlier;
  }

  save(): void {
    writeAtomically(join(this.folder, "state.json"), JSON.stringify(this.state));
  }
}
