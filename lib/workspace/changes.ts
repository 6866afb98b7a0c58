/**
 * Which files of a project differ between two moments. Both looks use the index as it was at the
 * first, so staging, commits and checkouts in between hide nothing.
 */
import type { Buffer } from "node:buffer";
import fs from "node:fs";
import { join } from "node:path";
import { orUndefined } from "../errors.ts";
import { linkStatus, readRegularFile } from "../system/files.ts";
import type { Git } from "./git.ts";
import { freezeIndex, throughIndex, UNTRACKED } from "./private-git.ts";
import { type Repository, repositoryAt } from "./repository.ts";

/** Beyond this, files that were already dirty are compared by size and time, not by content. */
const CONTENT_BUDGET = 24 * 1024 * 1024;
const CONTENT_FILES = 2000;
/** In `ls-files -v --stage`: submodules, and entries that git is told not to look at. */
const UNWATCHED = /(?:^|\0)(?:[a-zS] \d{6}|. 160000) [^\t]*\t([^\0]*)/g;

interface Fingerprint {
  /** The type and the run bit, or a link's target. */
  shape: string;
  stamp: string;
  content?: Buffer;
}

/** Resolves to a function that lists what has changed since, relative to the repository's root. */
export async function watchChanges(
  repository: Repository,
  budget = { bytes: CONTENT_BUDGET, files: CONTENT_FILES },
): Promise<() => Promise<string[]>> {
  const { root } = repository;
  const index = freezeIndex(repository);
  const [dirty, staged] = await throughIndex(
    repository,
    index,
    (git) => Promise.all([dirtyPaths(git), git.run(["ls-files", "-z", "-v", "--stage"])]),
  );
  const unwatched = Array.from(staged.toString().matchAll(UNWATCHED), ([, path = ""]) => path);

  const before = new Map<string, Fingerprint>();
  const nested = new Map<string, () => Promise<string[]>>();
  for (const path of new Set([...dirty, ...unwatched])) {
    const status = linkStatus(join(root, path));
    const inner = status?.isDirectory() ? await repositoryAt(join(root, path)) : undefined;
    if (inner) nested.set(path, await watchChanges(inner, budget));
    const size = status?.isFile() ? status.size : Infinity;
    const keepsContent = size <= budget.bytes && budget.files-- > 0;
    if (keepsContent) budget.bytes -= size;
    before.set(path, fingerprint(join(root, path), keepsContent ? size : -1));
  }

  return async () => {
    const dirtyNow = await throughIndex(repository, index, dirtyPaths);
    const changed = dirtyNow.filter((path) => !before.has(path));
    for (const [path, old] of before) {
      if (differs(old, join(root, path))) changed.push(path);
      else if (nested.has(path)) {
        const inner = await nested.get(path)?.() ?? [];
        for (const file of inner) changed.push(`${path}/${file}`);
      }
    }
    return [...new Set(changed)].sort();
  };
}

async function dirtyPaths(git: Git): Promise<string[]> {
  const lists = await Promise.all([
    git.list(["ls-files", "-z", "--modified"]),
    git.list(UNTRACKED),
  ]);
  // A nested repository is listed as a folder.
  return lists.flat().map((path) => path.replace(/\/$/, ""));
}

function fingerprint(path: string, contentLimit: number): Fingerprint {
  const status = linkStatus(path);
  if (!status?.isFile()) {
    const target = status?.isSymbolicLink() && orUndefined(() => fs.readlinkSync(path));
    return { shape: target ? `link ${target}` : status ? "other" : "absent", stamp: "" };
  }
  const file = status.size <= contentLimit ? readRegularFile(path, contentLimit) : undefined;
  return {
    shape: `file ${status.mode & 0o100} ${status.size}`,
    stamp: `${status.mtimeMs} ${status.ctimeMs} ${status.ino}`,
    content: file?.state === "read" ? file.bytes : undefined,
  };
}

function differs(old: Fingerprint, path: string): boolean {
  const now = fingerprint(path, old.content?.length ?? -1);
  if (now.shape !== old.shape) return true;
  return old.content && now.content ? !old.content.equals(now.content) : now.stamp !== old.stamp;
}
