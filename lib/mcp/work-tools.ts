/** The tools for a run's work. None of those that write hears a cancel: each ends whole. */
import { apply } from "../operations/apply.ts";
import { diff } from "../operations/diff.ts";
import { discardAll } from "../operations/discard.ts";
import { undo } from "../operations/undo.ts";
import {
  describeApply,
  describeDiscard,
  describeNoDifference,
  describeUndo,
  formatStat,
  hasConflicts,
} from "../replies/work.ts";
import { DELIVERY_OPTIONS, DIFF_OPTIONS } from "../request/command-options.ts";
import { list } from "../request/option.ts";
import type { Lines } from "../reply/lines.ts";
import { errorText } from "./wording.ts";
import { PAGE, pageOf } from "./pages.ts";
import { defineTool, RUN } from "./tool.ts";

export const diffTool = defineTool({
  name: "diff",
  about: "Shows a run's work as a patch, also while it goes on.",
  options: {
    run: RUN,
    ...DIFF_OPTIONS,
    paths: list("PATH", "only these files or folders"),
    page: PAGE,
  },
  required: ["run"],
  onlyLooks: true,
  async run({ run, stat, paths, page }, { host }) {
    const difference = await diff(host, run, { stat, paths });
    const { files, patch } = difference;
    if (files.length === 0) return describeNoDifference(difference, paths);
    return await pageOf([stat ? formatStat(files) : patch.toString()], page);
  },
});

export const applyTool = defineTool({
  name: "apply",
  about: "Merges a run's work into the project, wholly or not at all, and keeps your own edits.",
  options: { run: RUN, ...DELIVERY_OPTIONS },
  required: ["run"],
  async run({ run, merge }, { host }) {
    const delivery = await apply(host, run, { merge });
    return { text: describeApply(delivery), isError: hasConflicts(delivery) };
  },
});

export const undoTool = defineTool({
  name: "undo",
  about: "Takes a run's work out of the project, wholly or not at all, and keeps later edits.",
  options: { run: RUN, ...DELIVERY_OPTIONS },
  required: ["run"],
  async run({ run, merge }, { host, manner }) {
    const delivery = await undo(host, run, { merge });
    return { text: describeUndo(delivery, manner), isError: hasConflicts(delivery) };
  },
});

export const discardTool = defineTool({
  name: "discard",
  about: "Deletes the kept copy of each run's work, with its worktree, for good. The project is " +
    "not touched.",
  options: { runs: list("IDS", "the runs") },
  required: ["runs"],
  async run({ runs }, { host, manner }) {
    const lines: Lines = [];
    try {
      for await (const each of discardAll(host, runs)) {
        lines.push(...[describeDiscard(each)].flat());
      }
      return lines;
    } catch (error) {
      lines.push(errorText(error, manner));
      return { text: lines, isError: true };
    }
  },
});
