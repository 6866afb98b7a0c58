/** A repository's branches and stash, and the commits that they no longer lead to. */
import * as z from "zod/mini";
import type { Environment } from "../../system/platform.ts";
import { oneLine } from "../../text/display.ts";
import { Git } from "./git.ts";

const STASH = "refs/stash";

/** Pairs of a commit and its ref: a branch, `refs/stash` once for each entry, or a detached HEAD. */
export const tipsSchema = z.array(z.tuple([z.string(), z.string()]));
type Tips = z.infer<typeof tipsSchema>;

export const lostCommitSchema = z.object({
  id: z.string(),
  subject: z.string(),
  /** What led to it: a branch's name, `stash` or `HEAD`. With `index`, it is a staged file. */
  ref: z.string(),
  /** The git command that makes it reachable again. */
  restore: z.array(z.string()),
});
export type LostCommit = z.infer<typeof lostCommitSchema>;

/** A change of branch; `to` is `null` for a detached HEAD. */
export const switchSchema = z._default(
  z.nullable(z.object({ from: z.string(), to: z.nullable(z.string()) })),
  null,
);

/** The short name of the branch that is checked out in a folder; `null` if HEAD is detached. */
export async function readBranch(folder: string, env: Environment): Promise<string | null> {
  const { stdout } = await Git.at(folder, env).finish(["symbolic-ref", "-q", "HEAD"], undefined, 1);
  return stdout.toString().trim().replace(/^refs\/heads\//, "") || null;
}

export async function readTips(
  git: Git,
): Promise<{ tips: Tips; head: string | null; branch: string | null }> {
  const format = "--format=%(objectname) %(refname) %(HEAD)";
  const refs = linesOf(await git.line(["for-each-ref", format, "refs/heads", STASH]))
    .map((line) => line.split(" "));
  const [onBranch, current] = refs.find(([, , mark]) => mark === "*") ?? [];
  const tipsOf = async (name: string, option: string): Promise<Tips> =>
    linesOf(await git.line(["rev-list", "--ignore-missing", option, name, "--"]))
      .map((id) => [id, name]);
  const branches = refs.flatMap(([id = "", name = ""]): Tips => name === STASH ? [] : [[id, name]]);
  const stashes = branches.length < refs.length ? await tipsOf(STASH, "--walk-reflogs") : [];
  const detached = current ? [] : await tipsOf("HEAD", "--max-count=1");
  return {
    tips: [...branches, ...stashes, ...detached],
    head: onBranch ?? detached[0]?.[0] ?? null,
    branch: current?.replace(/^refs\/heads\//, "") ?? null,
  };
}

/** Those of the earlier tips that no ref leads to any more. */
export async function lostCommits(git: Git, before: Tips, tips: Tips): Promise<LostCommit[]> {
  const stillTips = new Set(tips.map(([id]) => id));
  const moved = before.filter(([id]) => !stillTips.has(id));
  if (moved.length === 0) return [];
  const revisions = [...moved.map(([id]) => id), ...[...stillTips].map((id) => `^${id}`)];
  const args = ["rev-list", "--ignore-missing", "--format=%s", "--stdin", "--not", "--all"];
  const subjects = subjectsOf(await git.line(args, `${revisions.join("\n")}\n`));
  const names = new Set(tips.map(([, name]) => name));
  return moved.flatMap(([id, name]) => {
    const subject = subjects.get(id);
    if (subject === undefined) return [];
    const ref = name.replace(/^refs\/(heads\/)?/, "");
    const isDeleted = name !== "HEAD" && !names.has(name);
    const restore = name === STASH
      ? ["git", "stash", "store", id]
      : ["git", "branch", isDeleted ? ref : `recovered-${id.slice(0, 10)}`, id];
    return { id, subject, ref, restore };
  });
}

/** Reads the output of `rev-list --format=%s`. */
export function subjectsOf(output: string): Map<string, string> {
  const commits = output.matchAll(/^commit (\w+)$(?:\n(?!commit \w{40})(.*))?/gm);
  return new Map(Array.from(commits, ([, id = "", subject = ""]) => [id, oneLine(subject, 72)]));
}

/** Whether HEAD leads to this commit. One that is gone does not count. */
export async function descendsFrom(git: Git, commit: string | null): Promise<boolean> {
  if (commit === null) return true;
  return await git.run(["merge-base", "--is-ancestor", commit, "HEAD"]).then(
    () => true,
    () => false,
  );
}

function linesOf(output: string): string[] {
  return output.split("\n").filter(Boolean);
}

/** The commit that is checked out in a folder; `null` before the first one. */
export async function readCommit(folder: string, env: Environment): Promise<string | null> {
  const args = ["rev-parse", "-q", "--verify", "HEAD"];
  return (await Git.at(folder, env).finish(args, undefined, 1)).stdout.toString().trim() || null;
}
