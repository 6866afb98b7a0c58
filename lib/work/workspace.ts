/**
 * A run's view of the files that its child works on. All that it knows lies in the state
 * directory, so another process can make a `Workspace` of the same `Site` and go on.
 */
import type { Buffer } from "node:buffer";
import { readBlobs } from "./snapshot/store.ts";
import fs from "node:fs";
import { join, relative } from "node:path";
import { FILE, TURN_PREFIXES } from "../capture/run-directory.ts";
import { messageOf, orUndefined } from "../errors.ts";
import { realPathOfFuture, remove } from "../system/files.ts";
import { pathWithin } from "../system/platform.ts";
import type { Baseline } from "./snapshot/baseline.ts";
import { type Created, createWorktree } from "./worktree/create.ts";
import { describeInPlace, describeWorktree } from "./describe.ts";
import { Disk } from "./snapshot/disk.ts";
import { detach } from "./format-1.ts";
import { Comparison } from "./snapshot/compare.ts";
import { sidesSince } from "./pending.ts";
import { InPlace } from "./in-place.ts";
import { changedMeanwhile, watchProject } from "./meanwhile.ts";
import { NO_WORK, type Place, type Work } from "./outline.ts";
import { type GitPath, toGitPath, toText, withoutSlash } from "./git/paths.ts";
import { findRepository, type Repository } from "./git/repository.ts";
import { type Owner, Shelf } from "./shelf.ts";
import { adoptSetup, putBack, restoreCopies } from "./upkeep.ts";
import type { Worktree } from "./worktree/worktree.ts";

const MOST_LEFT_OUT = 20;

export interface Site extends Owner {
  /** Its files are never work, though it may lie in the project. */
  runDirectory: string;
  project: string;
  readOnly: boolean;
  worktree: { id: string; throwaway: boolean } | null;
  /** Whether the run has a `--setup` command. */
  hasSetup: boolean;
  /** The id of the run whose session or task this one continues. */
  resumes?: string | null;
  /** For a throwaway worktree: it starts from this run's files, and not from the project's. */
  copyOf?: RunRef | null;
  /** For a new worktree: it starts from the project with the work of these runs. */
  after?: RunRef[];
}

export type RunRef = Pick<Owner, "runId" | "worktree">;

export interface ChangedFile {
  /** From the repository's root. */
  path: string;
  kind: "added" | "changed" | "deleted";
}

export interface Copy {
  root: string;
  /** The root of the project that it is a copy of. */
  projectRoot: string;
  /** The folder in it that stands for the run's project. */
  cwd: string;
}

/** The work of the runs in `Site.after` cannot be combined. */
export class WorkConflict extends Error {}

type Warn = (warning: string) => void;

export class Workspace {
  readonly #shelf: Shelf;

  constructor(private readonly site: Site) {
    this.#shelf = new Shelf(site);
  }

  /** Makes or reopens the worktree, and takes the snapshot from before the run. */
  async prepare(): Promise<Place> {
    const { project, worktree, readOnly } = this.site;
    remove(this.#shelf.watchFolder);
    if (worktree) return await this.#enterWorktree(worktree.throwaway || this.#isFirstRun);
    const warnings: string[] = [];
    try {
      warnings.push(...await this.#snapshotProject());
    } catch (error) {
      for (const folder of [this.#shelf.folder, this.#shelf.watchFolder]) {
        orUndefined(() => remove(folder));
      }
      const loss = readOnly ? "" : ", and the run cannot be undone";
      warnings.push(`the changed files are unknown${loss}: ${messageOf(error)}`);
    }
    return { cwd: project, worktree: null, warnings };
  }

  /** After `--setup` has passed: what it made is not work. */
  async finishSetup(): Promise<void> {
    const worktree = await this.#intactWorktree();
    const isNew = worktree.state.startCommit !== null && worktree.state.seen.length === 0 &&
      (this.#isFirstRun || this.site.worktree?.throwaway);
    await (isNew ? adoptSetup : putBack)(worktree);
    worktree.update({ setup: "done" });
  }

  beforeTurn(): Promise<void> {
    return this.reenter();
  }

  beforeCheck(): Promise<string[]> {
    return Promise.resolve([]);
  }

  noteCrash(_lastSeenAt: number): void {}

  async changes(): Promise<ChangedFile[]> {
    if (!this.#shelf.hasState) return [];
    return (await this.#shelf.open()).work.changesSince(0).map(({ path, from, to }) => ({
      path: toText(path),
      kind: !from ? "added" : to ? "changed" : "deleted",
    }));
  }

  async originalOf(path: string): Promise<Buffer | undefined> {
    const { work } = await this.#shelf.open();
    const id = work.chain[0]?.get(toGitPath(path))?.id;
    return id ? (await readBlobs(work.store.git, [id]))[0] : undefined;
  }

  withCopy<T>(_originals: string[], _use: (copy: Copy) => Promise<T>): Promise<T> {
    return Promise.reject(new Error("a scratch copy cannot be made"));
  }

  async diffText(limitBytes: number, _since?: string): Promise<string | undefined> {
    const { work } = await this.#shelf.open();
    const patch = await new Comparison(work.store, ...sidesSince(work, 0)).patch();
    return patch.length > limitBytes ? undefined : patch.toString();
  }

  /** Before every turn but the first, which may come hours and a reboot later. */
  async reenter(): Promise<void> {
    if (this.site.worktree) (await this.#intactWorktree()).update({ isSaved: false });
    else orUndefined(() => this.#shelf.openInPlace().note({ isSaved: false }));
  }

  /**
   * After each turn, also a lost one. `null` outside git. Throws if the run has to fail; trouble
   * that costs only the evidence goes to `warn`.
   */
  async saveWork(warn: Warn): Promise<Work | null> {
    const { worktree: wanted, readOnly, runId, runDirectory } = this.site;
    if (!wanted) {
      if (readOnly) return fs.existsSync(this.#shelf.watchFolder) ? NO_WORK : null;
      return await this.#saveInPlace(warn);
    }
    const worktree = await this.#intactWorktree();
    try {
      await worktree.save();
      return await describeWorktree(worktree, runId, wanted.throwaway ? undefined : runDirectory);
    } catch (error) {
      const reason = `the work could not be saved: ${messageOf(error)}`;
      if (!wanted.throwaway) {
        throw new Error(`${reason}; the child's files are in ${worktree.path}`);
      }
      warn(reason);
      return null;
    }
  }

  /** After a check, also a cut one: what it changed is not work. Safe to repeat. */
  async finishCheck(): Promise<void> {
    if (this.site.worktree) await putBack(await this.#intactWorktree());
    // If this fails, a later turn only counts the check's changes among those of the run.
    else await orUndefined(() => this.#shelf.openInPlace())?.setCheckAside().catch(() => {});
  }

  /**
   * As the run ends, however far it got; safe to repeat. Resolves to what anyone changed in the
   * project during a read-only or worktree run; otherwise, or if that is unknown, to `null`.
   */
  async leave(warn: Warn): Promise<string[] | null> {
    const { worktree, env } = this.site;
    const shelf = this.#shelf;
    if (worktree?.throwaway) shelf.remove();
    if (!worktree && shelf.hasState) await shelf.openInPlace().catchUp();
    try {
      return await changedMeanwhile(shelf.watchFolder, env);
    } catch (error) {
      warn(`what changed in the project meanwhile is unknown: ${messageOf(error)}`);
      return null;
    } finally {
      remove(shelf.watchFolder);
    }
  }

  get #isFirstRun(): boolean {
    return this.site.worktree?.id === this.site.runId;
  }

  /** Returns warnings. */
  async #snapshotProject(): Promise<string[]> {
    const { project, env, readOnly } = this.site;
    const { folder, watchFolder } = this.#shelf;
    const repository = await findRepository(project, env);
    if (!repository) return [];
    const begin = readOnly ? watchProject : InPlace.begin;
    const ours = this.#ownPaths(repository);
    return (await begin(readOnly ? watchFolder : folder, env, repository, ours)).warnings;
  }

  async #saveInPlace(warn: Warn): Promise<Work | null> {
    if (!this.#shelf.hasState) {
      const { project, env } = this.site;
      // An error from git was reported at the start. This is for a run that 0.1.0 began.
      const isInGit = await findRepository(project, env).catch(() => undefined);
      if (isInGit) warn("the changed files are unknown: there is no snapshot from before the run");
      return null;
    }
    try {
      const inPlace = this.#shelf.openInPlace();
      return await describeInPlace(inPlace, await inPlace.save());
    } catch (error) {
      warn(`the changed files are unknown: ${messageOf(error)}`);
      return null;
    }
  }

  async #enterWorktree(isNew: boolean): Promise<Place> {
    const { project, env, runId, hasSetup } = this.site;
    const repository = await findRepository(project, env);
    if (!repository) throw new Error(`${project} is no longer in a git repository`);
    const { worktree, project: baseline, warnings } = isNew
      ? await this.#create(repository)
      : await this.#reopen(repository);
    const needsSetup = hasSetup && worktree.state.setup !== "done";
    const starts = { ...worktree.state.starts, [runId]: worktree.work.last };
    worktree.update({ starts, isSaved: false, setup: needsSetup ? "running" : "done" });
    const cwd = join(worktree.path, relative(repository.root, project));
    fs.mkdirSync(cwd, { recursive: true });
    const made = { path: worktree.path, leftOut: leftOut(baseline, worktree), needsSetup };
    return { cwd, worktree: made, warnings };
  }

  async #create(repository: Repository): Promise<Created> {
    const shelf = this.#shelf;
    const ours = this.#ownPaths(repository);
    shelf.remove();
    try {
      const origin = { env: this.site.env, repository, ours, baselineFolder: shelf.watchFolder };
      return await createWorktree(shelf.folder, origin);
    } catch (error) {
      for (const folder of [shelf.folder, shelf.watchFolder]) orUndefined(() => remove(folder));
      throw new Error(`the worktree could not be made: ${messageOf(error)}`);
    }
  }

  async #reopen(repository: Repository): Promise<Created> {
    const shelf = this.#shelf;
    // An apply or a discard that is under way ends first. A later one sees that this run goes on.
    await shelf.journalOf(repository.root).exclusively(() => Promise.resolve());
    const worktree = await this.#intactWorktree();
    if (worktree.state.setup === "running") await putBack(worktree);
    await worktree.save();
    await detach(worktree);
    const ours = this.#ownPaths(repository);
    const project = await watchProject(shelf.watchFolder, this.site.env, repository, ours);
    return { worktree, project, warnings: await restoreCopies(worktree, project) };
  }

  async #intactWorktree(): Promise<Worktree> {
    const worktree = await this.#shelf.openWorktree();
    if (worktree.isIntact) return worktree;
    throw new Error(
      `the worktree ${worktree.path} is gone: apply its saved work and start a new run`,
    );
  }

  /** Our files in the project. The run's directory may be the project itself, or hold it. */
  #ownPaths({ root }: Repository): GitPath[] {
    const { runDirectory, home, project } = this.site;
    const folders = [runDirectory, realPathOfFuture(home)]
      .filter((folder) => pathWithin(folder, project) === undefined);
    const names = [...Object.values(FILE), ...TURN_PREFIXES.map((prefix) => `${prefix}*`)];
    return [...folders, ...names.map((name) => join(runDirectory, name))]
      .flatMap((path) => pathWithin(root, path) ?? []).map(toGitPath);
  }
}

function leftOut(project: Baseline, worktree: Worktree): string[] {
  const disk = new Disk(worktree.path);
  return project.state.ignored.filter((path) => !disk.status(withoutSlash(path)))
    .slice(0, MOST_LEFT_OUT).map(toText);
}
