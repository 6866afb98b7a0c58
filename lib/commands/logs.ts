import { adapterOf, findAdapter } from "../registry/clis.ts";
import { type LogLine, TurnLog } from "../reply/log-lines.ts";
import { flag } from "../request/option.ts";
import { inspect } from "../store/custody.ts";
import { findShowable } from "../store/lookup.ts";
import { turnDirectoriesOf } from "../store/record.ts";
import type { Host } from "../system/host.ts";
import { oneLine, printable } from "../text/display.ts";
import { redact } from "../text/secrets.ts";
import { defineCommand, RUN } from "./command.ts";

const LAST_LINES = 40;
const POLL_MS = 250;
const LABEL_WIDTH = 7;

export const command = defineCommand({
  name: "logs",
  purpose: "show what a run said and did",
  about: "Shows a run's messages and tool calls: the last 40, each on one shortened line.",
  examples: ["logs RUN", "logs RUN --follow"],
  operands: { run: RUN },
  required: ["run"],
  options: {
    all: flag("show everything, at full length"),
    follow: { ...flag("keep printing until the run ends"), only: "shell" },
  },
  tool: "looks",
  needs: ["lookup"],
  run: ({ run, all = false, follow = false }, { host }) => ({
    stream: readLog(host, run, all, follow),
  }),
});

async function* readLog(
  host: Host,
  run: string,
  all: boolean,
  follow: boolean,
): AsyncGenerator<string> {
  const { record, result } = findShowable(host, run);
  const { backend } = result;
  // Without a record, a name that is no built-in's was an agent's.
  const adapter = adapterOf(
    record?.plan ?? { backend, agent: findAdapter(backend) ? undefined : [] },
  );
  const turns: TurnLog[] = [];
  for (let isFirstLook = true;; isFirstLook = false) {
    const now = record && await inspect(host, record);
    const isFollowing = follow && now && !now.isUnwatched && now.record.phase.is !== "ended";
    const directories = now ? turnDirectoriesOf(now.record) : [result.run];
    for (const directory of directories.slice(turns.length)) {
      turns.push(new TurnLog(adapter, directory));
    }
    const last: LogLine[] = [];
    for (const turn of turns) {
      for (const line of turn.read(!isFollowing || turn !== turns.at(-1))) {
        if (all || !isFirstLook) yield format(line, all);
        else if (last.push(line) > LAST_LINES) last.shift();
      }
    }
    yield* last.map((line) => format(line, all));
    if (!isFollowing) return;
    await host.clock.sleep(POLL_MS);
  }
}

function format([label, raw]: LogLine, isWhole: boolean): string {
  // A key that was streamed in pieces is whole only here.
  const text = redact(raw, []);
  const shown = isWhole
    ? printable(text).trim().replaceAll("\n", `\n${" ".repeat(LABEL_WIDTH)}`)
    : oneLine(text, 160);
  return label.padEnd(LABEL_WIDTH) + shown;
}
