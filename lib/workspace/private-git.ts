/**
 * Git directories of our own, pointed at someone else's files. They borrow the repository's
 * objects but not its config, hooks, index or refs, so nothing planted there runs and nothing
 * there changes.
 */
import type { Buffer } from "node:buffer";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { REPORT_PREFIX } from "../capture/report.ts";
import { makePrivateFolder, namesIn, readRegularFile, remove } from "../system/files.ts";
import { withForwardSlashes } from "../system/platform.ts";
import { Git } from "./git.ts";
import type { Repository } from "./repository.ts";

export const UNTRACKED = ["ls-files", "-z", "--others", "--exclude-standard"];

/** Files from a repository's git directory, held in memory where no child can change them. */
export type Frozen = Map<string, { bytes: Buffer; modified: Date }>;

function freeze(folder: string, names: string[]): Frozen {
  return new Map(names.flatMap((name) => {
    const path = join(folder, name);
    const file = readRegularFile(path, Infinity);
    if (file.state !== "read") return [];
    return [[name, { bytes: file.bytes, modified: fs.statSync(path).mtime }]];
  }));
}

export function freezeIndex({ gitDirectory }: Repository): Frozen {
  const isIndex = (name: string): boolean => name === "index" || name.startsWith("sharedindex.");
  return freeze(gitDirectory, namesIn(gitDirectory).filter(isIndex));
}

export function thaw(frozen: Frozen, gitDirectory: string): void {
  for (const [name, { bytes, modified }] of frozen) {
    fs.writeFileSync(join(gitDirectory, name), bytes);
    // git rereads files as new as the index, whose edits a time stamp alone would miss.
    fs.utimesSync(join(gitDirectory, name), modified, modified);
  }
}

export function createGitDirectory(path: string, repository: Repository): void {
  const { commonDirectory, objectFormat } = repository;
  for (const folder of ["refs", "info", "objects/info"]) makePrivateFolder(join(path, folder));
  const excludes = freeze(commonDirectory, ["info/exclude"]).get("info/exclude")?.bytes ?? "";
  const files = {
    "HEAD": "ref: refs/heads/none\n",
    "config": objectFormat === "sha256"
      ? "[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n"
      : "",
    "objects/info/alternates": `${withForwardSlashes(join(commonDirectory, "objects"))}\n`,
    "info/exclude": `${excludes}\n${REPORT_PREFIX}*\n`,
  };
  for (const [name, text] of Object.entries(files)) fs.writeFileSync(join(path, name), text);
}

export function privateGit(gitDirectory: string, workTree: string, settings: string[]): Git {
  const environment = {
    GIT_DIR: gitDirectory,
    GIT_WORK_TREE: workTree,
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_CONFIG_GLOBAL: join(gitDirectory, "no-config"),
    GIT_CONFIG_COUNT: "0",
    GIT_CONFIG_PARAMETERS: "",
  };
  return new Git(workTree, environment, [...settings, "core.longpaths=true", "core.quotepath=off"]);
}

/** Looks at the repository's files through a copy of its index. */
export async function throughIndex<T>(
  repository: Repository,
  index: Frozen,
  look: (git: Git) => Promise<T>,
): Promise<T> {
  const path = fs.mkdtempSync(join(tmpdir(), "harness-subagent-"));
  try {
    createGitDirectory(path, repository);
    thaw(index, path);
    return await look(privateGit(path, repository.root, repository.settings));
  } finally {
    remove(path);
  }
}
