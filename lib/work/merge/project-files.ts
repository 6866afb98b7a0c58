/** The project as a merge sees it: its files as they were read, with the changes planned so far. */
import { foldCase, foldersAbove, type GitPath, isReachable } from "../git/paths.ts";
import { Disk, stampOf } from "../snapshot/disk.ts";
import { type Change, changesBetween, type Files } from "../snapshot/entry.ts";
import { readFiles } from "../snapshot/read-files.ts";
import type { Store } from "../snapshot/store.ts";

export class ProjectFiles {
  readonly root: string;
  /** As they will be. */
  readonly planned: Files = new Map();
  readonly #found: Files = new Map();
  readonly #stamps = new Map<GitPath, string>();
  readonly #aliases = new Map<GitPath, GitPath>();

  constructor(readonly store: Store) {
    this.root = store.repository.root;
  }

  get changes(): Change[] {
    return changesBetween(this.#found, this.planned);
  }

  async read(paths: GitPath[]): Promise<void> {
    const disk = new Disk(this.root);
    const unread = paths.filter((path) => !this.#found.has(path));
    for (const path of unread) this.#stamps.set(path, stampOf(disk.file(path)));
    for (const [path, version] of await readFiles(this.store, this.root, unread)) {
      this.#found.set(path, version);
      this.planned.set(path, version);
    }
    for (const [alias, own] of aliasesAmong(disk, unread.filter((path) => this.#found.get(path)))) {
      this.#aliases.set(alias, own);
      this.#stamps.set(alias, stampOf(undefined));
      for (const files of [this.#found, this.planned]) files.set(alias, null);
    }
  }

  /** Returns what `plan` adds to the changes planned so far. */
  async changesBy(plan: () => Promise<unknown>): Promise<Change[]> {
    const before = new Map(this.planned);
    await plan();
    return changesBetween(new Map([...this.#found, ...before]), this.planned);
  }

  /** Drops what was planned for these files. */
  leaveAlone(paths: GitPath[]): void {
    for (const path of paths) this.planned.set(path, this.#found.get(path) ?? null);
  }

  /** Whether someone has written the file since it was read. */
  isStale(path: GitPath): boolean {
    return stampOf(new Disk(this.root).file(path)) !== this.#stamps.get(path);
  }

  /** New files that have a file in place of one of their folders, or a folder in their place. */
  blockedPaths(): GitPath[] {
    const disk = new Disk(this.root);
    const stays = (path: GitPath): boolean =>
      this.planned.get(path) !== null || !this.#found.get(path);
    const blocksAsFolder = (path: GitPath): boolean =>
      Boolean(this.planned.get(path)) ||
      (disk.status(path)?.isDirectory() === false && stays(path));
    const isOccupied = (path: GitPath): boolean =>
      isReachable(path) && disk.status(path) !== undefined &&
      [...disk.walk(this.#aliases.get(path) ?? path)].some(stays);
    return this.changes.filter(({ from }) => !from).map(({ path }) => path)
      .filter((path) => foldersAbove(path).some(blocksAsFolder) || isOccupied(path));
  }
}

/**
 * Pairs of a path that only leads to a file because case is ignored, and that file's own path. Were
 * they taken for two files, a rename from one to the other would delete both.
 */
function aliasesAmong(disk: Disk, paths: GitPath[]): [alias: GitPath, own: GitPath][] {
  const spellings = new Map<string, GitPath[]>();
  for (const path of paths) {
    spellings.set(foldCase(path), [...spellings.get(foldCase(path)) ?? [], path]);
  }
  return [...spellings.values()].filter(({ length }) => length > 1).flatMap((group) => {
    const own = group.find((path) => disk.isSpelled(path)) ?? group[0] ?? "";
    return group.filter((path) => path !== own && !disk.isSpelled(path))
      .map((alias): [GitPath, GitPath] => [alias, own]);
  });
}
