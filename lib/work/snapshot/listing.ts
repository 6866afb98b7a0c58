/** Which files of a folder belong to the project, by its repository's index and ignore rules. */
import type { Buffer } from "node:buffer";
import fs from "node:fs";
import { join } from "node:path";
import { REPORT_PREFIX } from "../../capture/report.ts";
import { messageOf, orUndefined } from "../../errors.ts";
import type { Environment } from "../../system/platform.ts";
import { quoted } from "../../text/display.ts";
import { type Git, recordsOf } from "../git/git.ts";
import {
  foldCase,
  foldersAbove,
  type GitPath,
  onDisk,
  toText,
  within,
  withoutSlash,
} from "../git/paths.ts";
import { STAGING_PREFIX, UNTRACKED, withFrozen } from "../git/private-git.ts";
import { findRepository, isOn, type Repository } from "../git/repository.ts";
import { Disk } from "./disk.ts";

export interface ListingRules {
  /** Files and folders that never count. One that ends in `*` is the start of a name. */
  excluded: GitPath[];
  /** Files and folders that were ignored earlier, and count only once git tracks them. */
  wasIgnored?: GitPath[];
  /** Whether to list the ignored files too, which takes a second walk. */
  listsIgnored?: boolean;
  /** Whether a folder that cannot be listed is an error. */
  isStrict?: boolean;
}

/** What lies in a folder beside the files of its snapshot. */
export interface Surroundings {
  /** Ignored files, and ignored folders with a slash at their end. */
  ignored: GitPath[];
  /** Submodules and nested clones, whose files count, each with its last commit. */
  nested: [path: GitPath, head: string | null][];
  /** Repositories whose files do not count: linked worktrees, and those that git cannot read. */
  foreign: GitPath[];
  /** Submodules that are not checked out, and the empty path for a sparse checkout. */
  unpopulated: GitPath[];
  warnings: string[];
}

export interface Listing extends Surroundings {
  /** Some of them may be missing on disk. */
  tracked: GitPath[];
  untracked: GitPath[];
  /** Tracked files that git is told to leave out of the folder. */
  skipped: GitPath[];
}

const STAGED = ["-t", "--stage", "--cached"];
const SUBMODULE = "160000";
const ESCAPE = /(^|\/)(\.\.?|\.git)(\/|$)|^\//i;
const MAY_ESCAPE = /[\t/]\.(\.?|git)[/\0]|\t\//i;
const VENV_MARK = "/pyvenv.cfg";
const VENV_PART =
  /^((bin|etc|include|lib|lib64|man|share|scripts)(\/|$)|pyvenv\.cfg$|CACHEDIR\.TAG$)/i;

export async function listFiles(
  repository: Repository,
  env: Environment,
  rules: ListingRules,
): Promise<Listing> {
  const listing: Listing = {
    tracked: [],
    untracked: [],
    ignored: [],
    nested: [],
    foreign: [],
    unpopulated: [],
    skipped: [],
    warnings: [],
  };
  const isExcluded = exclusionTest(rules.excluded);
  const wasIgnored = within(rules.wasIgnored ?? []);
  const disk = new Disk(repository.root);

  const addRepository = async (own: Repository, prefix: GitPath): Promise<void> => {
    const found = await withFrozen(own, env, (git) => listOwn(git, own, rules));
    const counting = (paths: GitPath[]): GitPath[] =>
      (prefix ? paths.map((path) => prefix + path) : paths).filter((path) => !isExcluded(path));
    const untracked = counting(found.untracked).filter((path) => !wasIgnored(path));
    const folders = untracked.filter((path) => path.endsWith("/")).map(withoutSlash);
    listing.tracked = listing.tracked.concat(counting(found.tracked));
    listing.untracked = listing.untracked.concat(untracked.filter((path) => !path.endsWith("/")));
    listing.skipped = listing.skipped.concat(counting(found.skipped));
    if (prefix === "" && found.skipped.length > 0) listing.unpopulated.push("");
    listing.ignored = listing.ignored.concat(counting(found.ignored));

    for (const path of new Set([...counting(found.submodules), ...folders])) {
      const folder = onDisk(disk.root, path);
      if (!orUndefined(() => disk.isFolder(path)) || !fs.existsSync(join(folder, ".git"))) {
        listing.unpopulated.push(path);
        continue;
      }
      const inner = await findRepository(folder, env)
        .catch((error) => void listing.warnings.push(messageOf(error)));
      if (inner?.root === folder && inner.gitDirectory === inner.commonDirectory) {
        listing.nested.push([path, inner.head]);
        await addRepository(inner, `${path}/`);
      } else listing.foreign.push(path);
    }
  };
  await addRepository(repository, "");
  return listing;
}

/** A test for being one of these paths, or inside one. */
export function exclusionTest(excluded: GitPath[]): (path: GitPath) => boolean {
  if (excluded.length === 0) return () => false;
  const starts = excluded.filter((path) => path.endsWith("*")).map((path) => path.slice(0, -1));
  const tops = new Set(excluded.map(topOf));
  const isInside = within(excluded);
  return (path) =>
    tops.has(topOf(path)) && isInside(path) || starts.some((start) => path.startsWith(start));
}

/**
 * The Python environments among these files, since older ones do not ignore themselves. Of a folder
 * that holds other files too, only the environment's own parts.
 */
export function environmentsAmong(files: GitPath[]): GitPath[] {
  return files.filter((path) => path.endsWith(VENV_MARK)).flatMap((mark) => {
    const folder = mark.slice(0, 1 - VENV_MARK.length);
    const inner = files.filter((path) => path.startsWith(folder)).map((path) =>
      path.slice(folder.length)
    );
    if (!inner.some((path) => /^(bin|Scripts)\/(activate|python)/.test(path))) return [];
    const parts = inner.map((path) => VENV_PART.exec(path)?.[0]);
    return parts.includes(undefined)
      ? [...new Set(parts)].flatMap((part) => part ? folder + part : [])
      : folder;
  });
}

function topOf(path: GitPath): string {
  const end = path.indexOf("/");
  return end < 0 ? path : path.slice(0, end);
}

/** One repository's files, without those of the repositories inside it. */
async function listOwn(
  git: Git,
  repository: Repository,
  { listsIgnored, isStrict }: ListingRules,
): Promise<Record<"tracked" | "submodules" | "skipped" | "untracked" | "ignored", GitPath[]>> {
  const { untrackedFolder: folder } = repository;
  const list = async (each: Git, args: string[]): Promise<Buffer> => {
    const { stdout, stderr } = await each.finish(args);
    const closed = /could not open directory '(.*)'/.exec(stderr)?.[1];
    if (closed && isStrict) throw new Error(`${join(git.cwd, closed)} cannot be read`);
    return stdout;
  };
  const scope = folder ? ["--", `:(literal)${toText(folder)}`] : [];
  const others = async (each: Git, ...options: string[]): Promise<GitPath[]> =>
    folder === null ? [] : recordsOf(await list(each, [...UNTRACKED, ...options, ...scope]));
  const [[index, untracked], ignored, caseSensitive] = await Promise.all([
    // One process lists both, unless only a folder's untracked files count.
    folder === ""
      ? list(git, [...UNTRACKED, ...STAGED]).then((output) => splitListing(git, output))
      : Promise.all([
        git.run(["ls-files", "-z", ...STAGED]).then((output) => splitListing(git, output)[0]),
        others(git),
      ]),
    listsIgnored ? others(git, "--ignored", "--directory") : [],
    // With `core.ignorecase`, git lists no file that was only spelled anew.
    isOn(repository, "core.ignorecase", false)
      ? others(git.with({}, ["core.ignorecase=false"]))
      : [],
  ]);
  const environments = environmentsAmong(untracked);
  const isEnvironment = exclusionTest(environments);
  const isOwn = (path: GitPath): boolean =>
    path.includes(REPORT_PREFIX) || path.includes(STAGING_PREFIX);
  return {
    ...index,
    untracked: [...untracked, ...respelled(caseSensitive, untracked, index.tracked)]
      .filter((path) => !isEnvironment(path)),
    ignored: outermost(ignored).filter((path) => !isOwn(path) && !isEnvironment(path)).concat(
      environments,
    ),
  };
}

/**
 * git lists a folder all of whose files are ignored, and those files too. The folder counts only if
 * it ignores itself: in any other, a new file need not be ignored.
 */
function outermost(ignored: GitPath[]): GitPath[] {
  const isListed = new Set(ignored);
  const selfIgnoring = new Set(
    ignored.filter((path) => isListed.has(`${path}.gitignore`)).map(withoutSlash),
  );
  const above = (path: GitPath): GitPath[] => foldersAbove(withoutSlash(path));
  const holders = new Set(ignored.flatMap(above));
  return ignored.filter((path) =>
    !above(path).some((folder) => selfIgnoring.has(folder)) &&
    (selfIgnoring.has(withoutSlash(path)) || !holders.has(withoutSlash(path)))
  );
}

/** Reads the output of `ls-files -t --stage`: the index's entries, and the untracked files. */
function splitListing(
  git: Git,
  output: Buffer,
): [Record<"tracked" | "submodules" | "skipped", GitPath[]>, GitPath[]] {
  const [tracked, submodules, skipped, untracked]: [GitPath[], GitPath[], GitPath[], GitPath[]] = [
    [],
    [],
    [],
    [],
  ];
  const text = output.toString("latin1");
  for (let start = 0, end; (end = text.indexOf("\0", start)) >= 0; start = end + 1) {
    if (text[start] === "?") untracked.push(text.slice(start + 2, end));
    else {
      const path = text.slice(text.indexOf("\t", start) + 1, end);
      tracked.push(path);
      if (text[start] === "S") skipped.push(path);
      if (text.startsWith(SUBMODULE, start + 2)) submodules.push(path);
    }
  }
  const escape = MAY_ESCAPE.test(text) && tracked.find((path) => ESCAPE.test(path));
  if (!escape) return [{ tracked, submodules, skipped }, untracked];
  const entry = quoted(toText(escape));
  throw new Error(`the index of ${git.cwd} has the entry ${entry}, which is not one of its files`);
}

function respelled(candidates: GitPath[], untracked: GitPath[], tracked: GitPath[]): GitPath[] {
  const isListed = new Set(untracked);
  const unlisted = candidates.filter((path) => !isListed.has(path));
  const isTracked = new Set(unlisted.length > 0 ? tracked.map(foldCase) : []);
  return unlisted.filter((path) => isTracked.has(foldCase(path)));
}
