import { EXIT } from "../errors.ts";
import * as operation from "../operations/status.ts";
import { summarise } from "../reply/summary.ts";
import { describeListing, skippedRecords } from "../replies/runs.ts";
import { STATUS_OPTIONS } from "../request/command-options.ts";
import { defineCommand, JSON_OPTION } from "./command.ts";
import { print, printJson, printProgress } from "./print.ts";
import { processHost } from "./process.ts";

export const status = defineCommand({
  name: "status",
  about: "Shows one run, or lists the ten newest of the project in this directory.",
  examples: ["status", "status RUN --json"],
  operands: "[RUN]",
  options: { ...STATUS_OPTIONS, json: JSON_OPTION },
  needs: ["lookup"],
  async run({ all, json }, [run]) {
    if (run !== undefined) {
      const result = await operation.status(processHost(), run);
      if (json) printJson(result);
      else print(summarise(result));
      return EXIT.ok;
    }
    const listing = await operation.listRuns(processHost(), { all });
    skippedRecords(listing).forEach(printProgress);
    if (json) printJson(listing.results);
    else print(describeListing(listing, all));
    return EXIT.ok;
  },
});
