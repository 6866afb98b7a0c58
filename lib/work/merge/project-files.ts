/** The project as a merge sees it: its files as they were read, with the changes planned so far. */
import { Disk, stampOf } from "../snapshot/disk.ts";
import { type Change, changesBetween, type Files, isKept } from "../snapshot/entry.ts";
import { foldCase, foldersAbove, type GitPath, isReachable } from "../git/paths.ts";
import { freeze, inTemporaryFolder, privateGit, UNTRACKED } from "../git/private-git.ts";
import { MB, NO_LIMITS, readFiles, unreadable } from "../snapshot/read-files.ts";
import type { Store } from "../snapshot/store.ts";

/** A moved file is looked for among new files up to these sizes. */
const MOVE_LIMITS = { file: 8 * MB, total: 64 * MB };

export class ProjectFiles {
  readonly root: string;
  /** As they will be. */
  readonly planned: Files = new Map();
  readonly #found: Files = new Map();
  readonly #stamps = new Map<GitPath, string>();
  readonly #aliases = new Map<GitPath, GitPath>();

  /** `wasThere` are uncommitted files from before the run. */
  constructor(readonly store: Store, private readonly wasThere: GitPath[]) {
    this.root = store.repository.root;
  }

  get changes(): Change[] {
    return changesBetween(this.#found, this.planned);
  }

  async read(paths: GitPath[]): Promise<void> {
    const disk = new Disk(this.root);
    const unread = paths.filter((path) => !this.#found.has(path));
    for (const path of unread) this.#stamps.set(path, stampOf(disk.file(path)));
    for (const [path, version] of await readFiles(this.store, this.root, unread, NO_LIMITS)) {
      if (!isKept(version)) throw unreadable(this.root, path);
      this.#found.set(path, version);
      this.planned.set(path, version);
    }
    for (const [alias, own] of aliasesAmong(disk, unread.filter((path) => this.#found.get(path)))) {
      this.#aliases.set(alias, own);
      this.#stamps.set(alias, stampOf(undefined));
      for (const files of [this.#found, this.planned]) files.set(alias, null);
    }
  }

  /** Drops what was planned for these files. */
  leaveAlone(paths: GitPath[]): void {
    for (const path of paths) this.planned.set(path, this.#found.get(path) ?? null);
  }

  /** Whether someone has written the file since it was read. */
  isStale(path: GitPath): boolean {
    return stampOf(new Disk(this.root).file(path)) !== this.#stamps.get(path);
  }

  /** Files that the project has gained since the run began: where a missing file may have gone. */
  async newFiles(): Promise<Files> {
    const { repository, env } = this.store;
    const lists = await inTemporaryFolder(async (folder) => {
      freeze(repository, folder);
      const git = privateGit(env, folder, this.root, repository);
      const added = repository.head
        ? ["diff-index", "-z", "--cached", "--name-only", "--diff-filter=A", repository.head]
        : ["ls-files", "-z"];
      // If the commit of that time is gone, a move goes unseen and counts as a deletion.
      return await Promise.all([git.list(UNTRACKED), git.list(added).catch(() => [])]);
    });
    const old = new Set(this.wasThere);
    const paths = lists.flat().filter((path) => !path.endsWith("/") && !old.has(path));
    const files = await readFiles(this.store, this.root, paths, MOVE_LIMITS);
    return new Map([...files].filter(([, version]) => version && isKept(version)));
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
