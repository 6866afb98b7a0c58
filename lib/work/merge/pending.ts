/** The part of a run's work that the project lacks. `diff`, `apply` and `clean` all ask here. */
import { once } from "../../once.ts";
import { isStillThere } from "../git/repository.ts";
import type { SavedWork } from "../saved-work.ts";
import { type Change, type Files, sideOf } from "../snapshot/entry.ts";
import type { Store } from "../snapshot/store.ts";
import type { AppliedRecord } from "./applied.ts";
import { areEditsTo } from "./evidence.ts";
import { type Plan, planMerge } from "./merge.ts";
import type { Placed } from "./merge-file.ts";
import { findMoves } from "./moves.ts";
import { ProjectFiles } from "./project-files.ts";

export type Sides = [before: Files, after: Files];

/** Adds what the project lacks of the work to its planned files. */
export function planWork(work: SavedWork, project: ProjectFiles, label: string): Promise<Plan> {
  return planMerge(project, work.chain, {
    label,
    record: recordOf(work),
    findMoves: (missing, taken) => findMoves(work, project, missing, taken),
  });
}

/** What `apply` would bring. `scratch` has the work's blobs, and gains the project's. */
export async function pendingWork(work: SavedWork, scratch: Store): Promise<Sides> {
  // Nobody can tell what a project that has been moved has of it.
  if (!isStillThere(work.repository)) return sidesSince(work, 0);
  const { steps } = await planWork(work, new ProjectFiles(scratch), "work");
  const filesOf = (versions: Placed[]): Files =>
    new Map(versions.flatMap((version) => version ? [[version.path, version]] : []));
  return [filesOf(steps.map(({ base }) => base)), filesOf(steps.map(({ goal }) => goal))];
}

export async function hasPendingWork(work: SavedWork): Promise<boolean> {
  if (work.last === 0) return false;
  const sides = await work.store.withScratch((scratch) => pendingWork(work, scratch));
  return sides.some(({ size }) => size > 0);
}

export function sidesSince(work: SavedWork, version: number): Sides {
  const changes = work.changesSince(version);
  return [sideOf(changes, "from"), sideOf(changes, "to")];
}

export function recordOf(work: SavedWork): AppliedRecord {
  const others = once(() => work.others());
  const writtenSince = (works: SavedWork[], since: number): Change[] =>
    works.flatMap(({ state }) => state.applications ?? []).filter(({ at }) => at >= since)
      .sort((one, other) => one.at - other.at).flatMap(({ changes }) => changes);
  return {
    applications: work.state.applications ?? [],
    areEditsTo: (application, files) => areEditsTo(work, application, files),
    writtenSince: (at) => writtenSince(others(), at),
    builtOnSince: (at) =>
      work.state.isBuiltOn
        ? writtenSince(others().filter((other) => other.buildsOn(work)), at)
        : [],
  };
}
