/** Plans the merge of a chain of versions into the project, file by file. It writes nothing. */
import type { GitPath } from "../git/paths.ts";
import { type Entry, type Files, isRegular, MODE } from "../snapshot/entry.ts";
import { type AppliedRecord, heldVersions, type Subject } from "./applied.ts";
import { fatesOf } from "./hunks.ts";
import { FileMerger, isSamePlaced, type Merged, type Placed, unplaced } from "./merge-file.ts";
import type { ProjectFiles } from "./project-files.ts";
import { groupByFile, placedAt, trackOf } from "./renames.ts";

const MERGES_AT_ONCE = 8;

export interface Merging {
  /** Names the incoming side in conflict markers. */
  label: string;
  /** What the project already got of this chain. */
  record?: AppliedRecord;
  /** Finds the files that the user has moved. Without it, the merge goes path by path. */
  findMoves?(missing: Files, taken: Set<GitPath>): Promise<Map<GitPath, GitPath>>;
}

/** The merge of one file that changes it, or conflicts. */
export interface Step extends Merged {
  /** The latest of its versions that the project has. */
  base: Placed;
  current: Placed;
  goal: Placed;
  /** For a file with conflict markers: the same with the incoming side chosen. */
  intended?: Placed;
}

export interface Plan {
  steps: Step[];
  /** Files that have the work, some of whose lines the user has rewritten since. */
  edited: GitPath[];
  /** Files that get back work which had been applied, and then reverted. */
  returned: GitPath[];
}

/** Adds the merged files to the project's planned ones. */
export async function planMerge(
  project: ProjectFiles,
  chain: Files[],
  how: Merging,
): Promise<Plan> {
  const { store, planned } = project;
  const subjects = await subjectsOf(project, chain, how);
  const held = how.record ? await heldVersions(store, subjects, how.record) : [];
  const merger = new FileMerger(store, how.label);
  const merged = await inBatches([...subjects.entries()], async ([at, { versions, current }]) => {
    const [base = null, goal = null] = [versions[held[at]?.version ?? 0], versions.at(-1)];
    const step: Step = { base, current, goal, ...await merger.merge(base, current, goal) };
    if (step.conflict !== "marked") return step;
    return { ...step, intended: (await merger.merge(base, current, goal, true)).result };
  });
  const steps = merged.filter((step) => step.conflict || !isSamePlaced(step.result, step.current));
  if (!how.record) await doubtRepeats(project, steps);
  for (const { current } of steps) if (current) planned.set(current.path, null);
  for (const { current, result } of steps) {
    if (!result) continue;
    planned.set(result.path, unplaced({ ...result, permissions: permissionsFor(result, current) }));
  }
  const isStep = new Set<Step | undefined>(steps);
  const pathsWhere = (test: (index: number) => boolean | undefined): GitPath[] =>
    subjects.flatMap(({ current, paths }, at) => test(at) ? current?.path ?? paths[0] ?? [] : []);
  return {
    steps,
    edited: pathsWhere((at) => held[at]?.isEdited),
    returned: pathsWhere((at) => held[at]?.isReverted && isStep.has(merged[at])),
  };
}

/**
 * Among equal lines, a merge can make a change that the file has already a second time. Where the
 * file seems to have all of it and the merge would still change it, only a person can tell.
 */
async function doubtRepeats({ store }: ProjectFiles, steps: Step[]): Promise<void> {
  const mixed = steps.filter(({ base, current, goal, conflict }) =>
    !conflict && base && current && goal && base.id !== current.id && base.id !== goal.id
  );
  const traces = mixed.map(({ base, current, goal }) => ({
    before: goal,
    after: base,
    now: current,
  }));
  const fates = await fatesOf(store, traces);
  for (const [at, step] of mixed.entries()) {
    if (fates[at]?.every((fate) => fate === "reverted")) step.conflict = "marked";
  }
}

async function subjectsOf(project: ProjectFiles, chain: Files[], how: Merging): Promise<Subject[]> {
  const { store, planned } = project;
  const paths = [...new Set(chain.flatMap((files) => [...files.keys()]))];
  const [groups] = await Promise.all([
    how.findMoves ? groupByFile(store, chain) : paths.map((path) => [path]),
    project.read(paths),
  ]);
  const subjects = groups
    .flatMap((group) => placedAt(planned, group).length > 1 ? group.map((path) => [path]) : [group])
    .map((group): Subject => ({
      ...trackOf(chain, group),
      current: placedAt(planned, group)[0] ?? null,
    }));

  const applied = how.record?.applications.at(-1)?.version ?? 0;
  const missing = subjects.flatMap((subject) => {
    const last = subject.versions[applied];
    return !subject.current && last ? [{ subject, last }] : [];
  });
  if (missing.length === 0 || !how.findMoves) return subjects;
  const gone = new Map(missing.map(({ last }) => [last.path, last]));
  const moves = await how.findMoves(gone, new Set(paths));
  await project.read([...moves.values()]);
  for (const { subject, last } of missing) {
    const path = moves.get(last.path);
    if (path) subject.current = placedAt(planned, [path])[0] ?? null;
  }
  return subjects;
}

/** A file keeps its permissions, but for the run bit. A new one has the default, or its old ones. */
function permissionsFor(result: Entry, current: Placed): number | undefined {
  if (!isRegular(current) || current.permissions === undefined) return result.permissions;
  const { permissions, mode } = current;
  if (mode === result.mode) return permissions;
  const readers = permissions & 0o444;
  return result.permissions ??
    (result.mode === MODE.executable ? permissions | 0o100 | readers >> 2 : permissions & ~0o111);
}

async function inBatches<T, R>(items: T[], work: (item: T) => Promise<R>): Promise<R[]> {
  const results: R[] = [];
  for (let at = 0; at < items.length; at += MERGES_AT_ONCE) {
    results.push(...await Promise.all(items.slice(at, at + MERGES_AT_ONCE).map(work)));
  }
  return results;
}
