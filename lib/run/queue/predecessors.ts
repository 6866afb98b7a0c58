/**
 * The runs that a queued run comes after. It starts from their files as they are by then, so what
 * counts is the latest run of each task: one may have been resumed since it was named.
 */
import { endedWell, type RunResult } from "../../capture/result.ts";
import { orUndefined } from "../../errors.ts";
import type { Plan } from "../../store/plan.ts";
import type { RunRecord } from "../../store/record.ts";
import { loadRecord } from "../../store/records.ts";
import { latestOfTask } from "../../store/succession.ts";
import type { Host } from "../../system/host.ts";
import { Workspace } from "../../work/index.ts";
import { siteOf } from "../site.ts";
import { runsOfTask } from "../task.ts";

export interface Standing {
  /** The ids of the runs that have yet to end. */
  awaited: string[];
  /** Why the run will never start. */
  fault?: string;
}

/** One look at a whole queue, in which many runs may come after the same ones. */
export function standings(host: Host, unfinished: readonly RunRecord[]): (plan: Plan) => Standing {
  const ids = new Set(unfinished.map(({ plan }) => plan.id));
  const known = new Map<string, Standing>();
  return (plan) => {
    const standing = known.get(plan.after.join()) ?? standingOf(host, plan, ids);
    known.set(plan.after.join(), standing);
    return standing;
  };
}

export function standingOf(host: Host, { after }: Plan, unfinished = new Set<string>()): Standing {
  const awaited = after.filter((id) => unfinished.has(id));
  const done: RunRecord[] = [];
  for (const id of after.filter((id) => !unfinished.has(id))) {
    const latest = latestRun(host, id);
    if (!latest) {
      return { awaited, fault: `it comes after run ${id}, which has no readable record` };
    }
    if (latest.phase.is !== "ended") awaited.push(latest.plan.id);
    else if (endedWell(latest.result)) done.push(latest);
    else return { awaited, fault: faultOf(latest.result) };
  }
  if (awaited.length > 0) return { awaited };

  // It also gets whatever has been added to the work that those runs were built on.
  const earlier = builtOn(host, done);
  const bad = earlier.find(({ phase, result }) =>
    phase.is === "ended" && !endedWell(result) && result.worktree?.unapplied
  );
  return {
    awaited: earlier.filter(({ phase }) => phase.is !== "ended").map(({ plan }) => plan.id),
    fault: bad && faultOf(bad.result),
  };
}

/** Work in place is nowhere but in the project, so after `undo` there is nothing to start from. */
export async function undoneWork(host: Host, { after }: Plan): Promise<string | undefined> {
  for (const latest of after.flatMap((id) => latestRun(host, id) ?? [])) {
    const writer = runsOfTask(host, latest)
      .findLast(({ result }) => result.changed_files?.length);
    if (writer && await new Workspace(siteOf(host, writer)).isUndone()) {
      return `it comes after run ${writer.plan.id}, whose work was undone`;
    }
  }
  return undefined;
}

/** The latest run of each task that these came after, directly or not. */
function builtOn(host: Host, runs: readonly RunRecord[]): RunRecord[] {
  const [all, seen] = [[...runs], new Set<string>()];
  for (const run of all) {
    for (const id of runsOfTask(host, run).flatMap(({ plan }) => plan.after)) {
      const latest = seen.has(id) ? undefined : latestRun(host, id);
      seen.add(id);
      if (latest) all.push(latest);
    }
  }
  return all.slice(runs.length);
}

/** A record that a later release wrote must not stop the whole queue. */
function latestRun(host: Host, id: string): RunRecord | undefined {
  const named = loadRecord(host, id);
  return named && orUndefined(() => latestOfTask(host, named));
}

function faultOf({ id, outcome, exit_code: exitCode, conclusion }: RunResult): string {
  const how = outcome !== "reported"
    ? outcome
    : exitCode === 0
    ? conclusion ?? "its verdict does not say that it is done"
    : "a check or a review did not pass it";
  return `it comes after run ${id}, which did not end well (${how})`;
}
