import { EXIT } from "../errors.ts";
import * as operation from "../operations/undo.ts";
import { describeUndo, hasConflicts } from "../replies/work.ts";
import { DELIVERY_OPTIONS } from "../request/command-options.ts";
import { defineCommand } from "./command.ts";
import { print } from "./print.ts";
import { processHost } from "./process.ts";

export const undo = defineCommand({
  name: "undo",
  about: "Takes a run's work out of the project, wholly or not at all, and keeps later edits.\n" +
    "The work of a run in place includes anyone's edits while it ran. apply brings it back.",
  examples: ["undo RUN", "undo RUN --merge"],
  operands: "RUN",
  options: DELIVERY_OPTIONS,
  needs: ["run", "workspace"],
  async run(options, [run = ""]) {
    const delivery = await operation.undo(processHost(), run, options);
    print(describeUndo(delivery));
    return hasConflicts(delivery) ? EXIT.failed : EXIT.ok;
  },
});
