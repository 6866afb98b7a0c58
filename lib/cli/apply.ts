import { EXIT } from "../errors.ts";
import * as operation from "../operations/apply.ts";
import { describeApply, hasConflicts } from "../replies/work.ts";
import { DELIVERY_OPTIONS } from "../request/command-options.ts";
import { defineCommand } from "./command.ts";
import { print } from "./print.ts";
import { processHost } from "./process.ts";

export const apply = defineCommand({
  name: "apply",
  about: "Merges a run's work into the project, wholly or not at all, and keeps your own edits.\n" +
    "It brings what the project lacks, and stages nothing.",
  examples: ["apply RUN", "apply RUN --merge"],
  operands: "RUN",
  options: DELIVERY_OPTIONS,
  needs: ["run", "workspace"],
  async run(options, [run = ""]) {
    const delivery = await operation.apply(processHost(), run, options);
    print(describeApply(delivery));
    return hasConflicts(delivery) ? EXIT.failed : EXIT.ok;
  },
});
