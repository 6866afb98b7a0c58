import { apply } from "../operations/apply.ts";
import { refuseInsideARun } from "../operations/nesting.ts";
import { describeApply, hasConflicts } from "../reply/work-replies.ts";
import { TABLE } from "../request/launch-options.ts";
import { flag, value } from "../request/option.ts";
import { defineCommand, RUNS } from "./command.ts";

export const command = defineCommand({
  name: "apply",
  purpose: "merge runs' work into the project",
  about: "Merges runs' work into the project, wholly or not at all, and keeps your own edits. " +
    "It brings what the project lacks, and stages nothing.",
  examples: ["apply RUN", `apply RUN RUN --verify "npm test"`],
  operands: { runs: { ...RUNS, singular: "run" } },
  required: ["runs"],
  options: {
    merge: flag("write conflict markers in place of refusing; that still counts as a failure"),
    verify: {
      ...value("CMD", "apply only if this check passes on the combined files"),
      toolHelp: "a shell command, run outside your sandbox, that the combined files must pass",
      combine: TABLE.verify.combine,
    },
  },
  tool: "acts",
  needs: ["run", "workspace"],
  async run({ runs, ...options }, { host, interruptible }) {
    refuseInsideARun(host);
    // An interruption has to end the check, and all that it started.
    const signal = options.verify ? interruptible().signal : undefined;
    const delivery = await apply(host, runs, { ...options, signal });
    return { lines: describeApply(delivery), failed: hasConflicts(delivery) };
  },
});
