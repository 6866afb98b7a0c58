/** The commit from which a review's diff starts, so that it holds nobody else's commits. */
import { gitRootAbove, type Repository } from "../git/repository.ts";
import { Git } from "../git/git.ts";
import type { Environment } from "../../system/platform.ts";

/** Empty where git answers no. */
async function ask(git: Git, ...args: string[]): Promise<string> {
  return (await git.finish(args, undefined, 1)).stdout.toString().trim();
}

async function commitNamed(git: Git, name: string): Promise<string | undefined> {
  const id = await ask(
    git,
    "rev-parse",
    "--verify",
    "--quiet",
    "--end-of-options",
    `${name}^{commit}`,
  );
  return /^\w+$/.test(id) ? id : undefined;
}

export async function isRevision(
  project: string,
  env: Environment,
  name: string,
): Promise<boolean> {
  return gitRootAbove(project) !== undefined &&
    await commitNamed(Git.at(project, env), name) !== undefined;
}

/** Where HEAD left `base`. `null` before the first commit. */
export async function forkPoint(
  git: Git,
  { head }: Repository,
  base: string,
): Promise<string | null> {
  if (base === "HEAD") return head;
  const commit = await commitNamed(git, base);
  if (commit === undefined) {
    throw new Error(
      "there is no such commit: give a branch, a tag or HEAD, and fetch it if need be",
    );
  }
  // A branch often begins at the remote's `main`, which the local one lags behind.
  const upstream = await upstreamOf(git, base);
  const found = head && await ask(git, "merge-base", head, commit, ...upstream ? [upstream] : []);
  if (found) return found;
  throw new Error("it shares no history with HEAD: in a shallow clone, run git fetch --unshallow");
}

async function upstreamOf(git: Git, branch: string): Promise<string | undefined> {
  const ref = `refs/heads/${branch}`;
  if (await commitNamed(git, ref) === undefined) return undefined;
  const tracked = await git.line(["for-each-ref", "--format=%(upstream)", ref]);
  return await commitNamed(git, tracked || `refs/remotes/origin/${branch}`);
}

/**
 * For a submodule, which was at `recorded` when the review's base was made. The commits on a
 * remote's default branch are other people's. A nested clone has no such record, and starts at HEAD.
 */
export async function nestedForkPoint(
  git: Git,
  { head }: Repository,
  recorded: string | undefined,
): Promise<string | null> {
  if (head === null || recorded === undefined || recorded === head) return head;
  const defaults = ["HEAD", "main", "master"].map((name) => `refs/remotes/*/${name}`);
  const tips = await git.line(["for-each-ref", "--format=%(objectname)", ...defaults]);
  const others = [await commitNamed(git, recorded) ?? "", ...tips.split("\n")].filter(Boolean);
  return others.length > 0 && await ask(git, "merge-base", head, ...others) || head;
}
