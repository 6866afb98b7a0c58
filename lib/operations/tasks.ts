/** A task is a run, with the resumes and hand-overs that follow it. */
import { createHash } from "node:crypto";
import type { RunResult } from "../capture/result.ts";
import { orUndefined } from "../errors.ts";
import { limitedReviewer, reviewUsage } from "../run/review/result.ts";
import { secretsOfRun } from "../run/run.ts";
import { usageOf } from "../run/usage.ts";
import { loadBrief } from "../store/briefs.ts";
import { finderOfLostSecrets } from "../store/fingerprints.ts";
import { usesQueue } from "../store/queue-files.ts";
import type { RunRecord } from "../store/record.ts";
import { lastStep } from "../store/steps.ts";
import type { Host } from "../system/host.ts";
import { redact, spellingsOf } from "../text/secrets.ts";
import { type Relations, RunGraph, UNRELATED } from "./relations.ts";

/** Enough of a brief to tell it from one that begins the same. */
const BRIEF_LENGTH = 4000;

export interface Task extends Relations {
  /** Its first run's title or, where another task has that title too, the start of its brief. */
  name: string;
  /** Oldest first. */
  runs: RunResult[];
  latest: RunResult;
  /** Tasks that share it are rivals: one call gave them the same job. */
  job: string;
  /** Tasks that share it have equal briefs and build on the same runs, so may be rivals too. */
  request: string;
  /** How long each run has taken, without its time in the queue. */
  elapsedMs: number[];
  /** An `apply` or an `undo` has been run on its work. */
  wasDelivered: boolean;
  /** The CLI whose limit `reset_at` is about, which may be a reviewer's. */
  limitedCli: string;
  /** What each CLI used, as the child or as a reviewer. */
  spending: { cli: string; usage: RunResult["usage"] }[];
}

/** The tasks of these runs, in the order in which they first appear. */
export function tasksOf(host: Host, results: readonly RunResult[]): Task[] {
  const graph = new RunGraph(host);
  const chains = new Map(results.map(({ id }) => [id, graph.chainUpTo(id)]));
  const followed = new Set(
    [...chains.values()].flatMap((chain) => chain.slice(0, -1).map(({ plan }) => plan.id)),
  );
  const heads = [...new Map(results.map((each) => [each.id, each])).values()]
    .filter(({ id }) => !followed.has(id));
  const titleOf = ({ id, title }: RunResult): string => chains.get(id)?.[0]?.plan.title ?? title;
  const uses = new Map<string, number>();
  for (const title of heads.map(titleOf)) uses.set(title, (uses.get(title) ?? 0) + 1);

  return heads.map((latest) => {
    const records = chains.get(latest.id) ?? [];
    const [first, last] = [records[0], records.at(-1)];
    const runs = [...records.slice(0, -1).map(({ result }) => result), latest];
    const title = titleOf(latest);
    const brief = first && uses.get(title) !== 1 ? briefOf(host, first) : undefined;
    return {
      name: brief?.start ?? title,
      runs,
      latest,
      job: first?.plan.callId ?? latest.id,
      request: brief ? `${brief.key} ${first?.plan.after}` : latest.id,
      ...(last ? graph.relationsOf(last) : UNRELATED),
      elapsedMs: runs.map((result, index) => elapsedOf(result, records[index], host.clock.now())),
      wasDelivered: records.some((record) => lastStep(record, "delivered")),
      limitedCli: (last && limitedReviewer(last)?.backend) ?? latest.backend,
      spending: first
        ? records.flatMap(spendingOf)
        : [{ cli: latest.backend, usage: latest.usage }],
    };
  });
}

function elapsedOf(result: RunResult, record: RunRecord | undefined, now: number): number {
  const end = result.ended_at === null ? now : Date.parse(result.ended_at);
  const start = record && usesQueue(record.plan)
    ? lastStep(record, "admitted")?.at ?? end
    : Date.parse(result.started_at);
  return end - start;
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
  const reviews = reviewUsage(record)
    .map(({ reviewer, usage }) => ({ cli: reviewers[reviewer]?.backend ?? backend, usage }));
  const usage = reviews.length > 0 ? usageOf(record) : record.result.usage;
  return [{ cli: backend, usage }, ...reviews];
}
