/** What the rest of the program tells us about a run. */
import { join } from "node:path";
import * as z from "zod/mini";
import { FILE, TURN_PREFIXES } from "../capture/run-directory.ts";
import { realPathOfFuture } from "../system/files.ts";
import { type Environment, pathWithin } from "../system/platform.ts";
import { type GitPath, toGitPath } from "./git/paths.ts";
import type { Repository } from "./git/repository.ts";

export const runRefSchema = z.object({
  runId: z.string(),
  /** Its `id` is that of the run that made it; a resume shares it. */
  worktree: z.nullable(z.object({ id: z.string() })),
});
export type RunRef = z.infer<typeof runRefSchema>;

export interface Site extends RunRef {
  env: Environment;
  /** The state directory. */
  home: string;
  /** Its files are never work, though it may lie in the project. */
  runDirectory: string;
  project: string;
  readOnly: boolean;
  worktree: { id: string; throwaway: boolean } | null;
  /** Whether the run has a `--setup` command. */
  hasSetup: boolean;
  /** The id of the run whose session or task this one continues. */
  resumes?: string | null;
  /** For a throwaway worktree: it starts from this run's files, and not from the project's. */
  copyOf?: RunRef | null;
  /** For a new worktree: it starts from the project with the work of these runs. */
  after?: RunRef[];
}

export function workFolderOf(home: string, { runId, worktree }: RunRef): string {
  return worktree ? join(home, "worktrees", worktree.id) : join(home, "snapshots", runId);
}

/** Our files in the project. The run's directory may be the project itself, or hold it. */
export function ownPaths({ runDirectory, home, project }: Site, { root }: Repository): GitPath[] {
  const folders = [runDirectory, realPathOfFuture(home)]
    .filter((folder) => pathWithin(folder, project) === undefined);
  const names = [...Object.values(FILE), ...TURN_PREFIXES.map((prefix) => `${prefix}*`)];
  return [...folders, ...names.map((name) => join(runDirectory, name))]
    .flatMap((path) => pathWithin(root, path) ?? []).map(toGitPath);
}
