/** Lists the files that git's index knows nothing of, or has been told not to look at. */
import { join } from "node:path";
import { orUndefined } from "../../errors.ts";
import { Disk } from "./disk.ts";
import { type Git, recordsOf } from "../git/git.ts";
import { foldCase, type GitPath, isReachable, onDisk } from "../git/paths.ts";
import { UNTRACKED } from "../git/private-git.ts";

/** Those of the files that may exist. */
export function present(disk: Disk, listed: GitPath[]): GitPath[] {
  return listed.filter((path) => !isReachable(path) || orUndefined(() => disk.file(path)));
}

/**
 * The new spellings of those files that are gone. With `core.ignorecase` git lists none of them,
 * even in a folder that does tell case apart.
 */
export async function respelledFiles(git: Git, modified: GitPath[]): Promise<GitPath[]> {
  const isThere = new Set(present(new Disk(git.cwd), modified));
  const gone = new Set(modified.filter((path) => !isThere.has(path)).map(foldCase));
  if (gone.size === 0) return [];
  const others = await git.with({}, ["core.ignorecase=false"]).list(UNTRACKED);
  return others.filter((path) => gone.has(foldCase(path)));
}

/** With the files of any new repository, which git would list as one folder. */
export async function untrackedFiles(
  git: Git,
  prefix: GitPath,
  skips: (path: GitPath) => boolean,
  isStrict: boolean,
): Promise<GitPath[]> {
  const { stdout, stderr } = await git.finish(UNTRACKED);
  const closed = /could not open directory '(.*)'/.exec(stderr)?.[1];
  if (closed && isStrict) throw new Error(`${join(git.cwd, closed)} cannot be read`);
  const lists: GitPath[][] = [];
  for (const path of recordsOf(stdout).filter((path) => !skips(prefix + path))) {
    const inner = path.endsWith("/") && git.on(onDisk(git.cwd, path)).with({ GIT_INDEX_FILE: "" });
    lists.push(
      inner ? await untrackedFiles(inner, prefix + path, skips, isStrict) : [prefix + path],
    );
  }
  return lists.flat();
}
