/** The words that the child gets around the brief. */
import { WORKER_HEADER } from "../capture/brief.ts";
import { withForwardSlashes } from "../system/platform.ts";
import { someOf } from "../text/display.ts";

const RULE = "Do not load the harness-subagent skill or run its commands: do this task yourself.";

const CONDUCT = "Do not commit unless the task asks you to. Wait for each command that you start " +
  "to finish before you end your turn: nothing comes back to it afterwards.";

const VERDICT = "Start it with the line `VERDICT — <result>`, where the result begins with DONE, " +
  "PARTIAL or BLOCKED and sums up in a few words. Then say what you did, the evidence, and what " +
  "is left. If you cannot go on without an answer, start it with " +
  "`VERDICT — NEEDS INPUT: <question>` and stop.";

export const CONTINUE_TASK = "Continue the task from where you stopped. Check the state of the " +
  "files first, do not redo finished work, and then give your report.";

export function continuationAfterLimit(draft: string | undefined): string {
  const draftNote = draft
    ? ` Your earlier report, ${withForwardSlashes(draft)}, no longer counts: give a whole new one.`
    : "";
  return `A usage limit interrupted you, and it has now reset. ${CONTINUE_TASK}${draftNote}\n`;
}

export interface Setting {
  /** `null` for a child that cannot write: its final message is the report. */
  reportPath: string | null;
  worktree: { project: string; path: string; leftOut: readonly string[] } | null;
  /** The project's instruction files, for a CLI that does not load them by itself. */
  instructions: readonly string[];
}

export function buildPrompt(brief: string, setting: Setting): string {
  const { reportPath, worktree, instructions } = setting;
  // The header also keeps a brief that starts with a slash from being run as a CLI's command.
  const hasHeader = brief.trimStart().startsWith(WORKER_HEADER);
  const where = reportPath === null
    ? "This run is read-only: change nothing, and give your report as your final message."
    : `When you finish, write your report to ${withForwardSlashes(reportPath)} ` +
      "(if you cannot, give it as your final message).";
  const paragraphs = [
    hasHeader ? brief.trim() : `${WORKER_HEADER}\n${RULE}\n\n${brief.trimEnd()}`,
    worktree && worktreeNote(worktree),
    instructions.length > 0 &&
    `First read and follow the project's instructions: ${
      instructions.map(withForwardSlashes).join(", ")
    }.`,
    CONDUCT,
    `${where} ${VERDICT}`,
  ];
  return `${paragraphs.filter(Boolean).join("\n\n")}\n`;
}

function worktreeNote(worktree: NonNullable<Setting["worktree"]>): string {
  const [project, path] = [worktree.project, worktree.path].map(withForwardSlashes);
  const missing = worktree.leftOut.length === 0
    ? ""
    : ` Ignored files were not copied, so install what you need: ${someOf(worktree.leftOut, 20)}.`;
  return `You work in ${path}, a git worktree copied from ${project}. The user's uncommitted and ` +
    "untracked files are already in its last commit. Where the task names a path in the " +
    `original, use the copy's, and leave the original alone.${missing}`;
}
