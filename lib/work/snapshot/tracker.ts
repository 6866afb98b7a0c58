/**
 * Takes snapshots of a folder. A snapshot is the id of a tree in our store that has every file's
 * exact bytes. An index of our own spares reading the files that have not been touched.
 */
import fs from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import { orUndefined } from "../../errors.ts";
import { makePrivateFolder, readOrEmpty, remove, writeAtomically } from "../../system/files.ts";
import { parseJson } from "../../text/json.ts";
import { type Git, recordsOf } from "../git/git.ts";
import { type GitPath, isReachable, nulSeparated } from "../git/paths.ts";
import { copyIndex } from "../git/private-git.ts";
import type { Repository } from "../git/repository.ts";
import { treeChanges } from "./compare.ts";
import { Disk, stampOf } from "./disk.ts";
import { withEdits } from "./edit-tree.ts";
import { type Change, type Entry, type Files, isKept, MODE, type Version } from "./entry.ts";
import { type Limits, pastLimits } from "./limits.ts";
import { listFiles, type Listing, type ListingRules, type Surroundings } from "./listing.ts";
import { aliases, compareLists } from "./names.ts";
import { canRead } from "./read-files.ts";
import type { Store } from "./store.ts";

export interface Rules extends ListingRules {
  /** Without them, every file is kept. */
  limits?: Limits;
  /**
   * Which files of the previous snapshot stay: those that git still lists, those that exist even if
   * they are ignored by now, or all, since the folder has been emptied to save space.
   */
  keeps: "listed" | "existing" | "all";
  /** Whether the index must hold the snapshot afterwards. Otherwise it may lag by a few edits. */
  updatesIndex?: boolean;
}

export interface Snapshot extends Surroundings {
  tree: string;
  /** What the index holds, which the next snapshot builds on. */
  indexTree: string;
  /** The size of the files that had to be read. */
  bytesRead: number;
}

const notesSchema = z.object({
  /** What the index holds; `null` while it is being changed. */
  tree: z.nullable(z.string()),
  /** Those that a new file would not get. git records only the run bit. */
  permissions: z.array(z.tuple([z.string(), z.number()])),
});
type Notes = z.infer<typeof notesSchema>;

const NOTES = "notes.json";
/** The paths in the index, which spares a process. It is valid with `tree` in the notes. */
const NAMES = "names";

export class Tracker {
  /** `folder` is for its own files. `repository` has the files, and the rules for which count. */
  constructor(readonly store: Store, readonly folder: string, readonly repository: Repository) {}

  /** Works on the files, with our index. */
  get git(): Git {
    const index = join(this.folder, "index");
    return this.store.git.on(this.repository.root).with({ GIT_INDEX_FILE: index });
  }

  /** Of the files in the last snapshot that have other permissions than a new file would get. */
  get permissions(): Map<GitPath, number> {
    return new Map(this.#readNotes().permissions);
  }

  /** A tracker that goes on from here, and leaves this one as it is. */
  copyTo(folder: string, store = this.store): Tracker {
    remove(folder);
    makePrivateFolder(folder);
    copyIndex(this.folder, folder);
    orUndefined(() => fs.copyFileSync(join(this.folder, NAMES), join(folder, NAMES)));
    const copy = new Tracker(store, folder, this.repository);
    copy.#writeNotes(this.#readNotes());
    return copy;
  }

  /** Only one process at a time may take a snapshot with the same tracker. */
  async take(rules: Rules): Promise<Snapshot> {
    const { git, repository, store } = this;
    makePrivateFolder(this.folder);
    // A git that was killed has left it.
    remove(join(this.folder, "index.lock"));
    const notes = this.#readNotes();
    const [touched, listing, indexed] = await Promise.all([
      this.#touched(),
      listFiles(repository, store.env, rules),
      this.#names(notes),
    ]);
    const { entries, toRead } = await this.#plan(listing, indexed, touched, rules);
    const permissions = this.#permissionsAfter(notes, entries, toRead);
    const mayLag = entries.size === 0 && (!rules.updatesIndex || toRead.size === 0);
    let tree = notes.tree && mayLag &&
      await withEdits(store, repository.root, notes.tree, toRead, touched).catch(() => undefined);
    if (tree) this.#writeNotes({ tree: notes.tree, permissions });
    else {
      this.#writeNotes({ tree: null, permissions });
      remove(join(this.folder, NAMES));
      await this.#update(entries, toRead);
      const [written, names] = await Promise.all([
        git.line(["write-tree", "--missing-ok"]),
        git.run(["ls-files", "-z"]),
      ]);
      writeAtomically(join(this.folder, NAMES), names);
      this.#writeNotes({ tree: tree = written, permissions });
    }
    const { ignored, nested, foreign, unpopulated, warnings } = listing;
    const bytesRead = [...toRead.values()].reduce((sum, { size }) => sum + size, 0);
    return {
      tree,
      indexTree: this.#readNotes().tree ?? tree,
      ignored,
      nested,
      foreign,
      unpopulated,
      warnings,
      bytesRead,
    };
  }

  /** Takes a snapshot, and compares it with the previous one, `tree`, permissions included. */
  async changesSince(tree: string, rules: Rules): Promise<Snapshot & { changes: Change[] }> {
    const before = this.permissions;
    const snapshot = await this.take(rules);
    const after = this.permissions;
    const withPermissions = (version: Version, permissions?: number): Version =>
      version && permissions !== undefined ? { ...version, permissions } : version;
    const changes = (await treeChanges(this.store.git, tree, snapshot.tree))
      .map(({ path, from, to }) => ({
        path,
        from: withPermissions(from, before.get(path)),
        to: withPermissions(to, after.get(path)),
      }));
    return { ...snapshot, changes };
  }

  async #names({ tree }: Notes): Promise<GitPath[]> {
    const saved = tree && orUndefined(() => fs.readFileSync(join(this.folder, NAMES)));
    return saved ? recordsOf(saved) : await this.git.list(["ls-files", "-z"]);
  }

  /** The files whose size, times or mode are not as the index has them, each with its entry. */
  async #touched(): Promise<Map<GitPath, Entry>> {
    const output = await this.git.run(["diff-files", "-z", "--raw", "--ignore-submodules=dirty"]);
    const records = output.toString("latin1").matchAll(/:(\d+) \d+ (\w+) \w+ \w\0([^\0]+)\0/g);
    return new Map(
      Array.from(records, ([, mode = "", id = "", path = ""]) => [path, { mode, id }]),
    );
  }

  /** The entries to set or remove in the index, and the files that git has to read. */
  async #plan(
    { tracked, untracked, skipped }: Listing,
    indexed: GitPath[],
    touched: Map<GitPath, Entry>,
    { keeps, limits }: Rules,
  ): Promise<{ entries: Files; toRead: Map<GitPath, fs.Stats> }> {
    const disk = new Disk(this.repository.root);
    const { added, unlisted } = compareLists(indexed, tracked.concat(untracked));
    const dropped = [...keeps === "listed" ? unlisted : [], ...aliases(disk, indexed, added)];
    const isDropped = new Set(dropped);
    const isAdded = new Set(added);
    // A file that leaves a sparse checkout during a run has not been deleted.
    const staysIfMissing = new Set(keeps === "listed" ? [] : skipped);
    const entries: Files = new Map(dropped.filter((p) => !isAdded.has(p)).map((p) => [p, null]));
    const toRead = new Map<GitPath, fs.Stats>();
    // Only git can reach a file whose name is not UTF-8. It takes the root's status here.
    const statusOf = (path: GitPath): fs.Stats | undefined =>
      isReachable(path) ? orUndefined(() => disk.file(path)) : disk.status("");

    for (const path of [...touched.keys(), ...added].filter((path) => !isDropped.has(path))) {
      const [status, entry] = [statusOf(path), touched.get(path)];
      if (status) {
        const staysUnkept = limits && entry && !isKept(entry) && entry.id === this.#mark(status).id;
        if (!staysUnkept) toRead.set(path, status);
      } else if (entry && keeps !== "all" && !staysIfMissing.has(path)) entries.set(path, null);
    }
    const past = limits &&
      await pastLimits(toRead, untracked, limits, this.repository, this.store.env);
    for (const path of past ?? []) {
      entries.set(path, this.#mark(toRead.get(path)));
      toRead.delete(path);
    }
    return { entries, toRead };
  }

  async #update(entries: Files, toRead: Map<GitPath, fs.Stats>): Promise<void> {
    const { git, store } = this;
    const read = async (paths: GitPath[]): Promise<void> => {
      const args = ["update-index", "-z", "--add", "--remove", "--replace", "--stdin"];
      if (paths.length > 0) await git.run(args, nulSeparated(paths.sort()));
    };
    await store.setEntries(git, entries);
    // One file that git cannot open, or that is being written, fails all of them.
    await read([...toRead.keys()]).catch(async () => {
      const disk = new Disk(this.repository.root);
      const closed: Files = new Map(
        [...toRead].filter(([path]) => isReachable(path) && !canRead(disk, path))
          .map(([path, status]) => [path, this.#mark(status)]),
      );
      await store.setEntries(git, closed);
      await read([...toRead.keys()].filter((path) => !closed.has(path)));
    });
  }

  /** Stands for a file of which we hold no copy. */
  #mark(status: fs.Stats | undefined): Entry {
    return { mode: MODE.notKept, id: this.store.hashOf(stampOf(status)) };
  }

  #permissionsAfter(
    notes: Notes,
    entries: Files,
    toRead: Map<GitPath, fs.Stats>,
  ): Notes["permissions"] {
    // A file that we made shows the umask.
    const plain = fs.statSync(join(this.store.folder, "HEAD")).mode & 0o666;
    const usual = [plain, plain | (plain & 0o444) >> 2];
    const unusual = [...toRead].filter(([, status]) => status.isFile())
      .map(([path, { mode }]): [GitPath, number] => [path, mode & 0o7777])
      .filter(([, permissions]) => !usual.includes(permissions));
    return notes.permissions.filter(([path]) => !entries.has(path) && !toRead.has(path))
      .concat(unusual);
  }

  #readNotes(): Notes {
    return parseJson(readOrEmpty(join(this.folder, NOTES)), notesSchema) ??
      { tree: null, permissions: [] };
  }

  #writeNotes(notes: Notes): void {
    writeAtomically(join(this.folder, NOTES), JSON.stringify(notes));
  }
}
