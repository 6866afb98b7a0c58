/**
 * A folder's files at one moment, and what has changed since. It compares with a frozen copy of
 * the index, so staging, commits and checkouts in between hide nothing. Only the files that git
 * could not give back are copied at the start.
 */
import fs from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import { messageOf, orUndefined } from "../../errors.ts";
import { remove, writeAtomically } from "../../system/files.ts";
import { type Environment, pathWithin } from "../../system/platform.ts";
import { Disk, stampOf } from "./disk.ts";
import { type Change, type Files, filesSchema, isKept, isSame } from "./entry.ts";
import type { Git } from "../git/git.ts";
import { present, respelledFiles, untrackedFiles } from "./listing.ts";
import { foldCase, type GitPath, onDisk, within, withoutSlash } from "../git/paths.ts";
import { freeze, pinObjects, privateGit } from "../git/private-git.ts";
import { type Limits, readFiles } from "./read-files.ts";
import { findRepository, isOn, type Repository, repositorySchema } from "../git/repository.ts";
import { readState } from "../state-file.ts";
import type { Store } from "./store.ts";
import { hiddenPaths, survey } from "./survey.ts";
import { recoverTracked } from "./tracked-files.ts";

const paths = z.array(z.string());

const stateSchema = z.object({
  /** The repository, then its submodules and nested clones. Each has a frozen git directory. */
  parts: z.array(
    z.object({ prefix: z.string(), repository: repositorySchema, hasHidden: z.boolean() }),
  ),
  /** The versions at the start that are known so far. */
  known: filesSchema,
  /** Files whose changes the index would not show. */
  watched: paths,
  /** Ignored at the start, so never new, whatever becomes of the rule. */
  ignored: paths,
  /** Our own files and folders. One that ends in `*` is the start of a name. */
  ours: paths,
  /** Files that differed from the last commit, each with its blob there. */
  uncommitted: z.array(z.tuple([z.string(), z.nullable(z.string())])),
});
type State = z.infer<typeof stateSchema>;
type Part = State["parts"][number];

export interface Looking {
  store: Store;
  limits: Limits;
  /** Files that count even if they are ignored. */
  also?: Promise<GitPath[]>;
  /** Whether a folder that cannot be listed is an error. */
  isStrict?: boolean;
}

export class Baseline {
  readonly known: Files;
  /** From its taking: nested repositories that were passed over. */
  readonly warnings: string[] = [];

  constructor(readonly folder: string, private readonly env: Environment, readonly state: State) {
    this.known = new Map(state.known);
  }

  static open(folder: string, env: Environment): Baseline | undefined {
    const state = readState(join(folder, "baseline.json"), stateSchema);
    return state && new Baseline(folder, env, state);
  }

  static async take(
    folder: string,
    repository: Repository,
    ours: GitPath[],
    { store, limits }: Looking,
  ): Promise<Baseline> {
    const state: State = { parts: [], known: [], watched: [], ignored: [], ours, uncommitted: [] };
    const baseline = new Baseline(folder, store.env, state);
    await baseline.#addPart(repository, "");
    const isOurs = baseline.#ownFileTest();
    state.watched = [...new Set(state.watched)].filter((path) => !isOurs(path));
    state.uncommitted = state.uncommitted.filter(([path]) => !isOurs(path));
    state.ignored = state.ignored.filter((path) => !isOurs(path));
    baseline.adopt(await readFiles(store, repository.root, state.watched, limits));
    baseline.save();
    return baseline;
  }

  get root(): string {
    return this.state.parts[0]?.repository.root ?? "";
  }

  gitDirectoryOf(part: number): string {
    return join(this.folder, `git-${part}`);
  }

  gitOf(part: number): Git {
    const repository = this.state.parts[part]?.repository;
    if (!repository) throw new Error(`${this.folder} is damaged`);
    // The index and the objects can be read even when the folder is gone.
    const workTree = fs.existsSync(repository.root) ? repository.root : this.folder;
    return privateGit(this.env, this.gitDirectoryOf(part), workTree, repository);
  }

  /** The part that a file belongs to. */
  partOf(path: GitPath): number {
    return this.state.parts.findLastIndex(({ prefix }) => path.startsWith(prefix));
  }

  /** Takes these versions as those of the start. */
  adopt(files: Files): void {
    for (const [path, version] of files) this.known.set(path, version);
  }

  save(): void {
    const state = { ...this.state, known: [...this.known] };
    writeAtomically(join(this.folder, "baseline.json"), JSON.stringify(state));
  }

  remove(): void {
    remove(join(this.folder, "baseline.json"));
    remove(this.folder);
  }

  /** What differs now. Both sides are put in the store; after a scratch store, do not `save`. */
  async changes({ store, limits, also, isStrict = false }: Looking): Promise<Change[]> {
    if (!fs.existsSync(this.root)) throw new Error(`${this.root} is gone`);
    const listings = this.state.parts.map((_, at) => this.#suspects(at, isStrict));
    const lists = await Promise.all([...listings, also ?? []]);
    const isOurs = this.#ownFileTest();
    const isAlias = this.#aliasTest();
    const suspects = [...new Set([...lists.flat(), ...this.state.watched])]
      .filter((path) => !isOurs(path) && !isAlias(path) && !this.#isUntouchedGiant(path)).sort();
    const [now] = await Promise.all([
      readFiles(store, this.root, suspects, { file: limits.file, total: Infinity }),
      this.#recover(suspects.filter((path) => !this.known.has(path)), store, limits),
    ]);
    return suspects
      .map((path) => ({ path, from: this.known.get(path) ?? null, to: now.get(path) ?? null }))
      .filter(({ from, to }) => !isSame(from, to));
  }

  async #addPart(repository: Repository, prefix: GitPath): Promise<void> {
    const { state } = this;
    const part: Part = { prefix, repository, hasHidden: false };
    const at = state.parts.push(part) - 1;
    const gitDirectory = this.gitDirectoryOf(at);
    freeze(repository, gitDirectory);
    // Deleting a nested clone deletes its objects too.
    if (at > 0 && pathWithin(repository.root, repository.commonDirectory) !== undefined) {
      pinObjects(repository, join(gitDirectory, "objects"));
    }
    const found = await survey(this.gitOf(at), gitDirectory);
    const disk = new Disk(repository.root);
    part.hasHidden = found.hidden.length > 0;
    const watched = [
      ...found.uncommitted.keys(),
      ...found.filtered,
      ...present(disk, found.hidden),
    ];
    for (const path of watched) state.watched.push(prefix + path);
    for (const path of found.ignored) state.ignored.push(prefix + path);
    for (const [path, blob] of found.uncommitted) state.uncommitted.push([prefix + path, blob]);

    const isOurs = this.#ownFileTest();
    const passOver = (error: unknown): undefined => void this.warnings.push(messageOf(error));
    for (const path of new Set(found.nested.filter((path) => !isOurs(prefix + path)))) {
      const folder = onDisk(repository.root, path);
      const isRepository = disk.isFolder(path) && fs.existsSync(join(folder, ".git"));
      const inner = isRepository
        ? await findRepository(folder, this.env).catch(passOver)
        : undefined;
      if (inner?.root === folder) await this.#addPart(inner, `${prefix}${path}/`);
      else state.ignored.push(`${prefix}${path}/`);
    }
  }

  /** The files of one part that may have changed. */
  async #suspects(at: number, isStrict: boolean): Promise<GitPath[]> {
    const { prefix = "", hasHidden = false } = this.state.parts[at] ?? {};
    const git = this.gitOf(at);
    const prefixed = (path: GitPath): GitPath => prefix + path;
    if (!new Disk(this.root).isFolder(withoutSlash(prefix))) {
      return (await git.list(["ls-files", "-z"])).map(prefixed);
    }
    const isPart = new Set(this.state.parts.map((part) => part.prefix));
    const isPassedOver = within([...this.state.ignored, ...this.state.ours]);
    const skips = (path: GitPath): boolean =>
      isPart.has(prefix + path) || isPassedOver(prefix + path);
    const lists = await Promise.all([
      git.list(["ls-files", "-z", "--modified"]),
      untrackedFiles(git, "", skips, isStrict),
      hasHidden ? hiddenPaths(git).then((hidden) => present(new Disk(git.cwd), hidden)) : [],
    ]);
    const respelled = this.#ignoresCase ? await respelledFiles(git, lists[0]) : [];
    return [...lists.flat(), ...respelled].map(prefixed);
  }

  async #recover(unknown: GitPath[], store: Store, limits: Limits): Promise<void> {
    const { parts } = this.state;
    const owners = unknown.map((path) => this.partOf(path));
    for (const [at, { prefix, repository }] of parts.entries()) {
      const own = unknown.filter((_, index) => owners[index] === at)
        .map((path) => path.slice(prefix.length));
      if (own.length === 0) continue;
      const files = await recoverTracked(this.gitOf(at), repository, own, store, limits.file);
      for (const [path, version] of files) this.known.set(prefix + path, version);
    }
  }

  #ownFileTest(): (path: GitPath) => boolean {
    const { ours } = this.state;
    const isInside = within(ours);
    const starts = ours.filter((path) => path.endsWith("*")).map((path) => path.slice(0, -1));
    return (path) => isInside(path) || starts.some((start) => path.startsWith(start));
  }

  get #ignoresCase(): boolean {
    return this.state.parts.some(({ repository }) => isOn(repository, "core.ignorecase", false));
  }

  /** Where case is ignored, a file that is spelled anew is not new: `undo` would delete it. */
  #aliasTest(): (path: GitPath) => boolean {
    if (!this.#ignoresCase) return () => false;
    const existing = this.state.watched.filter((path) => this.known.get(path));
    const stillThere = new Set(present(new Disk(this.root), existing).map(foldCase));
    return (path) => !this.known.has(path) && stillThere.has(foldCase(path));
  }

  /** A file that was not kept is compared by its size and time. */
  #isUntouchedGiant(path: GitPath): boolean {
    const start = this.known.get(path) ?? null;
    if (isKept(start)) return false;
    return start?.id === orUndefined(() => stampOf(new Disk(this.root).file(path)));
  }
}
