/** What this server has launched, so that a repeated call starts no task twice. */
import { createHash } from "node:crypto";
import { isUnfinished, type RunResult } from "../capture/result.ts";
import { status } from "../operations/status.ts";
import { hasRecord } from "../store/records.ts";
import type { Host } from "../system/host.ts";

export interface Launch {
  runs: RunResult[];
  /** False until a call has answered with these runs. The reply to a cancelled call is dropped. */
  isKnown: boolean;
}

export class Launches {
  readonly #byRequest = new Map<string, Promise<Launch>>();
  /** That of the latest launch. A client may have started the server anywhere. */
  project: string | undefined;

  /** Calls `start`, unless an equal request has runs that go on or that the client never heard of. */
  async once(
    host: Host,
    request: Record<string, unknown>,
    start: () => Promise<RunResult[]>,
  ): Promise<{ launch: Launch; isRepeat: boolean }> {
    const sorted = Object.entries(request).sort(([a], [b]) => a < b ? -1 : 1);
    const key = createHash("sha256").update(JSON.stringify(sorted)).digest("hex");
    const earlier = this.#byRequest.get(key)?.catch(() => undefined);
    let isRepeat = false;
    const next = Promise.resolve(earlier).then(async (launch) => {
      isRepeat = launch !== undefined && await stillStands(host, launch);
      return launch && isRepeat ? launch : { runs: await start(), isKnown: false };
    });
    this.#byRequest.set(key, next);
    const launch = await next;
    this.project = launch.runs[0]?.project;
    return { launch, isRepeat };
  }
}

async function stillStands(host: Host, { runs, isKnown }: Launch): Promise<boolean> {
  const kept = runs.filter(({ id }) => hasRecord(host, id));
  const now = await Promise.all(kept.map(({ id }) => status(host, id)));
  return now.some((run) => isUnfinished(run) || (!isKnown && run.outcome !== "cancelled"));
}
