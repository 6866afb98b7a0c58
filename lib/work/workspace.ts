/**
 * A run's view of the files that its child works on. All that it knows lies in the state
 * directory, so another process can make a `Workspace` of the same `Site` and go on.
 */
import fs from "node:fs";
import { hasCode, messageOf, orUndefined } from "../errors.ts";
import { remove } from "../system/files.ts";
import { describeInPlace, describeWorktree } from "./describe.ts";
import { sortedText } from "./git/paths.ts";
import { findRepository, type Repository } from "./git/repository.ts";
import { InPlace } from "./in-place/in-place.ts";
import { SavedWork } from "./saved-work.ts";
import { ownPaths } from "./site.ts";
import { editedDependencies, type Period } from "./snapshot/dependencies.ts";
import { LIMITS } from "./snapshot/limits.ts";
import { ProjectStore } from "./snapshot/project-store.ts";
import { changedMeanwhile, watchProject } from "./snapshot/watch.ts";
import { NO_WORK, type Place, type Work } from "./summary.ts";
import { recordSize, sizeOnDisk } from "./usage.ts";
import { WorkFolder } from "./work-folder.ts";
import { WorkReader } from "./work-reader.ts";
import {
  adoptSetup,
  commandsChanges,
  putBack,
  secureIgnored,
  writtenByCheck,
} from "./worktree/commands.ts";
import { enterWorktree } from "./worktree/create.ts";

type Warn = (warning: string) => void;

export class Workspace extends WorkReader {
  #lastSeenAt: number | undefined;
  #warnings: string[] = [];

  /** Makes or reopens the worktree, and takes the snapshot from before the run. */
  async prepare(): Promise<Place> {
    const { site, site: { project, env, worktree, readOnly }, folder } = this;
    remove(folder.watchPath);
    if (worktree) {
      const repository = await findRepository(project, env);
      if (!repository) throw new Error(`${project} is no longer in a git repository`);
      return await enterWorktree(site, repository);
    }
    try {
      const repository = await findRepository(project, env);
      const warnings = repository ? await this.#enterProject(repository) : [];
      return { cwd: project, worktree: null, warnings };
    } catch (error) {
      for (const path of [folder.path, folder.watchPath]) orUndefined(() => remove(path));
      const loss = readOnly ? "" : ", and the run cannot be undone";
      const warnings = [`the changed files are unknown${loss}: ${messageOf(error)}`];
      return { cwd: project, worktree: null, warnings };
    }
  }

  /** After `--setup` has passed: what it made is not work. */
  async finishSetup(): Promise<void> {
    const { worktree: wanted, runId } = this.site;
    const worktree = await this.folder.openIntactWorktree();
    await (wanted?.id === runId || wanted?.throwaway ? adoptSetup : putBack)(worktree);
    worktree.update({ setup: "done" });
    worktree.beginTurn();
  }

  /** Before every turn but the first, which may come hours and a reboot later. */
  async beforeTurn(): Promise<void> {
    if (this.site.worktree) (await this.folder.openIntactWorktree()).beginTurn();
    else await this.#beginInPlace("child");
  }

  /** For a run that was cut short: what changed after this time is not known to be its doing. */
  noteCrash(lastSeenAt: number): void {
    this.#lastSeenAt = lastSeenAt;
  }

  /**
   * After each turn, also a lost one. `null` outside git. Throws if the run has to fail; trouble
   * that costs only the evidence goes to `warn`.
   */
  async saveWork(warn: Warn): Promise<Work | null> {
    const { worktree: wanted, readOnly, runId, runDirectory } = this.site;
    if (!wanted) {
      if (readOnly) return fs.existsSync(this.folder.watchPath) ? NO_WORK : null;
      return await this.#endInPlace(warn);
    }
    const worktree = await this.folder.openIntactWorktree();
    try {
      await worktree.save();
      return await describeWorktree(worktree, runId, wanted.throwaway ? undefined : runDirectory);
    } catch (error) {
      const cause = hasCode(error, "ENOSPC", "EDQUOT") ? "the disk is full" : messageOf(error);
      const reason = `the work could not be saved: ${cause}`;
      if (!wanted.throwaway) {
        throw new Error(`${reason}; the child's files are in ${worktree.path}`);
      }
      warn(reason);
      return null;
    }
  }

  /** Right before a check. Returns what it will see, and `apply` would not bring. */
  async beforeCheck(): Promise<string[]> {
    if (!this.site.worktree) {
      const inPlace = await this.#beginInPlace("check");
      if (!inPlace) return [];
      const { intervals, open } = inPlace.state;
      const turns = intervals.filter(({ owner }) => owner === "child")
        .map(({ since, until }): Period => [since, until]);
      return editedDependencies(inPlace.work.repository.root, open?.unkept.ignored ?? [], turns);
    }
    const worktree = await this.folder.openIntactWorktree();
    // A person may have edited it while the check waited for its turn.
    const ignored = (await worktree.save())?.ignored ?? [];
    secureIgnored(worktree);
    const { turns, ignoredNames, reverted } = worktree.state;
    const periods = turns.map(([since, until]): Period => [since, until ?? Infinity]);
    return [
      ...editedDependencies(worktree.path, ignored, periods),
      ...sortedText([...ignoredNames, ...reverted]),
    ];
  }

  /** Right after a check in a worktree: the files that it may have mended or generated for itself. */
  async rewrittenByCheck(): Promise<string[]> {
    if (!this.site.worktree) return [];
    const worktree = await this.folder.openIntactWorktree();
    return writtenByCheck((await commandsChanges(worktree)).undoing, worktree.work.changesSince(0));
  }

  /**
   * After a check, also a cut one; safe to repeat. A worktree gets its files back. In place, the
   * result is the work with the check's changes named.
   */
  async finishCheck(warn: Warn): Promise<Work | null> {
    if (!this.site.worktree) return this.folder.hasState ? await this.#endInPlace(warn) : null;
    await putBack(await this.folder.openIntactWorktree(), this.#lastSeenAt);
    return null;
  }

  /**
   * As the run ends, however far it got; safe to repeat. Resolves to what anyone changed in the
   * project during a read-only or worktree run; otherwise, or if that is unknown, to `null`.
   */
  async leave(warn: Warn): Promise<string[] | null> {
    const { site: { worktree, home, env, runDirectory }, folder } = this;
    if (worktree?.throwaway) folder.remove();
    if (!worktree && folder.hasState) await (await this.#openInPlace()).end();
    if (runDirectory.startsWith(home)) recordSize(home, runDirectory, sizeOnDisk(runDirectory));
    try {
      return await changedMeanwhile(folder.watchPath, home, env);
    } catch (error) {
      warn(`what changed in the project meanwhile is unknown: ${messageOf(error)}`);
      return null;
    } finally {
      remove(folder.watchPath);
    }
  }

  /** Returns warnings. */
  async #enterProject(repository: Repository): Promise<string[]> {
    const { site, site: { env, home, runId, readOnly, resumes }, folder } = this;
    const ours = ownPaths(site, repository);
    if (readOnly) {
      const store = new ProjectStore(home, repository, env);
      return (await watchProject(folder.watchPath, store, ours, LIMITS)).warnings;
    }
    const previous = resumes ? { runId: resumes, worktree: null } : undefined;
    const before = previous &&
      await new WorkFolder({ env, home, ...previous }).open().catch(() => undefined);
    const earlier = previous ? [...before?.work.state.earlier ?? [], previous] : [];
    const location = { env, home, folder: folder.path };
    const work = SavedWork.begin(location, { repository, isInPlace: true, earlier });
    const { warnings, present } = await new InPlace(work).begin({ runId, owner: "child", ours });
    return [
      ...warnings,
      ...present.map((id) => `run ${id} is writing in this project too, so their changes may mix`),
      ...repository.untrackedFolder === null
        ? ["the project is the home folder, so only changes to tracked files are recorded"]
        : [],
    ];
  }

  /** Without the snapshot the run goes on, and its result says what is unknown. */
  async #beginInPlace(owner: "child" | "check"): Promise<InPlace | undefined> {
    if (!this.folder.hasState) return undefined;
    try {
      const inPlace = await this.#openInPlace();
      const ours = ownPaths(this.site, inPlace.work.repository);
      await inPlace.begin({ runId: this.site.runId, owner, ours });
      return inPlace;
    } catch (error) {
      const step = owner === "child" ? "a later turn" : "the check";
      this.#warnings.push(
        `what ${step} changed is unknown, and cannot be undone: ${messageOf(error)}`,
      );
      return undefined;
    }
  }

  async #endInPlace(warn: Warn): Promise<Work | null> {
    this.#warnings.splice(0).forEach((warning) => warn(warning));
    if (!this.folder.hasState) {
      const { project, env } = this.site;
      // An error from git was reported at the start.
      const isInGit = await findRepository(project, env).catch(() => undefined);
      if (isInGit) warn("the changed files are unknown: there is no snapshot from before the run");
      return null;
    }
    try {
      const inPlace = await this.#openInPlace();
      await inPlace.end(warn);
      return await describeInPlace(inPlace);
    } catch (error) {
      warn(`the changed files are unknown: ${messageOf(error)}`);
      return null;
    }
  }

  async #openInPlace(): Promise<InPlace> {
    const inPlace = await this.folder.openInPlace();
    if (this.#lastSeenAt !== undefined) inPlace.noteCrash(this.#lastSeenAt);
    this.#lastSeenAt = undefined;
    return inPlace;
  }
}
