/** What the state directory holds for one project: the store that its runs share, and its locks. */
import { createHash } from "node:crypto";
import fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { makePrivateFolder, namesIn, remove, writeAtomically } from "../../system/files.ts";
import { withLock } from "../../system/lock.ts";
import type { Environment } from "../../system/platform.ts";
import { linkObjects, privateGit } from "../git/private-git.ts";
import type { Repository } from "../git/repository.ts";
import { recordSize, sizeOnDisk } from "../usage.ts";
import { TREE, writeTree } from "./compare.ts";
import type { Version } from "./entry.ts";
import { MB } from "./read-files.ts";
import { Store } from "./store.ts";
import { type Rules, type Snapshot, Tracker } from "./tracker.ts";

export function projectFolder(home: string, root: string): string {
  return join(home, "projects", shortHash(root));
}

/** Whoever changes the project's files, or deletes work, holds this lock. */
export function withProjectLock<T>(home: string, root: string, use: () => Promise<T>): Promise<T> {
  return withLock(join(projectFolder(home, root), "lock"), use);
}

export class ProjectStore extends Store {
  constructor(readonly home: string, repository: Repository, env: Environment) {
    super(join(projectFolder(home, repository.root), repository.objectFormat), repository, env);
  }

  /**
   * Takes a snapshot of the project for the user of the folder `user`, with an index that lasts from
   * run to run. With `trackerFolder`, a tracker that goes on from the snapshot is left there.
   */
  snapshot(
    user: string,
    rules: Omit<Rules, "keeps">,
    trackerFolder?: string,
  ): Promise<Snapshot> {
    return withLock(join(dirname(this.folder), "snapshot-lock"), async () => {
      const { repository, home, folder } = this;
      this.#createOnce();
      const name = shortHash(JSON.stringify(repository.untrackedFolder));
      const tracker = new Tracker(this, join(folder, "trackers", name), repository);
      const snapshot = await tracker.take({ ...rules, keeps: "listed" }).catch((error) => {
        // It is only a cache, and may be what is damaged.
        remove(tracker.folder);
        throw error;
      });
      this.#setRef(join("trackers", name), snapshot.indexTree);
      if (!fs.existsSync(join(folder, "refs", refOf(user)))) this.retain(user, [snapshot.tree]);
      if (trackerFolder) tracker.copyTo(trackerFolder);
      if (snapshot.bytesRead > 10 * MB) recordSize(home, folder, ownBytes(folder));
      return snapshot;
    });
  }

  /** Makes the store if no snapshot has, and marks it as being in use. */
  open(user: string): Promise<void> {
    return withLock(join(dirname(this.folder), "snapshot-lock"), () => {
      this.#createOnce();
      return Promise.resolve(this.retain(user, []));
    });
  }

  /** Keeps these snapshots and files, and no others, for as long as the folder `user` exists. */
  retain(user: string, trees: string[], versions: Version[] = []): void {
    const all = [...trees.map((id) => ({ mode: TREE, id })), ...versions];
    const distinct = new Map(all.flatMap((each) => each ? [[each.id, each]] : []));
    this.#setRef(refOf(user), writeTree(this, distinct));
  }

  /** The folders that use the store. */
  get users(): string[] {
    return usersOf(this.home, this.folder);
  }

  #createOnce(): void {
    if (fs.existsSync(this.folder)) return;
    const draft = `${this.folder}.draft`;
    remove(draft);
    const { objects } = new Store(draft, this.repository, this.env).create();
    // The committed files then need no copy, and no `git gc` in the project can take them away.
    linkObjects(join(this.repository.commonDirectory, "objects"), objects);
    fs.renameSync(draft, this.folder);
  }

  #setRef(name: string, tree: string): void {
    const file = join(this.folder, "refs", name);
    makePrivateFolder(dirname(file));
    writeAtomically(file, `${tree}\n`);
  }
}

/** Frees what no run needs in each project's store. `isBusy` is asked about the folders that use it. */
export async function pruneStores(
  home: string,
  env: Environment,
  isBusy: (users: string[]) => boolean,
): Promise<void> {
  for (const name of namesIn(join(home, "projects"))) {
    const project = join(home, "projects", name);
    for (const objectFormat of namesIn(project).filter((each) => /^sha\d+$/.test(each))) {
      const folder = join(project, objectFormat);
      const prune = async (): Promise<void> => {
        const users = usersOf(home, folder);
        if (isBusy(users)) return;
        const gone = users.filter((user) => !fs.existsSync(join(user, "state.json")));
        if (gone.length === users.length) {
          // Half a store must not pass for a whole one.
          remove(`${folder}.draft`);
          fs.renameSync(folder, `${folder}.draft`);
          return remove(`${folder}.draft`);
        }
        if (gone.length === 0) return;
        for (const user of gone) remove(join(folder, "refs", refOf(user)));
        await privateGit(env, folder, folder, { objectFormat, settings: [] }).run(["prune"]);
        recordSize(home, folder, ownBytes(folder));
      };
      await withLock(join(project, "lock"), () => withLock(join(project, "snapshot-lock"), prune))
        // What stays only takes space.
        .catch(() => {});
    }
  }
}

function refOf(user: string): string {
  return join("users", basename(dirname(user)), basename(user));
}

function usersOf(home: string, store: string): string[] {
  const refs = join(store, "refs", "users");
  return namesIn(refs).flatMap((area) =>
    namesIn(join(refs, area)).map((name) => join(home, area, name))
  );
}

/** The packs are the project's own files, under a second name. */
function ownBytes(store: string): number {
  const objects = join(store, "objects");
  return namesIn(objects).filter((name) => name !== "pack")
    .reduce((sum, name) => sum + sizeOnDisk(join(objects, name)), 0);
}

function shortHash(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 24);
}
