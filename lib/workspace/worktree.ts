/** A child's own copy of the project, and the account of which of its work has been applied. */
import fs from "node:fs";
import { basename, join } from "node:path";
import * as z from "zod/mini";
import { once } from "../once.ts";
import { sleep } from "../system/clock.ts";
import {
  isRealPath,
  linkStatus,
  makePrivateFolder,
  readOrEmpty,
  remove,
  writeAtomically,
} from "../system/files.ts";
import { parseJson } from "../text/json.ts";
import { copyProject } from "./copy-project.ts";
import { Git } from "./git.ts";
import { freezeIndex, thaw, throughIndex } from "./private-git.ts";
import { type Repository, repositorySchema } from "./repository.ts";
import { Snapshots } from "./snapshots.ts";

const LEFT_OUT_LIMIT = 20;
const ADD_TRIES = 4;

const stateSchema = once(() =>
  z.object({
    format: z.literal(1),
    repository: repositorySchema(),
    leftOut: z.array(z.string()),
    /** Snapshot of the files when we last looked. */
    seen: z.string(),
    /** As `seen`, without what a check left behind: the child's work. */
    saved: z.string(),
    /** The part of `saved` that the project has. */
    applied: z.string(),
  })
);
type State = z.infer<ReturnType<typeof stateSchema>>;

/** Under the project's own name, which build tools often use. */
export function treePath(folder: string, repositoryRoot: string): string {
  return join(folder, "tree", basename(repositoryRoot) || "project");
}

export class Worktree {
  readonly path: string;
  readonly snapshots: Snapshots;

  private constructor(readonly folder: string, public state: State) {
    this.path = treePath(folder, state.repository.root);
    this.snapshots = new Snapshots(join(folder, "store"), this.path, state.repository);
  }

  /** `undefined` if there is none, or its making was cut short. */
  static open(folder: string): Worktree | undefined {
    if (!fs.existsSync(join(folder, "state.json"))) return undefined;
    const state = parseJson(fs.readFileSync(join(folder, "state.json"), "utf8"), stateSchema());
    if (!state) throw new Error(`${join(folder, "state.json")} is damaged`);
    return new Worktree(fs.realpathSync(folder), state);
  }

  /** `skipped` are folders of ours that may lie in the project. */
  static async create(given: string, repository: Repository, skipped: string[]): Promise<Worktree> {
    removeWorktree(given);
    makePrivateFolder(given);
    const folder = fs.realpathSync(given);
    const path = treePath(folder, repository.root);
    await register(repository, path);
    // Read now, while no child has been able to rewrite it.
    const entry = await new Git(path).line(["rev-parse", "--absolute-git-dir"]);
    writeAtomically(join(folder, "git-entry"), entry);
    thaw(freezeIndex(repository), entry);
    const { copied, leftOut } = await copyProject(repository, path, skipped);
    const first = await new Snapshots(join(folder, "store"), path, repository).takeFirst(copied);
    const worktree = new Worktree(folder, {
      format: 1,
      repository,
      leftOut: leftOut.slice(0, LEFT_OUT_LIMIT),
      seen: first,
      saved: first,
      applied: first,
    });
    worktree.update({});
    return worktree;
  }

  get hasUnappliedWork(): boolean {
    return this.state.saved !== this.state.applied;
  }

  /** A tree that was deleted, or swapped for a link, has no work to read. */
  get isIntact(): boolean {
    return linkStatus(this.path)?.isDirectory() === true &&
      isRealPath(this.path);
  }

  /** Counts whatever has changed since the last look as work. Returns the new snapshot. */
  async saveWork(): Promise<string> {
    const { seen, saved } = this.state;
    const now = this.isIntact ? await this.#snapshot() : seen;
    if (now === seen) return now;
    const work = seen === saved ? now : await this.snapshots.overlay(saved, seen, now);
    this.update({ seen: now, saved: work });
    return now;
  }

  /** Takes note of what a check has left, so that it never counts as work. */
  async disregardChanges(): Promise<void> {
    if (this.isIntact) this.update({ seen: await this.#snapshot() });
  }

  /** A file that the child added in spite of an ignore rule is work too. */
  async #snapshot(): Promise<string> {
    const own = {
      ...this.state.repository,
      root: this.path,
      gitDirectory: gitEntryOf(this.folder),
    };
    const ignored = ["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"];
    // A child that has wrecked its index has no such files.
    const forced = await throughIndex(own, freezeIndex(own), (git) => git.list(ignored)).catch(
      () => [],
    );
    const isPresent = (path: string): boolean => isRealPath(path) && fs.statSync(path).isFile();
    return await this.snapshots.take(forced.filter((path) => isPresent(join(this.path, path))));
  }

  /** Writes what `apply` would bring to a file of ours, and returns its path. */
  async writePatch(): Promise<string> {
    const file = join(this.folder, "unapplied.patch");
    await this.snapshots.writePatch(this.state.applied, this.state.saved, file);
    return file;
  }

  update(changes: Partial<State>): void {
    this.state = { ...this.state, ...changes };
    writeAtomically(join(this.folder, "state.json"), JSON.stringify(this.state));
  }
}

/** No checkout, because one would run the repository's filters; the files are copied instead. */
async function register(repository: Repository, path: string): Promise<void> {
  const git = new Git(repository.root);
  const commit = await git.line(["rev-parse", "--verify", "--quiet", "HEAD^{commit}"])
    .catch(() => emptyCommit(git));
  for (let tries = 1;; tries++) {
    try {
      await git.run(["worktree", "add", "--detach", "--no-checkout", path, commit]);
      return;
    } catch (error) {
      // git trips over the half-written entry of a worktree that is being added at the same time.
      if (tries === ADD_TRIES) throw error;
      await sleep(100 * tries);
    }
  }
}

/** A worktree needs a commit, and a new repository has none. No ref of the user's points at it. */
async function emptyCommit(git: Git): Promise<string> {
  const identity = Object.fromEntries(
    ["AUTHOR", "COMMITTER"].flatMap((role) => [
      [`GIT_${role}_NAME`, "harness-subagent"],
      [`GIT_${role}_EMAIL`, "harness-subagent@localhost"],
    ]),
  );
  const tree = await git.line(["mktree"], "");
  return await git.with(identity).line(["commit-tree", "--no-gpg-sign", "-m", "Empty start", tree]);
}

/** The worktree's own folder in the repository's git directory. */
function gitEntryOf(folder: string): string {
  return readOrEmpty(join(folder, "git-entry"));
}

/** Deletes the files and git's entry for them. `git worktree prune` would take the user's too. */
export function removeWorktree(folder: string): void {
  const entry = gitEntryOf(folder);
  // git gives a pruned entry's name to the next worktree.
  const target = entry && readOrEmpty(join(entry, "gitdir"));
  if (target.includes(`/${basename(folder)}/tree/`)) remove(entry);
  remove(join(folder, "state.json"));
  remove(folder);
}
