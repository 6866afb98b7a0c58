/** Whether the lines that stand in place of applied work are the user's edits to it. */
import { Git } from "../git/git.ts";
import { differingFrom } from "../git/private-git.ts";
import { headMovesSince } from "../git/head-log.ts";
import { descendsFrom, readBranch, readCommit } from "../git/refs.ts";
import type { SavedWork } from "../saved-work.ts";
import type { Application, Subject } from "./applied.ts";
import { blobsNamed } from "./user-changes.ts";

/**
 * They are not if git may have put them there: a file is as in the commit that the work was applied
 * to, or a checkout, reset or pull came before the user had committed the file.
 */
export async function areEditsTo(
  { repository, env }: SavedWork,
  { at, head, branch, earlierMoves }: Application,
  files: Subject[],
): Promise<boolean> {
  const { root, gitDirectory } = repository;
  const git = Git.at(root, env);
  const blobsIn = (commit: string | null): Promise<(string | undefined)[]> =>
    blobsNamed(git, files.map(({ current, paths }) => `${commit}:${current?.path ?? paths[0]}`));
  const before = await blobsIn(head);
  const differs = await differingFrom(repository, env, head);
  const isAsCommitted = ({ current }: Subject, index: number): boolean =>
    current?.id === before[index] ||
    (current !== null && before[index] !== undefined && !differs(current.path));
  if (files.some(isAsCommitted)) return false;

  const moves = headMovesSince(gitDirectory, at).slice(earlierMoves)
    .filter(({ from, to }) => from !== to);
  const firstOther = moves.findIndex(({ action }) => !action.startsWith("commit"));
  if (firstOther < 0) return (moves.at(-1)?.to ?? head) === await readCommit(root, env);
  const commit = moves[firstOther - 1]?.to;
  if (!commit || (await blobsIn(commit)).some((id, index) => id === before[index])) return false;
  return await descendsFrom(git, commit) ||
    (branch !== null && branch === await readBranch(root, env));
}
