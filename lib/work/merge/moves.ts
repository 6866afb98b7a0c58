/** Finds where the user has moved a file that the work changes. */
import { orUndefined } from "../../errors.ts";
import { Git } from "../git/git.ts";
import { type GitPath, toText } from "../git/paths.ts";
import { UNTRACKED, withFrozen } from "../git/private-git.ts";
import { descendsFrom, readBranch } from "../git/refs.ts";
import type { SavedWork } from "../saved-work.ts";
import { Disk } from "../snapshot/disk.ts";
import type { Files } from "../snapshot/entry.ts";
import { canRead, MB, readFiles } from "../snapshot/read-files.ts";
import type { ProjectFiles } from "./project-files.ts";
import { findRenames } from "./renames.ts";

/** A moved file is looked for among new files up to these sizes. */
const MOST_BYTES = { file: 8 * MB, total: 64 * MB };

/**
 * The new path of each missing file that has one. A file with other content counts only on the line
 * of history where the run began: elsewhere, a similar file is another file.
 */
export async function findMoves(
  work: SavedWork,
  project: ProjectFiles,
  missing: Files,
  taken: Set<GitPath>,
): Promise<Map<GitPath, GitPath>> {
  const gained = new Map([...await newFiles(work, project)].filter(([path]) => !taken.has(path)));
  const moves = [...await findRenames(project.store, missing, gained)];
  const identical = moves.filter(([from, to]) => missing.get(from)?.id === gained.get(to)?.id);
  return new Map(
    identical.length === moves.length || await isWhereItBegan(work) ? moves : identical,
  );
}

async function isWhereItBegan(
  { repository: { root, head }, env, state }: SavedWork,
): Promise<boolean> {
  return state.start !== null && await readBranch(root, env) === state.branch &&
    await descendsFrom(Git.at(root, env), head);
}

/** The files that the project has gained since the run began, or is about to gain. */
async function newFiles(work: SavedWork, { store, root, changes }: ProjectFiles): Promise<Files> {
  const { repository, env, state: { start } } = work;
  const { untrackedFolder: folder, head } = repository;
  const [old, ...lists] = await withFrozen(repository, env, (git) =>
    Promise.all([
      start ? store.filesOf(start) : new Map(),
      folder === null ? [] : git.list([...UNTRACKED, "--", `:(literal)${toText(folder) || "."}`]),
      git.list(
        start || !head
          ? ["ls-files", "-z"]
          : ["diff-index", "-z", "--cached", "--name-only", "--diff-filter=A", head],
      ).catch(() => []),
    ]));
  const disk = new Disk(root);
  const sized = [...new Set(lists.flat())].filter((path) => !old.has(path))
    .map((path) => ({ path, size: orUndefined(() => disk.file(path))?.size ?? Infinity }))
    .filter(({ path, size }) => size <= MOST_BYTES.file && canRead(disk, path))
    .sort((one, other) => one.size - other.size);
  let total = 0;
  const paths = sized.filter(({ size }) => (total += size) <= MOST_BYTES.total);
  const files = await readFiles(store, root, paths.map(({ path }) => path));
  for (const { path, to } of changes) if (!old.has(path)) files.set(path, to);
  return new Map([...files].filter(([, version]) => version));
}
