import type { Environment } from "../../system/platform.ts";
import { Git } from "./git.ts";

/** The short name of the branch that is checked out in a folder; `null` if HEAD is detached. */
export async function readBranch(folder: string, env: Environment): Promise<string | null> {
  const { stdout } = await Git.at(folder, env).finish(["symbolic-ref", "-q", "HEAD"], undefined, 1);
  return stdout.toString().trim().replace(/^refs\/heads\//, "") || null;
}
