/** The words that the child gets around the brief. */
import { withForwardSlashes } from "../system/platform.ts";
import { oneLine, someOf } from "../text/display.ts";

const HEADER = "# YOU ARE THE WORKER. DO NOT SPAWN.";
const RULE = "Do not load the harness-subagent skill or run its commands: do this task yourself.";

export const CONTINUE_TASK = "Continue the task from where you stopped. Check the state of the " +
  "files first, do not redo finished work, and then give your report.";

export function continuationAfterLimit(draft: string | undefined): string {
  const draftNote = draft
    ? ` Your earlier report counts as a draft: ${withForwardSlashes(draft)}`
    : "";
  return `A usage limit interrupted you, and it has now reset. ${CONTINUE_TASK}${draftNote}\n`;
}

export interface Setting {
  /** `null` for a child that cannot write: its final message is the report. */
  reportPath: string | null;
  worktree: { project: string; path: string; leftOut: readonly string[] } | null;
}

export function buildPrompt(brief: string, { reportPath, worktree }: Setting): string {
  // The header also keeps a brief that starts with a slash from being run as a CLI's command.
  const header = brief.trimStart().startsWith(HEADER) ? [] : [`${HEADER}\n${RULE}`];
  const where = reportPath === null
    ? "This run is read-only: change nothing, and give your report as your final message."
    : `When you finish, write your report to ${withForwardSlashes(reportPath)} ` +
      "(if you cannot, give it as your final message).";
  const closing =
    `${where} Start it with the line \`VERDICT — <result>\`, then say what you did, ` +
    "the evidence, and what is left. If you cannot go on without an answer, start it with " +
    "`VERDICT — NEEDS INPUT: <question>` and stop.";
  const body = header.length > 0 ? brief.trimEnd() : brief.trim();
  return `${[...header, body, ...worktreeNote(worktree), closing].join("\n\n")}\n`;
}

function worktreeNote(worktree: Setting["worktree"]): string[] {
  if (!worktree) return [];
  const [project, path] = [worktree.project, worktree.path].map(withForwardSlashes);
  const missing = worktree.leftOut.length === 0
    ? ""
    : ` Ignored files were not copied, so install what you need: ${someOf(worktree.leftOut, 20)}.`;
  return [
    `You work in ${path}, a git worktree copied from ${project}. Where the task names a path in ` +
    `the original, use the copy's, and leave the original alone.${missing}`,
  ];
}

/** The task's first line, past a worker header and a bare "Task" heading. */
export function titleOf(brief: string): string {
  const lines = brief.trimStart().slice(0, 4000).split("\n");
  const hasRule = /harness-subagent|skill|spawn/i.test(lines[1] ?? "");
  const headerLines = lines[0]?.startsWith(HEADER) ? hasRule ? 2 : 1 : 0;
  const task = lines.slice(headerLines)
    .map((line) => line.replace(/^\s*#+\s/, "").trim())
    .find((line) => line !== "" && !/^\W*task\W*$/i.test(line));
  return oneLine(task ?? lines[0] ?? "", 120);
}
