/** What one repository's files are like at a run's start, from one `git status`. */
import { join } from "node:path";
import { REPORT_PREFIX } from "../../capture/report.ts";
import { readRegularFile } from "../../system/files.ts";
import { quoted } from "../../text/display.ts";
import type { Git } from "../git/git.ts";
import { type GitPath, onDisk, toText, withoutSlash } from "../git/paths.ts";
import { STAGING_PREFIX } from "../git/private-git.ts";
import { MB } from "./read-files.ts";
import { SUBMODULE } from "./tracked-files.ts";

export interface Survey {
  /** Files that differ from the last commit, each with its blob there, if it has one. */
  uncommitted: Map<GitPath, string | null>;
  /** Tracked files that git is told not to look at. */
  hidden: GitPath[];
  /** Tracked files whose bytes only a program could make from their blobs. */
  filtered: GitPath[];
  /** Submodules and nested clones. */
  nested: GitPath[];
  /** Ignored files, and ignored folders with a slash at their end. */
  ignored: GitPath[];
}

const STATUS = [
  ...["status", "-z", "--porcelain=v2", "--no-renames"],
  ...["--untracked-files=all", "--ignored=matching", "--ignore-submodules=all"],
];
/** For each kind of status record: how many fields precede the path, and which is HEAD's blob. */
const FIELDS: Record<string, [number, number]> = { "1": [8, 6], "u": [10, 8], "?": [1, -1] };

// These read the output of `ls-files -z -v --stage`.
const HIDDEN = /(?:^|\0)[a-zS] [^\t]*\t([^\0]*)/g;
const SUBMODULES = new RegExp(`(?:^|\\0). ${SUBMODULE} [^\\t]*\\t([^\\0]*)`, "g");
const ATTRIBUTE_FILE = /[\t/]\.gitattributes\0/g;
const ESCAPE = /[\t/](?:\.\.?|\.git)[/\0]|\t\//i;

/** `git` has a frozen index in `gitDirectory`, which this brings up to date. */
export async function survey(git: Git, gitDirectory: string): Promise<Survey> {
  const [status, listing] = await Promise.all([
    git.with({ GIT_OPTIONAL_LOCKS: "1" }).list(STATUS),
    listIndex(git),
  ]);
  const found: Survey = {
    uncommitted: new Map(),
    hidden: pathsMatching(listing, HIDDEN),
    filtered: await filteredPaths(git, gitDirectory, listing),
    nested: pathsMatching(listing, SUBMODULES),
    ignored: [],
  };
  for (const record of status) {
    const [count, blobAt] = FIELDS[record.charAt(0)] ?? [1, -1];
    const fields = record.split(" ");
    const [path, blob = "0"] = [fields.slice(count).join(" "), fields[blobAt]];
    if (record.startsWith("!")) {
      if (!path.includes(REPORT_PREFIX) && !path.includes(STAGING_PREFIX)) found.ignored.push(path);
    } else if (path.endsWith("/")) found.nested.push(withoutSlash(path));
    else if (!found.uncommitted.get(path)) {
      found.uncommitted.set(path, /^0+$/.test(blob) ? null : blob);
    }
  }
  return found;
}

export async function hiddenPaths(git: Git): Promise<GitPath[]> {
  return pathsMatching(await listIndex(git), HIDDEN);
}

async function listIndex(git: Git): Promise<string> {
  const listing = (await git.run(["ls-files", "-z", "-v", "--stage"])).toString("latin1");
  const escape = ESCAPE.exec(listing);
  if (!escape) return listing;
  const path = quoted(toText(pathAround(listing, escape.index)));
  throw new Error(`the index of ${git.cwd} has the entry ${path}, which is not one of its files`);
}

function pathsMatching(listing: string, pattern: RegExp): GitPath[] {
  return Array.from(listing.matchAll(pattern), ([, path = ""]) => path);
}

function pathAround(listing: string, at: number): GitPath {
  const start = listing.indexOf("\t", listing.lastIndexOf("\0", at) + 1) + 1;
  return listing.slice(start, listing.indexOf("\0", start));
}

/** LFS is not among them: its own store has the bytes. */
async function filteredPaths(git: Git, gitDirectory: string, listing: string): Promise<GitPath[]> {
  const tracked = Array.from(listing.matchAll(ATTRIBUTE_FILE), ({ index }) => index)
    .map((at) => onDisk(git.cwd, pathAround(listing, at)));
  const mayFilter = [join(gitDirectory, "info", "attributes"), ...tracked].some((path) => {
    const file = readRegularFile(path, MB);
    return file.state === "read" &&
      /\s(filter=(?!lfs\b)|ident\b|working-tree-encoding)/.test(file.bytes.toString());
  });
  if (!mayFilter) return [];
  const plain = ["!filter !ident !working-tree-encoding", "filter=lfs"];
  return await git.list(["ls-files", "-z", ".", ...plain.map((each) => `:(exclude,attr:${each})`)]);
}
