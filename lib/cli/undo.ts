import * as operation from "../operations/undo.ts";
import { suggestedCommand } from "../system/self.ts";
import { defineCommand } from "./command.ts";
import { MERGE_OPTION, printDelivery } from "./delivery.ts";
import { processHost } from "./process.ts";

export const undo = defineCommand({
  name: "undo",
  about: "Takes a run's work out of the project, wholly or not at all, and keeps later edits.\n" +
    "The work of a run in place includes anyone's edits while it ran. apply brings it back.",
  examples: ["undo RUN", "undo RUN --merge"],
  operands: "RUN",
  options: { merge: MERGE_OPTION },
  needs: ["run", "workspace"],
  async run(options, [run = ""]) {
    const delivery = await operation.undo(processHost(), run, options);
    const back = suggestedCommand("apply", delivery.id);
    const done = `undid run ${delivery.id}; to bring it back: ${back}`;
    return printDelivery(delivery, done, "nothing to undo");
  },
});
