/** What a summary says of a run's files. */
import { join as joinForSh } from "shlex";
import type { RunResult } from "../capture/result.ts";
import { say, suggest } from "../message.ts";
import { withForwardSlashes } from "../system/platform.ts";
import { oneLine, someOf } from "../text/display.ts";
import { gitRootAbove } from "../work/index.ts";
import { changedOf, isPlainSuccess, linesOf } from "./facts.ts";
import { type Lines, listed } from "./lines.ts";

const MOST_COMMITS = 5;
const MOST_PATHS = 5;

export function changedLine(result: RunResult): string | null {
  const [changed, lines] = [changedOf(result), linesOf(result)];
  if (changed) {
    const names = namesThatFit(changed, new Set(result.work?.deleted));
    return `changed: ${names || "no files"}${lines && ` (${lines})`}`;
  }
  // A run in git whose snapshot failed has a warning that says why.
  const isUnexplained = result.ended_at && result.session_id && !result.read_only &&
    !result.worktree && !result.warnings.some((each) => each.includes("changed files are unknown"));
  if (!isUnexplained) return null;
  const why = gitRootAbove(result.project) ? "" : ", since the project is not in git";
  return `changed: not recorded${why}`;
}

/** Up to ten, as far as they fit a line. If some do not, the deleted ones come first. */
function namesThatFit(paths: string[], deleted: Set<string>): string {
  const marked = (path: string): string => deleted.has(path) ? `${path} (deleted)` : path;
  const fitting = (names: string[]): number => {
    let room = 80;
    return names.slice(0, 10).filter((name) => (room -= name.length + 2) >= 0).length;
  };
  const inOrder = paths.map(marked);
  if (fitting(inOrder) === paths.length) return someOf(inOrder, paths.length);
  const names = [...deleted, ...paths.filter((path) => !deleted.has(path))].map(marked);
  const count = Math.max(fitting(names), 1);
  const shown = someOf(names, count);
  return deleted.size > count ? shown.replace(/\)$/, `, ${deleted.size - count} deleted)`) : shown;
}

export function workRemarks(result: RunResult): Lines {
  const { work, worktree } = result;
  const leftThere = [
    listed("ignored, so apply leaves them in the worktree", work?.ignored),
    listed("commits that apply leaves in the worktree", work?.commits),
  ];
  return [
    ...inPlaceRemarks(result),
    ...leftThere,
    listed(
      "the child left its branch, and apply keeps the changes that it dropped from",
      work?.reverted,
    ),
    listed("changed in the project meanwhile", result.changed_meanwhile),
    worktree && !result.read_only && worktree.state !== "discarded" &&
    (!isPlainSuccess(result) || leftThere.some(Boolean)) &&
    `worktree: ${withForwardSlashes(worktree.path)}`,
    listed("ignored, so not in the worktree", worktree?.left_out, 3),
  ];
}

function inPlaceRemarks({ work, id }: RunResult): Lines {
  if (!work) return [];
  const byCheck = new Set(work.changed_by_check.filter((path) => !work.files.includes(path)));
  const isUncertain = new Set(work.uncertain);
  const whoThrew = (path: string): string =>
    isUncertain.has(path) ? "someone" : byCheck.has(path) ? "the check" : "the child";
  const thrownBy = (who: string): Lines[0] => {
    const paths = work.thrown_away.filter((path) => whoThrew(path) === who);
    const thrown = listed(`${who} threw away uncommitted changes to`, paths);
    const named = paths.filter((path) => isUncertain.has(path)).slice(0, MOST_PATHS);
    return thrown && say`${thrown}; to get them back: ${suggest("undo", [id, ...named])}`;
  };
  const { switched_branch: switched } = work;
  const moreCommits = work.lost_commits.length - MOST_COMMITS;
  return [
    ...["the child", "the check", "someone"].map(thrownBy),
    listed("changed by the check", work.changed_by_check),
    listed("also wrote in the project meanwhile", work.concurrent_runs.map((run) => `run ${run}`)),
    listed("uncertain whose changes these are, so undo needs their paths", work.uncertain),
    switched &&
    `the project went from the branch ${oneLine(switched.from)} to ${
      oneLine(switched.to ?? "none")
    }, which counts among the changes; to go back: ${joinForSh(["git", "switch", switched.from])}`,
    ...work.lost_commits.slice(0, MOST_COMMITS).map(({ id, subject, ref, restore }) =>
      `lost from ${oneLine(ref)}: ${id.slice(0, 10)} ${subject}; to get it back: ${
        joinForSh(restore)
      }`
    ),
    moreCommits > 0 && `${moreCommits} more losses are in the result`,
    listed("not kept, so undo cannot restore them", work.not_kept),
  ];
}
