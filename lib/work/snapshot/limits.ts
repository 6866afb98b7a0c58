/** Which files a snapshot of the project keeps a copy of. */
import type fs from "node:fs";
import type { Environment } from "../../system/platform.ts";
import type { GitPath } from "../git/paths.ts";
import { withFrozen } from "../git/private-git.ts";
import type { Repository } from "../git/repository.ts";
import { MB } from "./read-files.ts";

/** In bytes. */
export interface Limits {
  file: number;
  /** For the untracked files and those that LFS holds. Other tracked files are always kept. */
  total: number;
}

export const LIMITS: Limits = { file: 50 * MB, total: 250 * MB };

/** Those of the files that pass the limits. Untracked files go before LFS's, small before large. */
export async function pastLimits(
  files: Map<GitPath, fs.Stats>,
  untracked: GitPath[],
  limits: Limits,
  repository: Repository,
  env: Environment,
): Promise<GitPath[]> {
  const sizeOf = (path: GitPath): number => files.get(path)?.size ?? 0;
  const past = [...files.keys()].filter((path) => sizeOf(path) > limits.file);
  if ([...files.values()].reduce((sum, { size }) => sum + size, 0) <= limits.total) return past;
  let total = 0;
  for (const group of [untracked, await heldByLfs(repository, env)]) {
    const fitting = group.filter((path) => files.has(path) && sizeOf(path) <= limits.file);
    for (const path of fitting.sort((one, other) => sizeOf(one) - sizeOf(other))) {
      if ((total += sizeOf(path)) > limits.total) past.push(path);
    }
  }
  return past;
}

/** Without those that have been edited. */
function heldByLfs(repository: Repository, env: Environment): Promise<GitPath[]> {
  return withFrozen(repository, env, async (git) => {
    const list = (...options: string[]): Promise<GitPath[]> =>
      git.list(["ls-files", "-z", ...options, ":(attr:filter=lfs)"]);
    const edited = new Set(await list("--modified"));
    return (await list()).filter((path) => !edited.has(path));
  });
}
