import * as operation from "../operations/apply.ts";
import { defineCommand } from "./command.ts";
import { MERGE_OPTION, printDelivery } from "./delivery.ts";
import { processHost } from "./process.ts";

export const apply = defineCommand({
  name: "apply",
  about: "Merges a run's work into the project, wholly or not at all, and keeps your own edits.\n" +
    "It brings what the project lacks, and stages nothing.",
  examples: ["apply RUN", "apply RUN --merge"],
  operands: "RUN",
  options: { merge: MERGE_OPTION },
  needs: ["run", "workspace"],
  async run(options, [run = ""]) {
    const delivery = await operation.apply(processHost(), run, options);
    return printDelivery(delivery, `applied run ${delivery.id}`, "nothing new to apply");
  },
});
