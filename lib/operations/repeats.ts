/** Recognises a request that has been made before, on whichever transport. */
import { createHash } from "node:crypto";
import type { Material } from "../run/create.ts";
import { recoverIfCut } from "../run/supervisor/recover.ts";
import type { Plan } from "../store/plan.ts";
import type { RunRecord } from "../store/record.ts";
import { loadRecord } from "../store/records.ts";
import { loadUnfinished } from "../store/run-index.ts";
import type { Host } from "../system/host.ts";
import { gitRootAbove, readBranch, readCommit } from "../work/index.ts";

/** What differs between two equal requests: the time, and how each caller finds the programs. */
const INCIDENTAL = new Set(["startedAt", "directory", "self", "program", "price", "notify"]);

/** Equal for equal values, in whatever order their fields come. */
export function requestKey(request: unknown): string {
  return digest(JSON.stringify(request, (_, value) => inOrder(value))).slice(0, 32);
}

function inOrder(value: unknown): unknown {
  if (value instanceof Uint8Array) return digest(value);
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => a < b ? -1 : 1));
}

function digest(content: string | Uint8Array): string {
  return createHash("sha256").update(content).digest("hex");
}

/** The material's files hold the diff to review, so a review of other code is another request. */
export async function keyOfLaunch(
  host: Host,
  plans: readonly Plan[],
  { brief, ...material }: Material,
): Promise<string> {
  const newIds = new Set(plans.map(({ id }) => id));
  const asked = JSON.stringify(
    plans,
    (name, value) => INCIDENTAL.has(name) || newIds.has(value) ? undefined : value,
  );
  const checkout = plans[0] && await checkoutOf(host, plans[0]);
  return requestKey({ plans: JSON.parse(asked), task: brief.text.trim(), checkout, ...material });
}

/**
 * A read-only run's answer is about one commit, and a worktree's work is for one branch. A child
 * that writes in place can move both, so they say nothing about its request.
 */
async function checkoutOf({ env }: Host, plan: Plan): Promise<string | null> {
  const read = plan.readOnly ? readCommit : plan.worktree && readBranch;
  if (!read || gitRootAbove(plan.project) === undefined) return null;
  // The run itself reports a git that fails.
  return await read(plan.project, env).catch(() => null);
}

function unfinishedWith(host: Host, key: string): RunRecord[] {
  return loadUnfinished(host, (entry) => entry.key === key);
}

/** A run whose supervisor has died must not stand in for a new one. */
export async function endDeadRunsOf(host: Host, key: string): Promise<void> {
  for (const record of unfinishedWith(host, key)) await recoverIfCut(host, record);
}

/** All the runs that an equal request has started, as long as one of them is unfinished. */
export function runsOfRequest(host: Host, key: string): RunRecord[] {
  const [unfinished] = unfinishedWith(host, key);
  return unfinished?.request?.runs.flatMap((id) => loadRecord(host, id) ?? []) ?? [];
}
