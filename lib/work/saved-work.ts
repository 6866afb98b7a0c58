/**
 * A run's work: the versions that its files went through, each whole in the project's store. It
 * needs neither a session nor a folder, so it can be shown, merged, or laid over another snapshot.
 */
import { basename, join } from "node:path";
import * as z from "zod/mini";
import { orUndefined } from "../errors.ts";
import { makePrivateFolder, writeAtomically } from "../system/files.ts";
import type { Environment } from "../system/platform.ts";
import type { GitPath } from "./git/paths.ts";
import { type Repository, repositorySchema } from "./git/repository.ts";
import { applicationSchema } from "./merge/applied.ts";
import { removalSchema } from "./merge/user-changes.ts";
import { runRefSchema, workFolderOf } from "./site.ts";
import {
  type Change,
  changesBetween,
  type Files,
  filesSchema,
  isSame,
  sideOf,
  versionsOf,
} from "./snapshot/entry.ts";
import { ProjectStore } from "./snapshot/project-store.ts";
import { readState } from "./state-file.ts";

export const WORK_FILE = "state.json";

const text = z.nullable(z.string());

const stateSchema = z.object({
  format: z.literal(3),
  /** The project, as it was at the start. */
  repository: repositorySchema,
  branch: text,
  isInPlace: z.boolean(),
  /** The runs whose work this builds on: those that it came after, or in place its earlier parts. */
  earlier: z.array(runRefSchema),
  /** Whether a run has begun with this work, which spares a look at all the others. */
  isBuiltOn: z.optional(z.boolean()),
  /** The snapshot that the work began from; `null` if that is not known. */
  start: text,
  /** The run's files after each turn that changed any. */
  snapshots: z.array(z.string()),
  /** In place, the same once a check has changed them; `null` if none has since. */
  afterCheck: z._default(text, null),
  /** The first version of every file that has ever changed. */
  base: filesSchema,
  /** The work as it grew. Each holds the files that differ from `base`. */
  versions: z.array(filesSchema),
  /** What has been written to the project and not been undone; `null` if nothing ever was. */
  applications: z.nullable(z.array(applicationSchema)),
  /** The writes that `undo` last took back for each file, with the time when it did. */
  undone: z._default(z.array(applicationSchema), []),
  /** The latest version that was ever written, even if it has been undone. */
  furthestApplied: z._default(z.number(), 0),
  /** Uncommitted changes of the user's that the work has removed from the project. */
  removals: z.array(removalSchema),
});
export type WorkState = z.infer<typeof stateSchema>;

export interface Location {
  env: Environment;
  /** The state directory. */
  home: string;
  /** The work's own folder in it. */
  folder: string;
}

export class SavedWork {
  readonly folder: string;
  readonly env: Environment;
  readonly store: ProjectStore;

  private constructor({ folder, env, home }: Location, public state: WorkState) {
    this.folder = folder;
    this.env = env;
    this.store = new ProjectStore(home, state.repository, env);
  }

  static open(location: Location): SavedWork | undefined {
    const state = readState(join(location.folder, WORK_FILE), stateSchema);
    return state && new SavedWork(location, state);
  }

  /** It is in memory until `save`. */
  static begin(
    location: Location,
    state: Pick<WorkState, "repository" | "isInPlace"> & Partial<WorkState>,
  ): SavedWork {
    makePrivateFolder(location.folder);
    const lists = { earlier: [], snapshots: [], base: [], versions: [], removals: [], undone: [] };
    const unknown = {
      branch: null,
      start: null,
      afterCheck: null,
      applications: null,
      furthestApplied: 0,
    };
    return new SavedWork(location, { format: 3, ...lists, ...unknown, ...state });
  }

  get repository(): Repository {
    return this.state.repository;
  }

  /** The files at the start, then in each version. All have the same paths. */
  get chain(): Files[] {
    const { base, versions } = this.state;
    return [[], ...versions].map((version) => new Map([...base, ...version]));
  }

  /** The position of the last version in the chain. */
  get last(): number {
    return this.state.versions.length;
  }

  /** The run's files as it leaves them. */
  get snapshot(): string | null {
    return this.state.snapshots.at(-1) ?? this.state.start;
  }

  /** The works of the project's other runs. */
  others(): SavedWork[] {
    const { env, store: { home, users } } = this;
    return users.filter((folder) => basename(folder) !== this.runId)
      .flatMap((folder) => orUndefined(() => SavedWork.open({ env, home, folder })) ?? []);
  }

  /** Whether this worktree began with the other's work. */
  buildsOn({ runId }: SavedWork): boolean {
    return this.state.earlier.some(({ worktree }) => worktree?.id === runId);
  }

  /** The id of the run that began it. */
  get runId(): string {
    return basename(this.folder);
  }

  /** Those of the works in `earlier` that have been written to the project and not been undone. */
  appliedEarlier(): SavedWork[] {
    const { env, store: { home } } = this;
    return this.state.earlier
      .flatMap((run) =>
        orUndefined(() => SavedWork.open({ env, home, folder: workFolderOf(home, run) })) ?? []
      )
      .filter((work) => work.written.length > 0);
  }

  /** What has been written to the project and not been undone, oldest first. */
  get written(): Change[] {
    return this.state.applications?.flatMap(({ changes }) => changes) ?? [];
  }

  /** From a version to the last. */
  changesSince(version: number): Change[] {
    const { chain } = this;
    return changesBetween(chain[version] ?? new Map(), chain[this.last] ?? new Map());
  }

  /** Makes these changes from the start the last version. */
  advance(changes: Change[]): void {
    const { base, versions } = this.state;
    const [from, to] = [sideOf(changes, "from"), sideOf(changes, "to")];
    // A version that was made from another start would, as a base for merging, undo the difference.
    const starts = new Map(base);
    const isStale = (path: GitPath): boolean =>
      from.has(path) && !isSame(from.get(path), starts.get(path));
    const earlier = versions.map((files) => files.filter(([path]) => !isStale(path)));
    this.state.base = [...new Map([...base, ...from])];
    this.state.versions = [...earlier, [...to]];
    if (this.changesSince(earlier.length).length === 0) this.state.versions = earlier;
  }

  noteSnapshot(tree: string): void {
    if (tree !== this.snapshot) this.state.snapshots.push(tree);
  }

  save(): void {
    const { start, afterCheck, snapshots, base, versions, applications, removals } = this.state;
    const written = [...applications ?? [], ...this.state.undone].flatMap((
      { changes, intended },
    ) => [
      ...versionsOf(changes),
      ...intended.map(([, version]) => version),
    ]);
    this.store.retain(
      this.folder,
      [start, afterCheck, ...snapshots].flatMap((tree) => tree ?? []),
      [
        ...[base, ...versions].flat().map(([, version]) => version),
        ...written,
        ...removals.map(({ from }) => from),
      ],
    );
    const applied = applications?.at(-1)?.version ?? 0;
    this.state.furthestApplied = Math.max(this.state.furthestApplied, applied);
    writeAtomically(join(this.folder, WORK_FILE), JSON.stringify(this.state));
  }
}
