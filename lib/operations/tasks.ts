/** A task is a run, with the resumes and hand-overs that follow it. */
import { createHash } from "node:crypto";
import type { RunResult } from "../capture/result.ts";
import { orUndefined } from "../errors.ts";
import { secretsOfRun } from "../run/run.ts";
import { usageOf } from "../run/usage.ts";
import { loadBrief } from "../store/briefs.ts";
import { finderOfLostSecrets } from "../store/fingerprints.ts";
import type { RunRecord } from "../store/record.ts";
import { loadRecord } from "../store/records.ts";
import { stepsOf } from "../store/steps.ts";
import type { Host } from "../system/host.ts";
import { redact, spellingsOf } from "../text/secrets.ts";

/** Enough of a brief to tell it from one that begins the same. */
const BRIEF_LENGTH = 4000;

export interface Task {
  /** Its first run's title or, where another task has that title too, the start of its brief. */
  name: string;
  /** Oldest first. */
  runs: RunResult[];
  latest: RunResult;
  /** Tasks that share it are rivals: each does the same job, and only one should be applied. */
  job: string;
  /** The runs whose work it starts from. */
  after: string[];
  /** The runs that `apply` needs before this task's work, in order. */
  applyFirst: string[];
  /** What each CLI used, as the child or as a reviewer. */
  spending: { cli: string; usage: RunResult["usage"] }[];
}

/** The tasks of these runs, in the order in which they first appear. */
export function tasksOf(host: Host, results: readonly RunResult[]): Task[] {
  const followed = new Set<string>();
  const chains = new Map<string, RunRecord[]>();
  // Newest first, so that each record is read once.
  for (const { id } of results.toSorted((a, b) => b.started_at.localeCompare(a.started_at))) {
    if (!followed.has(id)) chains.set(id, recordsUpTo(host, id, followed));
  }
  const heads = [...new Map(results.map((each) => [each.id, each])).values()]
    .filter(({ id }) => !followed.has(id));
  const titleOf = ({ id, title }: RunResult): string => chains.get(id)?.[0]?.plan.title ?? title;
  const uses = new Map<string, number>();
  for (const title of heads.map(titleOf)) uses.set(title, (uses.get(title) ?? 0) + 1);

  return heads.map((latest) => {
    const records = chains.get(latest.id) ?? [];
    const [first] = records;
    const title = titleOf(latest);
    const brief = first && uses.get(title) !== 1 ? briefOf(host, first) : undefined;
    return {
      name: brief?.start ?? title,
      runs: [...records.slice(0, -1).map(({ result }) => result), latest],
      latest,
      job: brief?.key ?? first?.plan.callId ?? latest.id,
      after: afterOf(records),
      applyFirst: latest.worktree?.unapplied ? unappliedAmong(host, afterOf(records)) : [],
      spending: first
        ? records.flatMap(spendingOf)
        : [{ cli: latest.backend, usage: latest.usage }],
    };
  });
}

/** Oldest first. It adds the earlier runs' ids to `followed`. */
function recordsUpTo(host: Host, id: string, followed: Set<string>): RunRecord[] {
  const records: RunRecord[] = [];
  for (let record = loadRecord(host, id); record;) {
    records.unshift(record);
    const earlier = record.plan.follows ?? record.plan.resumes?.runId;
    if (!earlier || followed.has(earlier)) break;
    followed.add(earlier);
    record = loadRecord(host, earlier);
  }
  return records;
}

/** A task that was queued again names the latest runs that it waits for. */
function afterOf(records: RunRecord[]): string[] {
  return records.findLast(({ plan }) => plan.after.length > 0)?.plan.after ?? [];
}

/** What `apply` must bring before the work of a task that comes after these runs, in order. */
function unappliedAmong(host: Host, after: string[], seen = new Set<string>()): string[] {
  return after.flatMap((id) => {
    if (seen.has(id)) return [];
    seen.add(id);
    const records = recordsUpTo(host, id, new Set());
    const isUnapplied = records.at(-1)?.result.worktree?.unapplied;
    return isUnapplied ? [...unappliedAmong(host, afterOf(records), seen), id] : [];
  });
}

/** The brief from its title on, and a key that only an equal brief in this project has. */
function briefOf(host: Host, record: RunRecord): { start: string; key: string } | undefined {
  const { id, project, title } = record.plan;
  const text = orUndefined(() => loadBrief(host, id));
  if (text === undefined) return undefined;
  // Longer than what is kept, so that no secret is cut in two before it is masked.
  const raw = text.slice(0, 2 * BRIEF_LENGTH);
  const known = secretsOfRun(host, record.plan);
  const lost = finderOfLostSecrets(record.environment, known)(raw);
  const start = redact(raw, spellingsOf(lost, known)).slice(0, BRIEF_LENGTH);
  return {
    start: start.slice(Math.max(start.indexOf(title.slice(0, 20)), 0)),
    key: createHash("sha256").update(`${project}\0${text}`).digest("hex"),
  };
}

function spendingOf(record: RunRecord): Task["spending"] {
  const { backend, reviewers } = record.plan;
  const reviews = stepsOf(record, "reviewed").flatMap(({ reviews }) => reviews)
    .map(({ reviewer, usage }) => ({ cli: reviewers[reviewer]?.backend ?? backend, usage }));
  const usage = reviews.length > 0 ? usageOf(record) : record.result.usage;
  return [{ cli: backend, usage }, ...reviews];
}
