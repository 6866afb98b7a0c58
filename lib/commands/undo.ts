import { refuseInsideARun } from "../operations/nesting.ts";
import { undo } from "../operations/undo.ts";
import { describeUndo, hasConflicts } from "../reply/work-replies.ts";
import { flag, list } from "../request/option.ts";
import { defineCommand, RUN } from "./command.ts";

export const command = defineCommand({
  name: "undo",
  purpose: "take a run's work out again",
  about: "Takes a run's work out of the project, wholly or not at all, and keeps later edits. " +
    "apply brings it back.",
  examples: ["undo RUN", "undo RUN src/auth.ts"],
  operands: { run: RUN, paths: list("PATH", "only these files or folders") },
  required: ["run"],
  options: {
    merge: flag("write conflict markers in place of refusing; that still counts as a failure"),
  },
  tool: "acts",
  needs: ["run", "workspace"],
  async run({ run, ...options }, { host }) {
    refuseInsideARun(host);
    const delivery = await undo(host, run, options);
    return { lines: describeUndo(delivery), failed: hasConflicts(delivery) };
  },
});
