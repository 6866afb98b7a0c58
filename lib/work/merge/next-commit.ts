/** What a write to the project's files leaves for the user's next commit to take unawares. */
import { posix } from "node:path";
import { foldersAbove, type GitPath, within, withoutSlash } from "../git/paths.ts";
import { withFrozen } from "../git/private-git.ts";
import { readCommit } from "../git/refs.ts";
import { type Change, pathsOf } from "../snapshot/entry.ts";
import { listFiles } from "../snapshot/listing.ts";
import type { Store } from "../snapshot/store.ts";

/** Before the write: the ignored files and folders, if it changes a rule. */
export async function ignoredBefore(
  { repository, env }: Store,
  changes: Change[],
): Promise<GitPath[]> {
  if (!changes.some(({ path }) => posix.basename(path) === ".gitignore")) return [];
  return (await listFiles(repository, env, { excluded: [], listsIgnored: true })).ignored;
}

/** After it: those of them that git would now add, in whole or in part. */
export async function exposedAmong(
  { repository, env }: Store,
  ignored: GitPath[],
): Promise<GitPath[]> {
  if (ignored.length === 0) return [];
  const { untracked } = await listFiles(repository, env, { excluded: [] });
  const exposed = untracked.filter(within(ignored));
  const places = new Set([...exposed, ...exposed.flatMap(foldersAbove)]);
  return ignored.filter((place) => places.has(withoutSlash(place)));
}

/** Before the write: the files that are staged just as it finds them. */
export async function stagedAmong(
  { repository, env }: Store,
  changes: Change[],
): Promise<GitPath[]> {
  if (changes.length === 0) return [];
  const head = await readCommit(repository.root, env);
  const [staged, edited] = await withFrozen({ ...repository, head }, env, (git) => {
    const diff = ["diff", "-z", "--name-only", "--no-renames", "--ignore-submodules"];
    return Promise.all([git.list([...diff, "--cached"]), git.list(diff)]);
  });
  const [isStaged, isEdited] = [new Set(staged), new Set(edited)];
  return pathsOf(changes).filter((path) => isStaged.has(path) && !isEdited.has(path));
}
