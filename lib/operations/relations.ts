/** How a run stands to other runs, which its own result cannot say. */
import { endedWell, isUnfinished, type RunResult } from "../capture/result.ts";
import { once } from "../once.ts";
import type { RunRecord } from "../store/record.ts";
import { loadRecord } from "../store/records.ts";
import { loadUnfinished } from "../store/run-index.ts";
import { latestRunId } from "../store/sessions.ts";
import type { Host } from "../system/host.ts";

export interface Relations {
  /** The runs whose work it starts from. */
  after: string[];
  /** The runs that `apply` needs before this one's work, in order. */
  applyFirst: string[];
  /**
   * For a queued run, one ahead of it that waits for a limit. For a skipped run, the first in its
   * chain that has still not ended well.
   */
  heldBy: RunResult | undefined;
  /** A run of the same call whose work the project has taken instead. */
  appliedRival: string | undefined;
}

export const UNRELATED: Relations = {
  after: [],
  applyFirst: [],
  heldBy: undefined,
  appliedRival: undefined,
};

/** Whoever has applied work has accepted it, so a resume does not wait for its run. */
function isInTheWay(result: RunResult): boolean {
  return !isUnfinished(result) && !endedWell(result) && result.worktree?.state !== "applied";
}

/** One look at the runs, which reads each record once. */
export class RunGraph {
  readonly #records = new Map<string, RunRecord | undefined>();
  readonly #waiting = once(() =>
    loadUnfinished(this.host).filter(({ phase }) => phase.is === "waiting")
  );

  constructor(private readonly host: Host) {}

  /** This run and those that it follows, oldest first. Empty for a run without a record. */
  chainUpTo(id: string): RunRecord[] {
    const chain: RunRecord[] = [];
    for (let record = this.#load(id); record && !chain.includes(record);) {
      chain.unshift(record);
      record = this.#load(record.plan.follows ?? record.plan.resumes?.runId);
    }
    return chain;
  }

  relationsOf(record: RunRecord): Relations {
    const { outcome, worktree } = record.result;
    const ancestors = worktree?.unapplied || outcome === "queued" || outcome === "skipped"
      ? this.#ancestorsOf(record, new Set())
      : [];
    const results = ancestors.map(({ result }) => result);
    return {
      after: this.#afterOf(record),
      applyFirst: results.filter((each) => each.worktree?.unapplied).map(({ id }) => id),
      appliedRival: (worktree?.unapplied ? record.plan.rivals : []).map((id) => this.#latestOf(id))
        .find((rival) => rival?.result.worktree?.state === "applied")?.plan.id,
      heldBy: outcome === "queued"
        ? [record, ...ancestors].map((each) => this.#limitAhead(each)).find(Boolean)
        : results.find((each) => outcome === "skipped" && isInTheWay(each)),
    };
  }

  #load(id: string | null | undefined): RunRecord | undefined {
    if (!id) return undefined;
    if (!this.#records.has(id)) this.#records.set(id, loadRecord(this.host, id));
    return this.#records.get(id);
  }

  /** The newest run of a run's task. A hand-over claims the old session, and opens another. */
  #latestOf(id: string): RunRecord | undefined {
    const seen = new Set<RunRecord>();
    for (let record = this.#load(id); record && !seen.has(record);) {
      seen.add(record);
      const { plan, sessionId } = record;
      const session = { backend: plan.backend, sessionId: sessionId ?? plan.id };
      record = this.#load(latestRunId(this.host, session));
    }
    return [...seen].at(-1);
  }

  /** A task that was queued again names the latest runs that it waits for. */
  #afterOf({ plan }: RunRecord): string[] {
    return this.chainUpTo(plan.id).findLast((each) => each.plan.after.length > 0)?.plan.after ?? [];
  }

  /** The latest run of each task that it builds on, each after its own ancestors. */
  #ancestorsOf(record: RunRecord, seen: Set<RunRecord>): RunRecord[] {
    return this.#afterOf(record).flatMap((id) => {
      const earlier = this.#latestOf(id);
      if (!earlier || seen.has(earlier)) return [];
      seen.add(earlier);
      return [...this.#ancestorsOf(earlier, seen), earlier];
    });
  }

  /** The run itself if it waits for a limit, or one of those that fill its queue while they do. */
  #limitAhead({ plan, phase, result }: RunRecord): RunResult | undefined {
    if (phase.is === "waiting") return result;
    if (phase.is !== "queued" || plan.parallel === null) return undefined;
    const holders = this.#waiting().filter((each) => each.plan.backend === plan.backend);
    return holders.length >= plan.parallel ? holders[0]?.result : undefined;
  }
}
