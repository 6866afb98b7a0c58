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
    // An alias goes with the file that it leads to, which is checked under its own name.
    if (this.#aliases.has(path)) return false;
    return stampOf(new Disk(this.root).file(path)) !== this.#stamps.get(path);
  }

  /** New files that have a file in place of one of their folders, or a folder in their place. */
  blockedPaths(): GitPath[] {
    const disk = new Disk(this.root);
    return this.changes.filter(({ from }) => !from).map(({ path }) => path)
      .filter((path) => this.obstaclesTo(path, disk).length > 0);
  }

  obstaclesTo(path: GitPath, disk = new Disk(this.root)): GitPath[] {
    const stays = (each: GitPath): boolean =>
      this.planned.get(each) !== null || !this.#found.get(each);
    const files = foldersAbove(path).filter((folder) =>
      Boolean(this.planned.get(folder)) ||
      (disk.status(folder)?.isDirectory() === false && stays(folder))
    );
    if (files.length > 0 || !isReachable(path) || !disk.status(path)) return files;
    return [...disk.walk(this.#aliases.get(path) ?? path)].filter(stays);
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
