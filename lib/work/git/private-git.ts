/**
 * Git directories of our own, pointed at someone else's files. They have none of the repository's
 * config, hooks or refs, so nothing planted there runs and nothing there changes.
 */
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { REPORT_PREFIX } from "../../capture/report.ts";
import { hasCode, orUndefined } from "../../errors.ts";
import {
  linkStatus,
  makePrivateFolder,
  namesIn,
  readRegularFile,
  remove,
} from "../../system/files.ts";
import { type Environment, withForwardSlashes } from "../../system/platform.ts";
import { Git } from "./git.ts";
import type { Repository } from "./repository.ts";

/** How the name begins of the folder in which files wait to be moved into a project. */
export const STAGING_PREFIX = ".harness-subagent-staging-";

export const UNTRACKED = ["ls-files", "-z", "--others", "--exclude-standard"];

const OWN_SETTINGS = [
  "core.longpaths=true",
  "core.quotepath=off",
  "core.splitIndex=false",
  "core.untrackedCache=false",
  "core.safecrlf=false",
  "core.compression=1",
];

function configFor(objectFormat: string): string {
  return objectFormat === "sha256"
    ? "[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n"
    : "";
}

/** `lenders` are folders of objects that it may read. */
export function createGitDirectory(path: string, objectFormat: string, lenders: string[]): void {
  for (const folder of ["refs", "info", "objects/info", "objects/pack"]) {
    makePrivateFolder(join(path, folder));
  }
  const files = {
    "HEAD": "ref: refs/heads/none\n",
    "config": configFor(objectFormat),
    "objects/info/alternates": lenders.map((folder) => `${withForwardSlashes(folder)}\n`).join(""),
  };
  for (const [name, text] of Object.entries(files)) fs.writeFileSync(join(path, name), text);
}

/** A git directory that sees the repository's files as the repository does now, for good. */
export function freeze(repository: Repository, path: string, lenders: string[] = []): void {
  const { commonDirectory, gitDirectory, objectFormat, head } = repository;
  createGitDirectory(path, objectFormat, [...lenders, join(commonDirectory, "objects")]);
  for (const name of ["info/exclude", "info/attributes", "shallow"]) {
    const source = join(commonDirectory, name);
    if (fs.statSync(source, { throwIfNoEntry: false })?.isFile()) {
      fs.writeFileSync(join(path, name), fs.readFileSync(source));
    }
  }
  fs.appendFileSync(join(path, "info/exclude"), `\n${REPORT_PREFIX}*\n${STAGING_PREFIX}*\n`);
  if (head) fs.writeFileSync(join(path, "HEAD"), `${head}\n`);
  copyIndex(gitDirectory, path);
}

export function copyIndex(from: string, to: string): void {
  for (const name of namesIn(from).filter((name) => /^(index$|sharedindex\.)/.test(name))) {
    const status = linkStatus(join(from, name));
    if (!status?.isFile()) continue;
    fs.copyFileSync(join(from, name), join(to, name));
    // git rereads files as new as the index, whose edits a time stamp alone would miss.
    fs.utimesSync(join(to, name), status.mtime, status.mtime);
  }
}

/**
 * Gives the objects in `from` a second name in `to`, where a `git gc` or a move of the project
 * cannot take them away. git never changes such a file. Across file systems this does nothing.
 */
export function linkObjects(from: string, to: string): void {
  for (const folder of namesIn(from).filter((name) => /^(pack|[0-9a-f]{2})$/.test(name))) {
    makePrivateFolder(join(to, folder));
    for (const name of namesIn(join(from, folder))) {
      if (!/^([0-9a-f]+|.*\.(pack|idx))$/.test(name)) continue;
      try {
        fs.linkSync(join(from, folder, name), join(to, folder, name));
      } catch (error) {
        if (!hasCode(error, "ENOENT", "EEXIST")) return;
      }
    }
  }
}

export function privateGit(
  env: Environment,
  gitDirectory: string,
  workTree: string,
  { objectFormat, settings }: Pick<Repository, "objectFormat" | "settings">,
): Git {
  // A state directory in a temporary folder is within a sandboxed child's reach.
  const config = readRegularFile(join(gitDirectory, "config"), 1000);
  const isOurs = config.state === "read" && config.bytes.toString() === configFor(objectFormat);
  if (!isOurs) throw new Error(`${gitDirectory} is damaged`);
  return Git.at(workTree, env).on(workTree).with({
    GIT_DIR: gitDirectory,
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_COMMON_DIR: gitDirectory,
    GIT_CONFIG_GLOBAL: "/dev/null",
    GIT_CONFIG_COUNT: "0",
    GIT_CONFIG_PARAMETERS: "",
  }, [...settings, ...OWN_SETTINGS]);
}

export async function inTemporaryFolder<T>(use: (folder: string) => Promise<T>): Promise<T> {
  const folder = fs.mkdtempSync(join(tmpdir(), "harness-subagent-"));
  try {
    return await use(folder);
  } finally {
    remove(folder);
  }
}

/** Gives `use` a git that sees the repository as it is now, and cannot change it. */
export function withFrozen<T>(
  repository: Repository,
  env: Environment,
  use: (git: Git, gitDirectory: string) => Promise<T>,
): Promise<T> {
  return inTemporaryFolder((folder) => {
    freeze(repository, folder);
    return use(privateGit(env, folder, repository.root, repository), folder);
  });
}

/** Gives those of these objects that are files of their own in `from` a second name in `to`. */
export function linkLoose(from: string, to: string, ids: string[]): void {
  for (const id of ids) {
    const [folder, name] = [id.slice(0, 2), id.slice(2)];
    makePrivateFolder(join(to, folder));
    // git writes whatever it does not find.
    orUndefined(() => fs.linkSync(join(from, folder, name), join(to, folder, name)));
  }
}

/** The tracked files that a sparse checkout leaves out. */
export async function skippedPaths(git: Git): Promise<string[]> {
  const tagged = await git.list(["ls-files", "-z", "-t"]);
  return tagged.filter((record) => record.startsWith("S")).map((record) => record.slice(2));
}

/**
 * A test for the tracked files that differ from a commit, as git sees them. No filter runs, so a
 * filtered file differs once it has been touched, and so does every file if git cannot tell.
 */
export async function differingFrom(
  repository: Repository,
  env: Environment,
  commit: string | null,
): Promise<(path: string) => boolean> {
  if (commit === null) return () => true;
  const diff = ["diff", "-z", "--name-only", "--no-renames", "--ignore-submodules", commit, "--"];
  const differing = await withFrozen(repository, env, async (git) => {
    const [changed, tagged] = await Promise.all([
      git.list(diff),
      git.list(["ls-files", "-z", "-v"]),
    ]);
    // git is told not to look at those with another tag.
    const unwatched = tagged.filter((record) => record[0] !== "H").map((record) => record.slice(2));
    return new Set([...changed, ...unwatched]);
  }).catch(() => undefined);
  return (path) => differing?.has(path) ?? true;
}
