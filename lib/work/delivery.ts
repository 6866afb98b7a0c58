/** Merges runs' work into the project, or out of it. One process at a time does so for a project. */
import { orUndefined } from "../errors.ts";
import type { Environment } from "../system/platform.ts";
import { convertJournal } from "./formats/journal.ts";
import { Git } from "./git/git.ts";
import { type GitPath, sortedText, toGitPath, toText, within } from "./git/paths.ts";
import { readTips } from "./git/refs.ts";
import { findRepository, isStillThere } from "./git/repository.ts";
import { InPlace } from "./in-place/in-place.ts";
import { Writers } from "./in-place/writers.ts";
import { exposedAmong, ignoredBefore, stagedAmong } from "./merge/next-commit.ts";
import { planApply, planUndo, type RunPlan } from "./merge/plan.ts";
import { ProjectFiles } from "./merge/project-files.ts";
import { type Action, Transaction } from "./merge/transaction.ts";
import { ownPaths, type Site } from "./site.ts";
import { type Change, pathsOf, sideOf } from "./snapshot/entry.ts";
import { LIMITS } from "./snapshot/limits.ts";
import { ProjectStore, withProjectLock } from "./snapshot/project-store.ts";
import type { Held } from "./work-folder.ts";
import { chooseCopies } from "./worktree/copies.ts";
import type { Contents } from "./worktree/fill.ts";

export interface Target {
  site: Site;
  held: Held;
}

export interface FileChanges {
  added: string[];
  changed: string[];
  deleted: string[];
}

/** What the user's next commit could take unawares. */
export interface Hazards {
  /** Files and folders that were ignored until now. */
  exposed: string[];
  /** Files whose undone version is still in git's index. */
  staged: string[];
}

/** An earlier command that was cut short, and has now been finished. */
export type Interrupted = FileChanges & { action: Action; ids: string[]; skipped: string[] };

/** Runs `use` while nobody else changes the project's files or deletes its runs' work. */
export function lockingProject<T>(
  { home, env }: { home: string; env: Environment },
  root: string,
  use: (transaction: Transaction) => Promise<T>,
): Promise<T> {
  return withProjectLock(home, root, async () => {
    await convertJournal(home, root, env);
    return await use(new Transaction(home, root, env));
  });
}

export async function finishInterrupted(transaction: Transaction): Promise<Interrupted | null> {
  const finished = await transaction.finishInterrupted();
  if (!finished) return null;
  const { action, runIds: ids, changes, skipped } = finished;
  return { ...byKind(changes), action, ids, skipped: sortedText(skipped) };
}

/** What an `apply` or an `undo` would write. Nothing changes until `commit`. */
export class DeliveryPlan {
  private constructor(
    private readonly action: Action,
    private readonly targets: [Target, ...Target[]],
    private readonly project: ProjectFiles,
    private readonly plans: RunPlan[],
    /** For `apply`, the branch that is checked out. */
    readonly branch: string | null = null,
  ) {}

  /** Each work is merged into the result of those before it. */
  static async toApply(targets: [Target, ...Target[]]): Promise<DeliveryPlan> {
    const project = projectOf(targets[0]);
    const { head, branch } = await readTips(Git.at(project.root, project.store.env));
    const plans: RunPlan[] = [];
    for (const { site, held } of targets) {
      await held.catchUp();
      if (!(held instanceof InPlace) && held.state.unfiltered.length > 0) {
        throw new Error(
          `the child took ${sortedText(held.state.unfiltered).join(", ")} from the history as a ` +
            "pointer or encrypted: fetch the content, or put it into the worktree",
        );
      }
      const ours = [
        ...held.work.appliedEarlier().flatMap(({ written }) => written),
        ...project.changes,
      ];
      const how = { label: `run ${site.runId}`, position: { head, branch }, ours };
      plans.push(await planApply(held.work, project, how));
    }
    return new DeliveryPlan("apply", targets, project, plans, branch);
  }

  /** Without `places`, which are files or folders, it spares the files that may not be the run's. */
  static async toUndo(target: Target, places?: string[]): Promise<DeliveryPlan> {
    const { site, held } = target;
    const project = projectOf(target);
    const isSpared = new Set(held instanceof InPlace ? held.uncertain : []);
    const isNamed = within(places?.map(toGitPath) ?? []);
    const isChosen = (path: GitPath): boolean =>
      places ? places.includes("") || isNamed(path) : !isSpared.has(path);
    const plan = await planUndo(held.work, project, {
      label: `before run ${site.runId}`,
      isChosen,
    });
    return new DeliveryPlan("undo", [target], project, [plan]);
  }

  get changes(): FileChanges {
    return byKind(this.project.changes);
  }

  get isEmpty(): boolean {
    return this.project.changes.length === 0;
  }

  /** Files that get conflict markers, or that one side had deleted or moved. */
  get conflicts(): string[] {
    return this.#conflicts(true);
  }

  /** Conflicts that no marker can show. The project's file stays as it is. */
  get unmerged(): string[] {
    return this.#conflicts(false);
  }

  /** New files with a file or a folder in their way. */
  get blocked(): string[] {
    return sortedText(this.project.blockedPaths());
  }

  /** What is in their way. */
  get obstacles(): string[] {
    return sortedText(
      this.project.blockedPaths().flatMap((path) => this.project.obstaclesTo(path)),
    );
  }

  /** Files that the user had moved, as `old => new`. */
  get moves(): string[] {
    return this.plans.flatMap(({ moves }) => moves.map((move) => move.map(toText).join(" => ")));
  }

  /** Files that have the work, some of whose lines the user has rewritten since. */
  get edited(): string[] {
    return sortedText(this.plans.flatMap(({ edited }) => edited));
  }

  /** Files that get back work which had been applied, and then reverted. */
  get returned(): string[] {
    return sortedText(this.plans.flatMap(({ returned }) => returned));
  }

  /** Files that lose uncommitted changes of the user's. */
  get removed(): string[] {
    return sortedText(
      this.plans.flatMap(({ removals }) =>
        pathsOf(removals.filter(({ isThrownAway }) => isThrownAway))
      ),
    );
  }

  /** The project's files as they would be. Call it before `commit`. */
  async result(): Promise<Contents> {
    const [{ site, held: { work } }] = this.targets;
    const repository = await findRepository(site.project, site.env) ?? work.repository;
    const store = new ProjectStore(site.home, repository, site.env);
    const rules = { excluded: ownPaths(site, repository), limits: LIMITS, listsIgnored: true };
    const { tree, ignored } = await store.snapshot(work.folder, rules);
    return {
      snapshot: await store.treeWith(tree, sideOf(this.project.changes, "to")),
      copies: await chooseCopies(repository, site.env, ignored, site.project),
      source: repository.root,
      takesUnkept: true,
    };
  }

  /** Whether the result is exactly what one of the worktrees held as this snapshot. */
  async resultsIn({ held }: Target, snapshot: string): Promise<boolean> {
    const { store, state: { start } } = held.work;
    if (held instanceof InPlace || held.state.reverted.length > 0) return false;
    if (start === null || held.work.snapshot !== snapshot) return false;
    const own = await store.treeWith(start, sideOf(held.work.changesSince(0), "to"));
    return own === (await this.result()).snapshot;
  }

  async commit(transaction: Transaction): Promise<Hazards> {
    const { action, targets, project, plans } = this;
    const [{ site, held: { work } }] = targets;
    // A child may have wrecked the index, and its files must still be restored.
    const [ignored, staged] = await Promise.all([
      ignoredBefore(work.store, project.changes).catch(() => []),
      action === "undo" ? stagedAmong(work.store, project.changes).catch(() => []) : [],
    ]);
    const since = Date.now();
    const runIds = targets.map((target) => target.site.runId);
    await transaction.commit(project, {
      action,
      runIds,
      records: plans.map(({ record }) => record),
    });
    for (const [at, { held }] of targets.entries()) {
      const { applications = null, removals = [], undone = [] } = plans[at]?.record ?? {};
      held.work.state = { ...held.work.state, applications, removals, undone };
    }
    orUndefined(() =>
      new Writers(work.store).noteWritten(site.runId, since, pathsOf(project.changes))
    );
    const exposed = await exposedAmong(work.store, ignored).catch(() => []);
    return { exposed: sortedText(exposed), staged: sortedText(staged) };
  }

  #conflicts(isMarked: boolean): string[] {
    const all = this.plans.flatMap(({ conflicts }) => conflicts);
    return sortedText(pathsOf(all.filter((each) => each.isMarked === isMarked)));
  }
}

function projectOf({ held: { work } }: Target): ProjectFiles {
  if (isStillThere(work.repository)) return new ProjectFiles(work.store);
  throw new Error(`the project is no longer at ${work.repository.root}`);
}

function byKind(changes: Change[]): FileChanges {
  const paths = (test: (change: Change) => unknown): string[] =>
    sortedText(pathsOf(changes.filter(test)));
  return {
    added: paths(({ from }) => !from),
    changed: paths(({ from, to }) => from && to),
    deleted: paths(({ to }) => !to),
  };
}
