import { CommandError, EXIT, messageOf } from "../errors.ts";
import * as operation from "../operations/discard.ts";
import { findRecord } from "../store/lookup.ts";
import { defineCommand } from "./command.ts";
import { print } from "./print.ts";
import { processHost } from "./process.ts";

export const discard = defineCommand({
  name: "discard",
  about:
    "Deletes our copy of each run's work, with its worktree, and frees the space. It cannot be\n" +
    "applied, undone or resumed in that worktree afterwards. The project is not touched.",
  examples: ["discard RUN", "discard RUN RUN"],
  operands: "RUN...",
  options: {},
  needs: ["run", "workspace"],
  async run(_options, runs) {
    const host = processHost();
    // A mistyped run is refused before any other is discarded.
    const ids = new Set(runs.map((run) => findRecord(host, run).plan.id));
    const failures: string[] = [];
    for (const id of ids) {
      await operation.discard(host, id).then(
        ({ hadWork }) =>
          print(hadWork ? `discarded run ${id}` : `run ${id} has nothing to discard`),
        (error) => failures.push(messageOf(error)),
      );
    }
    if (failures.length > 0) throw new CommandError(failures.join("\n"));
    return EXIT.ok;
  },
});
