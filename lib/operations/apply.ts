import { CommandError, Refusal } from "../errors.ts";
import { joinTexts, say, suggest } from "../message.ts";
import { checkInCopy, type CopyChecked } from "../run/check/in-copy.ts";
import type { RunRecord } from "../store/record.ts";
import { checkWritable } from "../store/records.ts";
import type { Host } from "../system/host.ts";
import { pathWithin, withForwardSlashes } from "../system/platform.ts";
import { someOf } from "../text/display.ts";
import {
  DeliveryPlan,
  freeSpace,
  hasPendingWork,
  notYetApplied,
  withScratchCopy,
  Worktree,
} from "../work/index.ts";
import { branchRemarks, outerRunOf, uncheckedRemark, warningsAfter } from "./apply-warnings.ts";
import {
  deliver,
  type Delivery,
  expectNoObstacle,
  type LockedProject,
  withOpenRuns,
} from "./deliver.ts";
import {
  failingAs,
  findWritingRun,
  isUnfinished,
  recoverRuns,
  rootOf,
  sharesWork,
} from "./work.ts";

export interface ApplyOptions {
  /** Write conflict markers in place of refusing. */
  merge?: boolean;
  /** A command that the merged files must pass first. */
  verify?: string;
  signal?: AbortSignal;
}

type Records = [RunRecord, ...RunRecord[]];

/** Merges the runs' work into the project in the order given, wholly or not at all. */
export function apply(host: Host, names: string[], options: ApplyOptions = {}): Promise<Delivery> {
  const { merge = false, verify, signal } = options;
  const records = findRuns(host, names);
  checkWritable(host, records[0].plan.id);
  return failingAs("nothing was applied", async () => {
    await recoverRuns(host, (other) => records.some((record) => sharesWork(record)(other)));
    const checked = verify
      ? await checkMerged(host, records, { merge, verify, signal })
      : undefined;
    return await withOpenRuns(host, records, async (project) => {
      const plan = await planFor(host, project, merge);
      if (checked && checked.snapshot !== (await plan.result()).snapshot) {
        throw new Error("the project changed during the check, so run this command again");
      }
      const unchecked = checked ? checked.warnings : await uncheckedRemark(project, plan);
      const delivery = await deliver(host, project, plan, () => plan.unmerged.length > 0);
      const warnings = [
        ...branchRemarks(project, plan),
        ...unchecked,
        ...warningsAfter(host, project),
      ];
      // Whoever resolves a conflict may want to see the child's files.
      if (plan.conflicts.length + plan.unmerged.length === 0) await freeWorktrees(project);
      return { ...delivery, wasChecked: checked !== undefined, warnings };
    });
  });
}

/** A worktree counts once, however many of its runs are named. */
function findRuns(host: Host, names: string[]): Records {
  const [first, ...others] = names.map((name) => findWritingRun(host, name))
    .filter((record, at, all) => all.findIndex(sharesWork(record)) === at);
  if (!first) throw new Refusal("name the runs to apply");
  const stranger = others.find((record) => rootOf(record) !== rootOf(first));
  if (!stranger) return [first, ...others];
  throw new Refusal(
    `runs ${first.plan.id} and ${stranger.plan.id} belong to different projects: apply them one by one`,
  );
}

async function planFor(host: Host, project: LockedProject, merge: boolean): Promise<DeliveryPlan> {
  const { runs } = project;
  for (const { held } of runs) {
    if (!(held instanceof Worktree) || held.isIntact || held.isSaved) continue;
    const path = withForwardSlashes(held.path);
    throw new Error(`the worktree ${path} is gone, and its last turn's work was never saved`);
  }
  await expectEarlierWork(project, merge);
  const plan = await DeliveryPlan.toApply(inWorkingOrder(runs));
  const operands = runs.map(({ site }) => site.runId);
  expectNoObstacle(plan, { action: "apply", operands, merge }, branchRemarks(project, plan));
  const outer = outerRunOf(host, runs[0].record);
  if (outer && plan.isEmpty) {
    throw new CommandError(
      say`run ${operands[0]} worked in the worktree of run ${outer}, which brings its
      work: ${suggest("apply", outer)}`,
    );
  }
  return plan;
}

/** Each run goes after those that it was built on, and otherwise keeps its place. */
function inWorkingOrder([first, ...others]: LockedProject["runs"]): LockedProject["runs"] {
  const ordered: LockedProject["runs"] = [first];
  for (const run of others) {
    const at = ordered.findIndex(({ held }) => held.work.buildsOn(run.held.work));
    ordered.splice(at < 0 ? ordered.length : at, 0, run);
  }
  return ordered;
}

/** Work that was built on other runs' work comes only with theirs, or after it. */
async function expectEarlierWork({ runs }: LockedProject, merge: boolean): Promise<void> {
  const named = new Set(runs.map(({ site }) => site.worktree?.id));
  const all = new Set<string>();
  let lack: string | undefined;
  for (const { site, held } of runs) {
    const earlier = held instanceof Worktree ? held.work.state.earlier : [];
    for (const { run, worktree } of await notYetApplied(earlier, site)) {
      if (named.has(run.worktree?.id)) continue;
      const opening = `run ${site.runId} builds on run ${run.runId}`;
      if (!worktree && !merge) {
        throw new CommandError(say`${opening}, whose work was discarded; to apply it all the same:
          ${suggest("apply", site.runId, { merge: true })}`);
      }
      if (!worktree || !await hasPendingWork(worktree.work)) continue;
      lack ??= `${opening}, whose work the project lacks`;
      all.add(run.runId);
    }
    all.add(site.runId);
  }
  if (lack) throw new CommandError(say`${lack}; to apply them all: ${suggest("apply", [...all])}`);
}

/** Checks the merged files in a copy, without the project's lock. Returns their snapshot. */
async function checkMerged(
  host: Host,
  records: Records,
  { merge, verify, signal }: ApplyOptions & { merge: boolean; verify: string },
): Promise<{ snapshot: string; warnings: string[] }> {
  const { contents, work, changes } = await withOpenRuns(host, records, async (project) => ({
    contents: await (await planFor(host, project, merge)).result(),
    work: project.runs[0].held.work,
    changes: project.runs.flatMap(({ held }) => held.work.changesSince(0)),
  }));
  const { plan } = records[0];
  const isInside = pathWithin(work.repository.root, host.cwd) !== undefined;
  const project = isInside ? host.cwd : plan.project;
  const place = { store: work.store, parent: work.folder, project };
  return await withScratchCopy(place, contents, async ({ root, projectRoot, writtenByCheck }) => {
    const copy = { from: projectRoot, to: root };
    const checked = await checkInCopy({ host, command: verify, project, copy, signal });
    if (checked.exitCode !== 0) throw failureOf(checked);
    const written = someOf(await writtenByCheck(changes), 10);
    const warnings = [
      checked.warning,
      written && `the check saw changes of its own, which apply does not bring: ${written}`,
    ];
    return { snapshot: contents.snapshot, warnings: warnings.flatMap((each) => each || []) };
  });
}

function failureOf({ exitCode, failure }: CopyChecked): CommandError {
  const ending = exitCode === null ? "was stopped" : `failed (exit ${exitCode})`;
  const quoted = failure.split("\n").filter(Boolean).map((line) => `  | ${line}`);
  return new CommandError(joinTexts([`the check of the merged files ${ending}`, ...quoted], "\n"));
}

async function freeWorktrees({ runs, records }: LockedProject): Promise<void> {
  for (const { held } of runs) {
    if (!(held instanceof Worktree)) continue;
    const isInUse = records.filter(isUnfinished)
      .some(({ plan }) => pathWithin(held.path, plan.project) !== undefined);
    // The project has changed, so this is no failure. `clean` frees whatever stays.
    if (!isInUse) await freeSpace(held, false).catch(() => {});
  }
}
