/** What the caller of `apply` should know beside the files that changed. */
import { orUndefined } from "../errors.ts";
import { say, suggest, type Text } from "../message.ts";
import { currentCheck } from "../run/check/policy.ts";
import { approves, latestReviews, presentSnapshot } from "../run/review/policy.ts";
import { statePath } from "../store/home.ts";
import type { RunRecord } from "../store/record.ts";
import { realPathOfFuture } from "../system/files.ts";
import type { Host } from "../system/host.ts";
import { pathWithin, withForwardSlashes } from "../system/platform.ts";
import { someOf } from "../text/display.ts";
import { type DeliveryPlan, sortedText, Worktree } from "../work/index.ts";
import type { LockedProject, OpenRun } from "./deliver.ts";
import { folderOf, sharesWork } from "./work.ts";

export function branchRemarks(
  { runs }: LockedProject,
  { branch, isEmpty, conflicts }: DeliveryPlan,
): Text[] {
  if (isEmpty && conflicts.length === 0) return [];
  return runs.flatMap(({ site, held: { work: { state } } }) =>
    state.branch === null || state.branch === branch || state.repository.head === null
      ? []
      : `run ${site.runId} began on the branch ${state.branch}, and the project is on ${
        branch ?? "none"
      }`
  );
}

/** Says so if a run's check passed, and the project will have other files than that check saw. */
export async function uncheckedRemark(
  { runs, records }: LockedProject,
  plan: DeliveryPlan,
): Promise<Text[]> {
  const passed = runs.flatMap((run) => {
    const latest = lastChecked(run, records);
    const check = latest && currentCheck(latest);
    return run.held instanceof Worktree && check?.exitCode === 0 ? [{ run, check }] : [];
  });
  if (passed.length === 0 || plan.isEmpty) return [];
  for (const { run, check } of passed) {
    if (await plan.resultsIn(run, check.snapshot ?? "").catch(() => false)) return [];
  }
  return [
    `this combination of files was not checked, so run the check again: ${
      passed[0]?.check.command
    }`,
  ];
}

/** After the files are written, so nothing here may read as a failure. */
export function warningsAfter(host: Host, project: LockedProject): Text[] {
  return project.runs.flatMap((run) => {
    const outer = outerRunOf(host, run.record);
    return [
      ...failedCheck(run, project.records),
      ...unapproved(run, project.records),
      ...appliedRivals(host, run, project.records),
      ...leftBehind(run),
      ...outer
        ? [
          say`this is the worktree of run ${outer}, which brings the work: ${
            suggest("apply", outer)
          }`,
        ]
        : [],
    ];
  });
}

/** The run in whose worktree this run's project lies. */
export function outerRunOf(host: Host, { plan }: RunRecord): string | undefined {
  return pathWithin(realPathOfFuture(statePath(host, "worktrees")), plan.project)?.split("/")[0];
}

function lastChecked({ record }: OpenRun, records: RunRecord[]): RunRecord | undefined {
  return records.filter(sharesWork(record)).find(({ result }) => result.verify);
}

function failedCheck(run: OpenRun, records: RunRecord[]): string[] {
  const checked = lastChecked(run, records);
  const verify = checked?.result.verify;
  if (!verify || verify.exit_code === 0) return [];
  const ending = verify.exit_code === null ? "was stopped" : `failed (exit ${verify.exit_code})`;
  return [`the check of run ${checked.plan.id} ${ending}: ${verify.command}`];
}

function unapproved({ record, held }: OpenRun, records: RunRecord[]): string[] {
  const latest = records.find(sharesWork(record));
  if (!latest || latest.plan.reviewers.length === 0) return [];
  const { id } = latest.plan;
  const reviews = latestReviews(latest);
  if (!reviews.every((review) => approves(latest, review))) {
    return [`run ${id} was not approved by its reviewers`];
  }
  const isSame = presentSnapshot(latest) === held.work.snapshot;
  return isSame ? [] : [`the files of run ${id} have been edited since they were approved`];
}

function appliedRivals(host: Host, { record }: OpenRun, records: RunRecord[]): string[] {
  const shares = sharesWork(record);
  const calls = new Set(records.filter(shares).flatMap(({ plan }) => plan.callId ?? []));
  return records
    .filter((other) => other.plan.worktree && calls.has(other.plan.callId ?? "") && !shares(other))
    .filter((rival) => orUndefined(() => folderOf(host, rival).isApplied))
    .map(({ plan }) => `run ${plan.id}, a rival from the same call, is already applied`);
}

function leftBehind({ held }: OpenRun): string[] {
  if (!(held instanceof Worktree)) return [];
  const path = withForwardSlashes(held.path);
  if (!held.isIntact) return [`the worktree ${path} is gone, so this is its work as last saved`];
  const { ignoredNames, commits } = held.state;
  const kept = Object.entries({ "ignored files": sortedText(ignoredNames), "commits": commits })
    .filter(([, items]) => items.length > 0)
    .map(([kind, items]) => `not applied, and kept in ${path}: ${kind} ${someOf(items, 10)}`);
  const dropped = someOf(sortedText(held.state.reverted), 10);
  // Uncommitted changes that stay are what anyone expects. A commit may have been dropped on purpose.
  return held.state.dropsCommits
    ? [
      ...kept,
      `not applied: the child left its branch, and so dropped your commits' changes to ${dropped}`,
    ]
    : kept;
}
