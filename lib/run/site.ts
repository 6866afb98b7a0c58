/** What the workspace needs to know of a run. */
import { homeOf } from "../store/home.ts";
import { directoryOf, type RunState } from "../store/record.ts";
import { loadRecord } from "../store/records.ts";
import type { Host } from "../system/host.ts";
import type { RunRef, Site } from "../work/index.ts";

export function siteOf(host: Host, state: RunState): Site {
  const { id, project, readOnly, worktree, setup, follows, review, after } = state.plan;
  const refTo = (runId: string): RunRef => (
    { runId, worktree: loadRecord(host, runId)?.plan.worktree ?? null }
  );
  return {
    env: host.env,
    home: homeOf(host),
    runId: id,
    runDirectory: directoryOf(state),
    project,
    readOnly,
    worktree,
    hasSetup: setup !== null,
    resumes: follows ?? undefined,
    copyOf: review?.isRun ? refTo(review.base) : undefined,
    after: after.length > 0 ? writersAmong(host, after).map(refTo) : undefined,
  };
}

/** A read-only run leaves no work, so it passes on that of the runs that it came after. */
function writersAmong(host: Host, ids: readonly string[]): string[] {
  const writers = ids.flatMap((id) => {
    const plan = loadRecord(host, id)?.plan;
    return plan?.readOnly ? writersAmong(host, plan.after) : [id];
  });
  return [...new Set(writers)];
}
