/** The first release, out of the repository's history. */
import { spawnSync } from "node:child_process";
import { ROOT } from "../../scripts/tools.ts";

const RELEASE = "d05646e";

export const hasRelease = spawnSync("git", ["cat-file", "-e", RELEASE], { cwd: ROOT }).status === 0;

export function unpackRelease(folder) {
  const archive = spawnSync("git", ["archive", RELEASE], { cwd: ROOT, maxBuffer: 2 ** 26 });
  spawnSync("tar", ["-x", "-C", folder], { input: archive.stdout });
  return folder;
}
