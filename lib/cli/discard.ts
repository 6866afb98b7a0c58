import { EXIT } from "../errors.ts";
import * as operation from "../operations/discard.ts";
import { describeDiscard } from "../replies/work.ts";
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
    for await (const each of operation.discardAll(processHost(), runs)) {
      print(describeDiscard(each));
    }
    return EXIT.ok;
  },
});
