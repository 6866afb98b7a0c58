import { diff } from "../operations/diff.ts";
import { describeNoDifference, formatStat } from "../reply/work-replies.ts";
import { flag, list } from "../request/option.ts";
import { defineCommand, RUN } from "./command.ts";

export const command = defineCommand({
  name: "diff",
  purpose: "show a run's work as a patch",
  about: "Shows a run's work as a patch, also before the run has ended. For a worktree, that is " +
    "all that apply would bring.",
  examples: ["diff RUN --stat", "diff RUN src/auth.ts"],
  operands: { run: RUN, paths: list("PATH", "only these files or folders") },
  required: ["run"],
  options: { stat: flag("list the files, with the lines added and removed") },
  tool: "looks",
  needs: ["lookup", "workspace"],
  async run({ run, paths = [], stat }, { host, note }) {
    const difference = await diff(host, run, { stat, paths });
    const { files, patch } = difference;
    if (files.length > 0) return stat ? { lines: [formatStat(files)] } : { patch };
    note(describeNoDifference(difference, paths));
    return {};
  },
});
