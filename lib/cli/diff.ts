import { EXIT } from "../errors.ts";
import * as operation from "../operations/diff.ts";
import { describeNoDifference, formatStat } from "../replies/work.ts";
import { DIFF_OPTIONS } from "../request/command-options.ts";
import { defineCommand } from "./command.ts";
import { print, printBytes, printProgress } from "./print.ts";
import { processHost } from "./process.ts";

export const diff = defineCommand({
  name: "diff",
  about:
    "Prints a run's work as a patch, also while it goes on. For a worktree, that is all that\n" +
    "apply would bring.",
  examples: ["diff RUN --stat", "diff RUN src/auth.ts"],
  operands: "RUN [PATH...]",
  options: DIFF_OPTIONS,
  needs: ["lookup", "workspace"],
  async run({ stat }, [run = "", ...paths]) {
    const difference = await operation.diff(processHost(), run, { stat, paths });
    const { files, patch } = difference;
    if (files.length === 0) printProgress(describeNoDifference(difference, paths));
    else if (stat) print(formatStat(files));
    else await printBytes(patch);
    return EXIT.ok;
  },
});
