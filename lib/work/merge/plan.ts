/** Plans an `apply` or an `undo`: the project's new files, and each work's new record. */
import { Git } from "../git/git.ts";
import { headMovesSince } from "../git/head-log.ts";
import { type GitPath, within } from "../git/paths.ts";
import { differingFrom, skippedPaths, withFrozen } from "../git/private-git.ts";
import type { SavedWork } from "../saved-work.ts";
import { type Change, isSame, pathsOf, sideOf } from "../snapshot/entry.ts";
import type { Application } from "./applied.ts";
import { type Plan, planMerge, type Step } from "./merge.ts";
import { unplaced } from "./merge-file.ts";
import { findMoves } from "./moves.ts";
import { planWork, recordOf } from "./pending.ts";
import type { ProjectFiles } from "./project-files.ts";
import type { NewRecord } from "./transaction.ts";
import { blobsNamed, findRemovals, type Removal } from "./user-changes.ts";

export interface Conflict {
  path: GitPath;
  isMarked: boolean;
}

/** What one run's work adds to a plan. */
export interface RunPlan extends Pick<Plan, "edited" | "returned"> {
  record: NewRecord;
  conflicts: Conflict[];
  /** Files that the user had moved, each with the work's path and the project's. */
  moves: [GitPath, GitPath][];
  removals: Removal[];
}

/** The project's commit and branch. */
export type Position = Pick<Application, "head" | "branch">;

/** `ours` are the changes in the project that earlier runs made, and not the user. */
export async function planApply(
  work: SavedWork,
  project: ProjectFiles,
  { label, position, ours }: { label: string; position: Position; ours: Change[] },
): Promise<RunPlan> {
  let plan: Plan = { steps: [], edited: [], returned: [] };
  const changes = await project.changesBy(async () => plan = await planWork(work, project, label));
  const { steps, edited, returned } = plan;
  const hidden = work.state.isInPlace ? [] : await outsideCheckout(work, changes);
  project.leaveAlone(hidden);
  const conflicts = [...conflictsOf(steps), ...hidden.map((path) => ({ path, isMarked: false }))];
  const isHidden = new Set(hidden);
  const at = Date.now();
  const application: Application = {
    at,
    earlierMoves: headMovesSince(work.repository.gitDirectory, at).length,
    version: work.last,
    ...position,
    changes: changes.filter(({ path }) => !isHidden.has(path)),
    intended: steps.flatMap(({ intended }) =>
      intended ? [[intended.path, unplaced(intended)]] : []
    ),
    lacking: pathsOf(conflicts.filter(({ isMarked }) => !isMarked)),
  };

  const earlier = work.state.applications ?? [];
  // A file that `undo` has put back was judged when the work first replaced it.
  const { chain, state: { furthestApplied } } = work;
  const [start, applied] = [chain[0], chain[furthestApplied]];
  const isJudged = ({ path, from }: Change): boolean =>
    isSame(start?.get(path), from) && !isSame(applied?.get(path), from);
  const suspected = await findRemovals(
    project.store,
    application.changes.filter((change) => !isJudged(change)),
    (_, isNested) => !isNested && position.head || "HEAD",
    [...ours, ...work.written],
  );
  const removals = await withoutCommitted(work, suspected, position.head);
  const isIdle = steps.length === 0 && earlier.at(-1)?.version === work.last &&
    earlier.at(-1)?.lacking.length === 0;
  const record = {
    folder: work.folder,
    applications: isIdle ? earlier : [...withoutReverted(work, earlier, changes), application],
    removals: [...work.state.removals, ...removals],
    undone: work.state.undone,
  };
  return { record, conflicts, moves: movesOf(steps), edited, returned, removals };
}

/**
 * It takes back what was really written, so that a change which the user had made too stays. Only
 * the files that `isChosen` are touched.
 */
export async function planUndo(
  work: SavedWork,
  project: ProjectFiles,
  { label, isChosen }: { label: string; isChosen: (path: GitPath) => boolean },
): Promise<RunPlan> {
  const applications = work.state.applications
    ? [...await backAgain(work, project), ...work.state.applications]
    : await appliedByHand(work, project);
  const steps: Step[] = [];
  for (const application of applications.toReversed()) {
    const changes = application.changes.filter(({ path }) => isChosen(path));
    const plan = await planMerge(project, [sideOf(changes, "to"), sideOf(changes, "from")], {
      label,
      findMoves: (missing, taken) => findMoves(work, project, missing, taken),
    });
    steps.push(...plan.steps);
  }
  const undone = applications.flatMap(({ changes }) => pathsOf(changes)).filter(isChosen);
  const isUndone = new Set(undone);
  const left = writesTo(work.state.applications ?? applications, (path) => !isChosen(path))
    .map((each) => ({ ...each, lacking: [...new Set([...each.lacking, ...undone])] }));
  const isUntouched = work.state.applications === null && applications.length === 0;
  const record = {
    folder: work.folder,
    applications: isUntouched ? null : left,
    removals: work.state.removals,
    undone: [
      ...writesTo(work.state.undone, (path) => !isUndone.has(path)),
      ...writesTo(applications, isChosen).map((each) => ({ ...each, at: Date.now() })),
    ],
  };
  return {
    record,
    conflicts: conflictsOf(steps),
    moves: movesOf(steps),
    edited: [],
    returned: [],
    removals: [],
  };
}

function writesTo(applications: Application[], test: (path: GitPath) => boolean): Application[] {
  return applications
    .map((each) => ({ ...each, changes: each.changes.filter(({ path }) => test(path)) }))
    .filter(({ changes }) => changes.length > 0);
}

/**
 * The undone writes to files that have the work again, though no run has brought it: from a stash,
 * a commit or another branch.
 */
async function backAgain(work: SavedWork, project: ProjectFiles): Promise<Application[]> {
  const { undone } = work.state;
  if (undone.length === 0) return [];
  const { steps } = await planWork(work, project, "work");
  project.leaveAlone([...project.planned.keys()]);
  const lacking = steps.flatMap(({ base, goal }) => [base ?? [], goal ?? []].flat());
  const isWork = new Set(pathsOf(work.changesSince(0)));
  const { writtenSince } = recordOf(work);
  return undone.flatMap((application) => {
    const others = new Set(pathsOf([...lacking, ...work.written, ...writtenSince(application.at)]));
    return writesTo([application], (path) => isWork.has(path) && !others.has(path));
  });
}

/** Only a project that has all of the work, and none of it from another run, got it from this one. */
async function appliedByHand(work: SavedWork, project: ProjectFiles): Promise<Application[]> {
  const { steps } = await planWork(work, project, "work");
  project.leaveAlone([...project.planned.keys()]);
  const isOthers = new Set(pathsOf(work.others().flatMap(({ written }) => written)));
  if (steps.length > 0 || work.changesSince(0).some(({ path }) => isOthers.has(path))) return [];
  const unknown = { at: 0, head: null, branch: null, intended: [], lacking: [] };
  return [{ ...unknown, version: work.last, changes: work.changesSince(0) }];
}

/** A file behind a filter differs from its blob, though git knows that it has not been edited. */
async function withoutCommitted(
  { repository, env }: SavedWork,
  removals: Removal[],
  head: string | null,
): Promise<Removal[]> {
  if (removals.length === 0) return removals;
  const [differs, committed] = await Promise.all([
    differingFrom(repository, env, head),
    blobsNamed(Git.at(repository.root, env), removals.map(({ path }) => `${head}:${path}`)),
  ]);
  return removals.filter(({ path }, at) => !committed[at] || differs(path));
}

/** Forgets the earlier writes to files that `changes` find as they were before the work. */
function withoutReverted(
  work: SavedWork,
  earlier: Application[],
  changes: Change[],
): Application[] {
  const [found, start] = [sideOf(changes, "from"), new Map(work.state.base)];
  const isReverted = ({ path, from }: Change): boolean =>
    found.has(path) && [from, start.get(path)].some((old) => isSame(found.get(path), old));
  return earlier.map((application) => ({
    ...application,
    changes: application.changes.filter((change) => !isReverted(change)),
    lacking: [...application.lacking, ...pathsOf(application.changes.filter(isReverted))],
  }));
}

/** New files at paths that git tracks, but keeps out of a sparse checkout. */
async function outsideCheckout(work: SavedWork, changes: Change[]): Promise<GitPath[]> {
  const start = new Map(work.state.base);
  const added = pathsOf(changes.filter(({ path, from }) => !from && !start.get(path)));
  if (added.length === 0) return [];
  return added.filter(within(await withFrozen(work.repository, work.env, skippedPaths)));
}

function conflictsOf(steps: Step[]): Conflict[] {
  return steps.flatMap(({ conflict, result }) =>
    conflict && result ? [{ path: result.path, isMarked: conflict === "marked" }] : []
  );
}

function movesOf(steps: Step[]): [GitPath, GitPath][] {
  return steps.flatMap(({ base, current, goal }) =>
    base && current && current.path !== base.path && current.path !== goal?.path
      ? [[base.path, current.path]]
      : []
  );
}
