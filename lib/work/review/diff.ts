/**
 * The changes that a reviewer is to read: from a fork point to the files as they stand. It is the
 * user's own git that compares them, with its filters, since only a filter can say whether a file
 * that it encrypts has changed. That git gets a copy of the index, and writes nothing.
 */
import fs from "node:fs";
import { join } from "node:path";
import { messageOf } from "../../errors.ts";
import type { Environment } from "../../system/platform.ts";
import { Git } from "../git/git.ts";
import { type GitPath, nulSeparated, onDisk, toText, withoutSlash } from "../git/paths.ts";
import { copyIndex, inTemporaryFolder, UNTRACKED } from "../git/private-git.ts";
import { findRepository, type Repository, trackedFolderOf } from "../git/repository.ts";
import { environmentsAmong, exclusionTest } from "../snapshot/listing.ts";
import { forkPoint, nestedForkPoint } from "./base.ts";

/** Plumbing, which the user's settings for `git diff` do not reformat. */
const DIFF = [
  ...["diff-index", "--patch", "--find-renames", "--no-ext-diff", "--no-textconv"],
  "--ignore-submodules=dirty",
];
const SETTINGS = ["core.quotepath=off", "core.splitIndex=false", "core.safecrlf=false"];
const SUBMODULE = /^160000 \w+ \d\t(.*)/s;

interface Review {
  project: Repository;
  env: Environment;
  /** The folder to which the diff is kept, with a slash at its end; empty for the root. */
  scope: GitPath;
  limitBytes: number;
  /** Whether an untracked file, by its absolute path, is one of our own. */
  isLeftOut(file: string): boolean;
  parts: string[];
  bytes: number;
}

/**
 * Text only: a binary file is just named. Uncommitted and untracked files are included, also those
 * of submodules and nested repositories. With `HEAD` as the base, there is nothing else.
 */
export async function reviewDiff(
  folder: string,
  env: Environment,
  base: string,
  limitBytes: number,
  isLeftOut: Review["isLeftOut"] = () => false,
): Promise<string> {
  const project = await findRepository(folder, env);
  if (!project) throw new Error("it needs git and a project in a git repository");
  const scope = trackedFolderOf(project, env);
  const review: Review = { project, env, scope, limitBytes, isLeftOut, parts: [], bytes: 0 };
  await addRepository(
    review,
    project,
    "",
    await forkPoint(Git.at(project.root, env), project, base),
  );
  return review.parts.join("");
}

function addRepository(
  review: Review,
  repository: Repository,
  prefix: GitPath,
  commit: string | null,
): Promise<void> {
  return inTemporaryFolder(async (folder) => {
    copyIndex(repository.gitDirectory, folder);
    const git = Git.at(repository.root, review.env)
      .with({ GIT_INDEX_FILE: join(folder, "index") }, SETTINGS);
    const [tracked, others, emptyBlob, start] = await Promise.all([
      git.list(["ls-files", "-z", "--stage"]),
      listUntracked(git, review.project, prefix),
      git.line(["hash-object", "--stdin"], ""),
      commit ?? git.line(["hash-object", "-t", "tree", "--stdin"], ""),
    ]);
    const untracked = others.filter((path) => !review.isLeftOut(onDisk(repository.root, path)));
    // With any entry in the index, git compares the file. `git add` would store it.
    const entries = untracked.filter((path) => !path.endsWith("/"))
      .map((path) => `100644 ${emptyBlob}\t${path}`);
    await git.run(["update-index", "-z", "--index-info"], nulSeparated(entries));
    await addPatch(review, git, prefix, start);

    const submodules = tracked.flatMap((entry) => SUBMODULE.exec(entry)?.[1] ?? []);
    const clones = untracked.filter((path) => path.endsWith("/")).map(withoutSlash);
    for (const path of new Set([...submodules, ...clones])) {
      const recorded = await git.finish(
        ["rev-parse", "-q", "--verify", `${start}:${toText(path)}`],
        undefined,
        1,
      );
      await addNested(review, prefix + path, recorded.stdout.toString().trim() || undefined);
    }
  });
}

/** In a repository that spans the home folder, git is not even sent to look outside the project. */
async function listUntracked(git: Git, project: Repository, prefix: GitPath): Promise<GitPath[]> {
  const { untrackedFolder } = project;
  if (untrackedFolder === null || !overlaps(untrackedFolder, prefix)) return [];
  const scope = pathspecOf(untrackedFolder, prefix);
  const files = await git.list([...UNTRACKED, "--", ...scope]);
  const isEnvironment = exclusionTest(environmentsAmong(files));
  return files.filter((path) => !isEnvironment(path));
}

function overlaps(folder: GitPath, prefix: GitPath): boolean {
  return folder.startsWith(prefix) || prefix.startsWith(folder);
}

/** Keeps the git of the repository at `prefix` to a folder that overlaps it. */
function pathspecOf(folder: GitPath, prefix: GitPath): string[] {
  return prefix.startsWith(folder) ? [] : [`:(literal)${toText(folder.slice(prefix.length))}`];
}

async function addPatch(review: Review, git: Git, prefix: GitPath, start: string): Promise<void> {
  const sides = [`--src-prefix=a/${toText(prefix)}`, `--dst-prefix=b/${toText(prefix)}`];
  const patch = await git.readUpTo(
    [...DIFF, ...sides, start, "--", ...pathspecOf(review.scope, prefix)],
    review.limitBytes - review.bytes,
  )
    .catch((error) => explainFailure(git, start, error));
  if (patch === undefined) {
    const limit = `${Math.round(review.limitBytes / 1024)} KB`;
    throw new Error(`the diff is over ${limit}: give a nearer base, or ignore generated files`);
  }
  review.bytes += patch.length;
  review.parts.push(patch.toString());
}

/** We never let git fetch, which could hang on a password. */
async function explainFailure(git: Git, start: string, error: unknown): Promise<never> {
  const pattern = "^(remote\\..*\\.promisor|extensions\\.partialclone)$";
  const { code } = await git.finish(["config", "--get-regexp", pattern], undefined, 1);
  if (code !== 0) throw error;
  throw new Error(
    `the partial clone ${git.cwd} lacks the files of the base: to fetch them, run ` +
      `git diff --stat ${start.slice(0, 12)} there`,
  );
}

async function addNested(
  review: Review,
  path: GitPath,
  recorded: string | undefined,
): Promise<void> {
  const { project, env } = review;
  const folder = onDisk(project.root, path);
  if (!overlaps(review.scope, `${path}/`) || !fs.existsSync(join(folder, ".git"))) return;
  const nested = await findRepository(folder, env).catch((error) => {
    review.parts.push(`Changes in ${toText(path)}/ are unknown: ${messageOf(error)}\n`);
  });
  // A linked worktree that another tool keeps in the project holds none of the project's files.
  if (nested?.root !== folder || nested.commonDirectory === project.commonDirectory) return;
  const start = await nestedForkPoint(Git.at(folder, env), nested, recorded);
  if (recorded !== undefined && start !== recorded) {
    review.parts.push(
      `The commits in ${toText(path)}/ up to ${start} are its upstream's, and are left out.\n`,
    );
  }
  await addRepository(review, nested, `${path}/`, start);
}
