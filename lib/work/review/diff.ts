/** The changes that a reviewer is to read: from a merge base to the files as they stand. */
import { messageOf, Refusal } from "../../errors.ts";
import type { Environment } from "../../system/platform.ts";
import { quoted } from "../../text/display.ts";
import { MODE } from "../snapshot/entry.ts";
import { Git } from "../git/git.ts";
import { nulSeparated, onDisk } from "../git/paths.ts";
import { freeze, inTemporaryFolder, privateGit, UNTRACKED } from "../git/private-git.ts";
import { findRepository, type Repository } from "../git/repository.ts";

export interface ReviewDiff {
  /** Text only: a binary file is just named. */
  patch: string;
  /** `null` before the first commit. */
  mergeBase: string | null;
  files: number;
}

const DIFF = [
  "diff",
  "--find-renames",
  "--no-ext-diff",
  "--no-textconv",
  "--ignore-submodules=dirty",
];

/** Uncommitted and untracked files are included. With `HEAD` as the base, there is nothing else. */
export async function reviewDiff(
  project: string,
  env: Environment,
  base: string,
  limitBytes: number,
  isLeftOut: (untrackedFile: string) => boolean = () => false,
): Promise<ReviewDiff> {
  try {
    const repository = await findRepository(project, env);
    if (!repository) throw new Error("it needs git and a project in a git repository");
    const mergeBase = await findMergeBase(repository, env, base);
    const patch = await patchSince(repository, env, mergeBase, limitBytes, isLeftOut);
    if (patch === undefined) {
      const limit = `${Math.round(limitBytes / 1024)} KB`;
      throw new Error(`the diff is over ${limit}: give a nearer base, or ignore generated files`);
    }
    if (patch === "") throw new Error("nothing has changed since then: give an earlier base");
    return { patch, mergeBase, files: patch.split(/(?:^|\n)diff --git /).length - 1 };
  } catch (error) {
    throw new Refusal(`--review ${quoted(base)}: ${messageOf(error)}`);
  }
}

async function findMergeBase(
  { root, head }: Repository,
  env: Environment,
  base: string,
): Promise<string | null> {
  if (base === "HEAD") return head;
  const git = Git.at(root, env);
  const ask = async (...args: string[]): Promise<string> =>
    (await git.finish(args, undefined, 1)).stdout.toString().trim();
  const commit = await ask(
    "rev-parse",
    "--verify",
    "--quiet",
    "--end-of-options",
    `${base}^{commit}`,
  );
  if (!/^\w+$/.test(commit)) {
    throw new Error(
      "there is no such commit: give a branch, a tag or HEAD, and fetch it if need be",
    );
  }
  const found = head && await ask("merge-base", commit, head);
  if (found) return found;
  throw new Error("it shares no history with HEAD: in a shallow clone, run git fetch --unshallow");
}

/** `undefined` as soon as it passes the limit. */
function patchSince(
  repository: Repository,
  env: Environment,
  commit: string | null,
  limitBytes: number,
  isLeftOut: (untrackedFile: string) => boolean,
): Promise<string | undefined> {
  return inTemporaryFolder(async (folder) => {
    freeze(repository, folder);
    const git = privateGit(env, folder, repository.root, repository);
    // A nested clone is another project.
    const untracked = (await git.list(UNTRACKED)).filter((path) => !path.endsWith("/"))
      .filter((path) => !isLeftOut(onDisk(repository.root, path)));
    // `git add` would run a submodule's filters. With any entry in the index, the file is compared.
    const empty = await git.line(["hash-object", "-w", "--stdin"], "");
    const entries = untracked.map((path) => `${MODE.file} ${empty}\t${path}`);
    await git.run(["update-index", "-z", "--index-info"], nulSeparated(entries));
    const start = commit ?? await git.line(["mktree"], "");
    return (await git.readUpTo([...DIFF, start, "--"], limitBytes))?.toString();
  });
}
