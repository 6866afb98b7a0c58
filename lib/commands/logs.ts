import { EXIT } from "../errors.ts";
import { AttemptLog, type LogLine } from "../output/log-lines.ts";
import { print } from "../output/print.ts";
import { keepOnly } from "../permissions.ts";
import { adapterFor } from "../registry/clis.ts";
import { findShowable, inspect } from "../store/lookup.ts";
import { sleep } from "../system/clock.ts";
import { oneLine, printable } from "../text/display.ts";
import { defineCommand, flag } from "./command.ts";

const LAST_LINES = 40;
const LABEL_WIDTH = 7;
const POLL_MS = 250;

export const logs = defineCommand({
  name: "logs",
  about: "Shows a run's messages and tool calls: the last 40, each on one shortened line.",
  examples: ["logs RUN", "logs RUN --follow"],
  operands: "RUN",
  options: {
    all: flag("show everything, at full length"),
    follow: flag("go on until the run ends"),
  },
  async run({ all, follow }, [run = ""]) {
    keepOnly("lookup");
    const { record, result } = findShowable(run);
    const attempts: AttemptLog[] = [];
    const format = ([label, text]: LogLine): string =>
      label.padEnd(LABEL_WIDTH) +
      (all
        ? printable(text).trim().replaceAll("\n", `\n${" ".repeat(LABEL_WIDTH)}`)
        : oneLine(text, 160));

    for (let isFirstLook = true;; isFirstLook = false) {
      const now = record && await inspect(record);
      const isLive = now?.state === "live";
      const directories = now?.record.attempts.map(({ directory }) => directory) ?? [result.run];
      for (const directory of directories.slice(attempts.length)) {
        attempts.push(new AttemptLog(adapterFor(result.backend), directory));
      }
      const kept: string[] = [];
      for (const attempt of attempts) {
        for (const line of attempt.read(!isLive || !follow)) {
          if (all || !isFirstLook) print(format(line));
          else if (kept.push(format(line)) > LAST_LINES) kept.shift();
        }
      }
      kept.forEach(print);
      if (!follow || !isLive) return EXIT.ok;
      await sleep(POLL_MS);
    }
  },
});
