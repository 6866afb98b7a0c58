import { discardAll } from "../operations/discard.ts";
import { refuseInsideARun } from "../operations/nesting.ts";
import { describeDiscard } from "../reply/work-replies.ts";
import type { Lines } from "../reply/lines.ts";
import { flag } from "../request/option.ts";
import { defineCommand, RUNS } from "./command.ts";

export const command = defineCommand({
  name: "discard",
  purpose: "delete our copy of runs' work",
  about: "Deletes the kept copy of each run's work, with its worktree, for good. The project is " +
    "not touched.",
  examples: ["discard RUN", "discard RUN RUN"],
  operands: { runs: RUNS },
  required: ["runs"],
  options: { force: flag("also if it holds the only copy of the user's own changes") },
  tool: "acts",
  needs: ["run", "workspace"],
  async run({ runs, force }, { host }) {
    refuseInsideARun(host);
    const lines: Lines = [];
    try {
      for await (const each of discardAll(host, runs, { force })) lines.push(describeDiscard(each));
      return { lines };
    } catch (error) {
      return { lines, error };
    }
  },
});
