/** A run in place must wake on the branch that it left, or its child would write on another. */
import { Refusal } from "../../errors.ts";
import { say } from "../../message.ts";
import type { Plan } from "../../store/plan.ts";
import type { RunRecord } from "../../store/record.ts";
import type { Host } from "../../system/host.ts";
import { oneLine } from "../../text/display.ts";
import { gitRootAbove, readBranch } from "../../work/index.ts";

/** `undefined` in a worktree, outside git, or if git cannot tell. */
export async function branchToKeep(
  { env }: Host,
  { worktree, project }: Plan,
): Promise<RunRecord["branch"]> {
  if (worktree || gitRootAbove(project) === undefined) return undefined;
  return await readBranch(project, env).catch(() => undefined);
}

/** Says how the branch has changed, if it has. */
export async function changeOfBranch(
  { env }: Host,
  { plan, branch }: RunRecord,
): Promise<string | undefined> {
  if (branch === undefined) return undefined;
  const now = await readBranch(plan.project, env);
  if (now === branch) return undefined;
  return `the project went from ${nameOf(branch)} to ${nameOf(now)} while the run waited; ` +
    "switch back, then resume it";
}

/** For a resume without a task, which is what the result of a run that did not wake suggests. */
export async function refuseOnOtherBranch({ env }: Host, record: RunRecord): Promise<void> {
  const { plan: { id, project }, branch, result: { outcome } } = record;
  if (branch === undefined || (outcome !== "failed" && outcome !== "skipped")) return;
  const now = await readBranch(project, env);
  if (now === branch) return;
  throw new Refusal(
    say`run ${id} belongs on ${nameOf(branch)}, and the project is on ${nameOf(now)}: switch back,
      or say with --task what to do here`,
  );
}

function nameOf(branch: string | null): string {
  return branch === null ? "a detached HEAD" : `the branch ${oneLine(branch, 100)}`;
}
