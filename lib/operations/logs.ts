import { type LogLine, TurnLog } from "../reply/log-lines.ts";
import { adapterOf, findAdapter } from "../registry/clis.ts";
import { inspect } from "../store/custody.ts";
import { findShowable } from "../store/lookup.ts";
import { turnDirectoriesOf } from "../store/record.ts";
import type { Host } from "../system/host.ts";

const LAST_LINES = 40;
const POLL_MS = 250;

/** A run's messages and tool calls: the last 40 unless `all`, then with `follow` each new one. */
export async function* logs(
  host: Host,
  run: string,
  { all, follow }: { all?: boolean; follow?: boolean },
): AsyncGenerator<LogLine> {
  const { record, result } = findShowable(host, run);
  const { backend } = result;
  // Without a record, a name that is no built-in's was an agent's.
  const adapter = adapterOf(
    record?.plan ?? { backend, agent: findAdapter(backend) ? undefined : [] },
  );
  const turns: TurnLog[] = [];
  for (let isFirstLook = true;; isFirstLook = false) {
    const now = record && await inspect(host, record);
    const goesOn = follow && now && !now.isUnwatched && now.record.phase.is !== "ended";
    const directories = now ? turnDirectoriesOf(now.record) : [result.run];
    for (const directory of directories.slice(turns.length)) {
      turns.push(new TurnLog(adapter, directory));
    }
    const kept: LogLine[] = [];
    for (const turn of turns) {
      for (const line of turn.read(!goesOn || turn !== turns.at(-1))) {
        if (all || !isFirstLook) yield line;
        else if (kept.push(line) > LAST_LINES) kept.shift();
      }
    }
    yield* kept;
    if (!goesOn) return;
    await host.clock.sleep(POLL_MS);
  }
}
