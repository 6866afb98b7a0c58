import { resolve } from "node:path";
import { linkStatus } from "../../system/files.ts";
import type { Environment } from "../../system/platform.ts";
import { Git } from "./git.ts";
import { gitRootAbove } from "./repository.ts";

/** Where a CLI in this folder would add its file to `.git`, unless that file is there already. */
export async function futureGitLitter(
  name: string | undefined,
  folder: string,
  env: Environment,
): Promise<string | undefined> {
  if (name === undefined || gitRootAbove(folder) === undefined) return undefined;
  try {
    const common = await Git.at(folder, env).run(["rev-parse", "--git-common-dir"]);
    const path = resolve(folder, common.toString().trimEnd(), name);
    return linkStatus(path) ? undefined : path;
  } catch {
    // The CLI asks git too, so it finds no repository either.
    return undefined;
  }
}
