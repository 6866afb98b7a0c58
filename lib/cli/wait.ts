import { EXIT } from "../errors.ts";
import * as operation from "../operations/wait.ts";
import { describeNoWait, skippedRecords } from "../replies/runs.ts";
import { WAIT_OPTIONS } from "../request/command-options.ts";
import type { Unread } from "../store/records.ts";
import { defineCommand, JSON_OPTION } from "./command.ts";
import { print, printProgress } from "./print.ts";
import { processHost } from "./process.ts";
import { withProgress } from "./progress.ts";
import { presentResults } from "./results.ts";

export const wait = defineCommand({
  name: "wait",
  about: "Waits for runs and exits with their code, or with 75 while any goes on. Without ids,\n" +
    "it waits for this project's unfinished runs. It takes up a run that was waiting for a\n" +
    "limit when its supervisor died. Ending this command does not end the runs.",
  examples: ["wait RUN --wait 8m", "wait --all --wait 0"],
  operands: "[RUN...]",
  options: { ...WAIT_OPTIONS, json: JSON_OPTION },
  needs: ["run"],
  async run(options, runs) {
    const onUnread = (unread: Unread): void => skippedRecords(unread).forEach(printProgress);
    const results = await withProgress((onProgress) =>
      operation.wait(processHost(), runs, options, { onProgress, onUnread })
    );
    if (results.length > 0 || options.json) {
      return presentResults(results, { ...options, asList: runs.length === 0 });
    }
    print(describeNoWait(options.all));
    return EXIT.ok;
  },
});
