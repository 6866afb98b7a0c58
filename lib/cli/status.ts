import { EXIT } from "../errors.ts";
import * as operation from "../operations/status.ts";
import { listOf } from "../output/run-list.ts";
import { summarise } from "../output/summary.ts";
import { flag } from "../request/option.ts";
import { someOf } from "../text/display.ts";
import { defineCommand, JSON_OPTION } from "./command.ts";
import { print, printJson, printProgress } from "./print.ts";
import { processHost } from "./process.ts";

export const status = defineCommand({
  name: "status",
  about: "Shows one run, or lists the ten newest of the project in this directory.",
  examples: ["status", "status RUN --json"],
  operands: "[RUN]",
  options: { all: flag("list every run of every project"), json: JSON_OPTION },
  needs: ["lookup"],
  async run({ all, json }, [run]) {
    if (run !== undefined) {
      const result = await operation.status(processHost(), run);
      if (json) printJson(result);
      else print(summarise(result));
      return EXIT.ok;
    }
    const { results, hasMore, damaged, later } = await operation.listRuns(processHost(), { all });
    if (damaged.length > 0) printProgress(`skipped damaged records: ${someOf(damaged, 3)}`);
    if (later.length > 0) printProgress(`skipped records of a later release: ${someOf(later, 3)}`);
    if (json) printJson(results);
    else if (results.length > 0) print(listOf(results, all));
    else print(hasMore && !all ? "no runs in this project; --all lists the others" : "no runs yet");
    return EXIT.ok;
  },
});
