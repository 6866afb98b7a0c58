/** What a summary says of a run's files. */
import type { RunResult } from "../capture/result.ts";
import { withForwardSlashes } from "../system/platform.ts";
import { say, suggest } from "../message.ts";
import { someOf } from "../text/display.ts";
import { changedOf, isPlainSuccess, linesOf } from "./facts.ts";
import { type Lines, listed } from "./lines.ts";

export function changedLine(result: RunResult): string | null {
  const [changed, lines] = [changedOf(result), linesOf(result)];
  return changed && `changed: ${namesThatFit(changed) || "no files"}${lines && ` (${lines})`}`;
}

/** Up to ten, as far as they fit a line. */
function namesThatFit(paths: string[]): string {
  let room = 80;
  const fitting = paths.slice(0, 10).filter((path) => (room -= path.length + 2) >= 0);
  return someOf(paths, Math.max(fitting.length, 1));
}

export function workRemarks(result: RunResult, _manner?: unknown): Lines {
  const { work, worktree, id } = result;
  const thrownAway = listed("the child threw away uncommitted changes to", work?.thrown_away);
  const leftThere = [
    listed("ignored, so apply leaves them in the worktree", work?.ignored),
    listed("commits that apply leaves in the worktree", work?.commits),
  ];
  return [
    thrownAway &&
    say`${thrownAway}; to get them back: ${suggest("undo", id)}`,
    ...leftThere,
    listed("not kept, so undo cannot restore them", work?.not_kept),
    listed("changed in the project meanwhile", result.changed_meanwhile),
    worktree && !result.read_only && (!isPlainSuccess(result) || leftThere.some(Boolean)) &&
    `worktree: ${withForwardSlashes(worktree.path)}`,
    listed("ignored, so not in the worktree", worktree?.left_out, 3),
  ];
}
