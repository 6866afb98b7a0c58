import { orUndefined, Refusal } from "../errors.ts";
import { say, suggest, type Text } from "../message.ts";
import { isAtRest } from "../run/next.ts";
import type { RunRecord } from "../store/record.ts";
import { checkWritable } from "../store/records.ts";
import type { Host } from "../system/host.ts";
import { pathWithin } from "../system/platform.ts";
import { quoted, someOf } from "../text/display.ts";
import { DeliveryPlan, hasPendingWork, InPlace, sortedText, WorkFolder } from "../work/index.ts";
import { deliver, type Delivery, expectNoObstacle, type OpenRun, withOpenRuns } from "./deliver.ts";
import {
  expectEnded,
  failingAs,
  findWritingRun,
  fromRoot,
  recoverRuns,
  rootOf,
  sharesWork,
} from "./work.ts";

const MOST_NAMED = 20;

export interface UndoOptions {
  /** Write conflict markers in place of refusing. */
  merge?: boolean;
  /** Only these files or folders, from the current directory or the repository's root. */
  paths?: string[];
}

/** Takes a run's work out of the project, and keeps the edits that were made since. */
export function undo(host: Host, name: string, options: UndoOptions = {}): Promise<Delivery> {
  const { merge = false, paths = [] } = options;
  const record = findWritingRun(host, name);
  const { id } = record.plan;
  checkWritable(host, id);
  const root = rootOf(record);
  const isWriting = ({ plan, phase }: RunRecord): boolean =>
    !plan.readOnly && !plan.worktree && !isAtRest(phase) &&
    (pathWithin(root, plan.project) ?? pathWithin(plan.project, root)) !== undefined;
  return failingAs("nothing was undone", async () => {
    await recoverRuns(host, (other) => sharesWork(record)(other) || isWriting(other));
    return await withOpenRuns(host, [record], async (project) => {
      expectEnded(project.records.filter(isWriting), "the project is being changed");
      const [run] = project.runs;
      await run.held.catchUp();
      const places = paths.length > 0 ? paths.map((path) => placeOf(host, run, path)) : undefined;
      const plan = await DeliveryPlan.toUndo(run, places);
      expectNoObstacle(plan, { action: "undo", operands: [id, ...paths], merge });
      const delivery = await deliver(host, project, plan, ({ held }) => held.work.last > 0);
      const warnings = [...places ? [] : leftInPlace(run), ...await alsoUndone(run, delivery)];
      return { ...delivery, warnings };
    });
  });
}

/** Of the meanings of a typed path, the nearest one that the run has changed. */
function placeOf(host: Host, { held: { work }, site }: OpenRun, path: string): string {
  const changed = sortedText([...work.written, ...work.changesSince(0)].map((each) => each.path));
  const place = fromRoot(host, [work.repository.root], path).find((each) =>
    each === "" || changed.some((file) => `${file}/`.startsWith(`${each}/`))
  );
  if (place !== undefined) return place;
  throw new Refusal(`run ${site.runId} has no change to ${quoted(path)} that could be undone`);
}

/** A change that two runs had made was written once, and goes with the first of them. */
async function alsoUndone({ held: { work } }: OpenRun, delivery: Delivery): Promise<Text[]> {
  const undone = new Set([...delivery.added, ...delivery.changed, ...delivery.deleted]);
  const warnings: Text[] = [];
  for (const other of work.others()) {
    if (other.state.isInPlace || !other.state.applications?.length) continue;
    const paths = sortedText(other.changesSince(0).map(({ path }) => path));
    if (other.buildsOn(work) || !paths.some((path) => undone.has(path))) continue;
    // The files are written, so an error here is no failure.
    if (!await hasPendingWork(other).catch(() => false)) continue;
    warnings.push(
      say`the project now lacks a part of run ${other.runId}: ${suggest("apply", other.runId)}`,
    );
  }
  return warnings;
}

function leftInPlace({ held, site }: OpenRun): Text[] {
  if (!(held instanceof InPlace)) {
    return held.work.others().filter((other) =>
      other.buildsOn(held.work) && other.written.length > 0
    )
      .map(({ runId }) =>
        say`run ${runId} builds on this work, and stays: ${suggest("undo", runId)}`
      );
  }
  const notKept = sortedText(held.notKept);
  const uncertain = sortedText(held.work.written.map(({ path }) => path));
  const earlier = held.work.state.earlier.toReversed()
    .filter((run) => orUndefined(() => new WorkFolder({ ...site, ...run }).isApplied));
  const { lostCommits, switched } = held;
  return [
    notKept.length > 0 && `not kept, so not restored: ${someOf(notKept, MOST_NAMED)}`,
    uncertain.length > 0 &&
    say`left, since they may not be this run's changes: ${someOf(uncertain, MOST_NAMED)}; to undo
      one, name it: ${suggest("undo", [site.runId, ...uncertain.slice(0, 1)])}`,
    switched &&
    `the files are as they were on the branch ${switched.from}, but the run left that branch`,
    lostCommits.length > 0 &&
    say`undo restores no commits or staged files, and the run lost some: ${
      suggest("status", site.runId)
    }`,
    ...earlier.map(({ runId }) =>
      say`the work of run ${runId}, which this one continued, stays: ${suggest("undo", runId)}`
    ),
  ].flatMap((warning) => warning || []);
}
