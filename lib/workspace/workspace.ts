/**
 * A run's view of the files that its child works on. All that it knows lies in the state
 * directory, so another process can make a `Workspace` of the same `Site` and go on.
 */
import fs from "node:fs";
import { join, relative } from "node:path";
import * as z from "zod/mini";
import { FILE, RunDirectory, TURN_PREFIXES } from "../capture/run-directory.ts";
import { type Environment, pathWithin } from "../system/platform.ts";
import { watchChanges } from "./changes.ts";
import { findRepository } from "./repository.ts";
import { removeWorktree, Worktree } from "./worktree.ts";

export interface Site {
  env: Environment;
  /** The state directory. */
  home: string;
  runId: string;
  /** Its files are never work, though it may lie in the project. */
  runDirectory: string;
  project: string;
  readOnly: boolean;
  /** Its `id` is that of the run that made it; a resume shares it. */
  worktree: { id: string; throwaway: boolean } | null;
}

const paths = z.array(z.string());

/** Where the child starts. Stored in the run's record. */
export const placeSchema = z.object({
  cwd: z.string(),
  worktree: z.nullable(z.object({
    path: z.string(),
    /** Ignored files and folders that did not come along. */
    leftOut: paths,
    needsSetup: z.boolean(),
  })),
  warnings: z.array(z.string()),
});
export type Place = z.infer<typeof placeSchema>;

/** A run's work at one moment, with paths from the repository's root. Stored in its record. */
export const workSchema = z.object({
  /** What differs between this run's start and now. */
  changed: paths,
  /** What `diff` shows: for a worktree, all that `apply` would bring. */
  files: paths,
  linesAdded: z.number(),
  linesRemoved: z.number(),
  /** A worktree holds work that the project lacks. */
  unapplied: z.boolean(),
  /** New files under an ignore rule, which `apply` does not bring. */
  ignored: paths,
  /** Commits that the child left behind, each as a short id and its subject. */
  commits: z.array(z.string()),
  /** Files whose uncommitted changes a child in place has thrown away. */
  thrownAway: paths,
  /** Changed files of which we hold no copy, so that `undo` cannot restore them. */
  notKept: paths,
});
export type Work = z.infer<typeof workSchema>;

export class Workspace {
  #listChanges: (() => Promise<string[]>) | undefined;
  #start: string | undefined;

  constructor(private readonly site: Site) {}

  get #folder(): string {
    return join(this.site.home, "worktrees", this.site.worktree?.id ?? "none");
  }

  /** Makes or reopens the worktree, and takes the snapshot from before the run. */
  async prepare(): Promise<Place> {
    const { project, worktree, readOnly } = this.site;
    const repository = await findRepository(project);
    if (!worktree) {
      if (repository && readOnly) this.#listChanges = () => Promise.resolve([]);
      else if (repository) {
        const list = await watchChanges(repository);
        this.#listChanges = async () =>
          (await list()).filter((path) => !this.#isOurs(join(repository.root, path)));
      }
      return { cwd: project, worktree: null, warnings: [] };
    }
    let copy = worktree.throwaway ? undefined : Worktree.open(this.#folder);
    if (!copy) {
      if (!repository) throw new Error(`${project} is no longer in a git repository`);
      copy = await Worktree.create(this.#folder, repository, this.#ownFolders());
    }
    this.#start = await copy.saveWork();
    const cwd = join(copy.path, relative(copy.state.repository.root, project));
    fs.mkdirSync(cwd, { recursive: true });
    const made = { path: copy.path, leftOut: copy.state.leftOut, needsSetup: false };
    return { cwd, worktree: made, warnings: [] };
  }

  /** After `--setup` has passed: what it made is not work. */
  async finishSetup(): Promise<void> {
    await Worktree.open(this.#folder)?.disregardChanges();
  }

  /** Before every turn but the first, which may come hours and a reboot later. */
  reenter(): Promise<void> {
    return Promise.resolve();
  }

  /**
   * After each turn, also a lost one. `null` outside git. Throws if the run has to fail; trouble
   * that costs only the evidence goes to `warn`.
   */
  async saveWork(_warn: (warning: string) => void): Promise<Work | null> {
    const copy = this.site.worktree ? Worktree.open(this.#folder) : undefined;
    const end = await copy?.saveWork();
    const changed = copy && end
      ? await copy.snapshots.changedPaths(this.#start ?? copy.state.applied, end)
      : await this.#listChanges?.();
    if (!changed) return null;
    const isKept = copy !== undefined && !this.site.worktree?.throwaway;
    if (isKept) {
      new RunDirectory(this.site.runDirectory).copyIn(FILE.patch, await copy.writePatch());
    }
    return {
      changed,
      files: changed,
      linesAdded: 0,
      linesRemoved: 0,
      unapplied: isKept && copy.hasUnappliedWork,
      ignored: [],
      commits: [],
      thrownAway: [],
      notKept: [],
    };
  }

  /** After a check, also a cut one: what it changed is not work. Safe to repeat. */
  async finishCheck(): Promise<void> {
    if (this.site.worktree) await Worktree.open(this.#folder)?.disregardChanges();
  }

  /**
   * Once, as the run ends, however far it got. Resolves to what anyone changed in the project
   * during a read-only or worktree run; otherwise, or if that is unknown, to `null`.
   */
  leave(_warn: (warning: string) => void): Promise<string[] | null> {
    if (this.site.worktree?.throwaway) removeWorktree(this.#folder);
    return Promise.resolve(null);
  }

  #ownFolders(): string[] {
    const { runDirectory, home, project } = this.site;
    return [runDirectory, home].filter((folder) => pathWithin(folder, project) === undefined);
  }

  #isOurs(path: string): boolean {
    const inRun = pathWithin(this.site.runDirectory, path) ?? "";
    return this.#ownFolders().some((folder) => pathWithin(folder, path) !== undefined) ||
      Object.values<string>(FILE).includes(inRun) ||
      TURN_PREFIXES.some((prefix) => inRun.startsWith(prefix));
  }
}
