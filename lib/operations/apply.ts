import { orUndefined } from "../errors.ts";
import type { Host } from "../system/host.ts";
import { withForwardSlashes } from "../system/platform.ts";
import { someOf } from "../text/display.ts";
import { readLedger } from "../work/merge/applied.ts";
import { sortedText } from "../work/git/paths.ts";
import { SavedWork } from "../work/saved-work.ts";
import { freeSpace } from "../work/upkeep.ts";
import { Worktree } from "../work/worktree/worktree.ts";
import { deliver, type Delivery, type Scene } from "./deliver.ts";
import { sharesWork, shelfOf } from "./work.ts";

/** Merges a run's work into the project. With `merge`, conflicts are marked and not refused. */
export function apply(
  host: Host,
  runs: string | string[],
  { merge = false }: { merge?: boolean; verify?: string } = {},
): Promise<Delivery> {
  return deliver(host, [runs].flat()[0] ?? "", {
    action: "apply",
    merge,
    async afterwards(scene) {
      const { held } = scene;
      // The next resume or discard deals with whatever could not be freed.
      if (held instanceof Worktree && held.isIntact) await freeSpace(held).catch(() => {});
      return [...failedCheck(scene), ...appliedRivals(host, scene), ...leftBehind(scene)];
    },
  });
}

function failedCheck({ record, records }: Scene): string[] {
  const checked = records.filter(sharesWork(record)).find(({ result }) => result.verify);
  const verify = checked?.result.verify;
  if (!verify || verify.exit_code === 0) return [];
  const ending = verify.exit_code === null ? "was stopped" : `failed (exit ${verify.exit_code})`;
  return [`the check of run ${checked.plan.id} ${ending}: ${verify.command}`];
}

function appliedRivals(host: Host, { record, records }: Scene): string[] {
  const shares = sharesWork(record);
  const calls = new Set(records.filter(shares).flatMap(({ plan }) => plan.callId ?? []));
  return records
    .filter((other) => other.plan.worktree && calls.has(other.plan.callId ?? "") && !shares(other))
    .filter((rival) => {
      const work = orUndefined(() => SavedWork.open(shelfOf(host, rival).folder, host.env));
      return work && readLedger(work).snapshot > 0;
    })
    .map(({ plan }) => `run ${plan.id}, a rival from the same call, is already applied`);
}

function leftBehind({ held }: Scene): string[] {
  if (!(held instanceof Worktree)) return [];
  const path = withForwardSlashes(held.path);
  if (!held.isIntact) return [`the worktree ${path} is gone, so this is its work as last saved`];
  const { ignoredNames, commits } = held.state;
  return Object.entries({ "ignored files": sortedText(ignoredNames), "commits": commits })
    .filter(([, items]) => items.length > 0)
    .map(([kind, items]) => `not applied, and kept in ${path}: ${kind} ${someOf(items, 10)}`);
}
