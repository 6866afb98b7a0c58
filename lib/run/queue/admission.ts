/** Decides which queued runs may start. There is no daemon: whoever changes the queue calls it. */
import { Refusal } from "../../errors.ts";
import { say, suggest } from "../../message.ts";
import { exclusively } from "../../store/mutex.ts";
import type { Plan } from "../../store/plan.ts";
import { giveTicket, hasTicket } from "../../store/queue-files.ts";
import { isCancelRequested } from "../../store/records.ts";
import { loadUnfinished, unfinishedEntries } from "../../store/run-index.ts";
import type { Host } from "../../system/host.ts";
import { standings } from "./predecessors.ts";

const MOST_QUEUED = 1000;

/** An unfinished run, as the queue sees it. */
export interface Contender extends Pick<Plan, "id" | "backend" | "parallel"> {
  /** `leaving`: it will never start, and only has to be woken to end. */
  state: "started" | "ready" | "blocked" | "leaving";
}

/** The ids of the runs to wake. `runs` is oldest first. */
export function chooseRuns(runs: readonly Contender[]): string[] {
  const started = new Map<string, number>();
  const takePlace = (backend: string): void =>
    void started.set(backend, (started.get(backend) ?? 0) + 1);
  for (const { backend, state } of runs) if (state === "started") takePlace(backend);
  return runs.filter(({ backend, parallel, state }) => {
    if (state !== "ready") return state === "leaving";
    if ((started.get(backend) ?? 0) >= (parallel ?? Infinity)) return false;
    takePlace(backend);
    return true;
  }).map(({ id }) => id);
}

/** Gives a ticket to each run whose turn has come, and returns their ids. */
export async function admitRuns(host: Host): Promise<string[]> {
  if (queueLength(host) === 0) return [];
  return await exclusively(host, "queue", () => {
    const runs = loadUnfinished(host);
    const standingOf = standings(host, runs);
    const stateOf = (plan: Plan): Contender["state"] => {
      const { awaited, fault } = standingOf(plan);
      if (fault || isCancelRequested(host, plan.id)) return "leaving";
      return awaited.length > 0 ? "blocked" : "ready";
    };
    const chosen = chooseRuns(runs.map(({ plan, phase }) => ({
      ...plan,
      state: phase.is !== "queued" || hasTicket(host, plan.id) ? "started" : stateOf(plan),
    })));
    for (const id of chosen) giveTicket(host, id);
    return chosen;
  });
}

export function queueLength(host: Host): number {
  return unfinishedEntries(host).filter(({ id, usesQueue }) => usesQueue && !hasTicket(host, id))
    .length;
}

export function checkRoomInQueue(host: Host, count: number): void {
  const length = queueLength(host);
  if (length + count <= MOST_QUEUED) return;
  throw new Refusal(
    say`${length} runs are queued, and the queue holds ${MOST_QUEUED}: wait for some to start, or
      cancel some of those in: ${suggest("status", [], { all: true })}`,
  );
}
