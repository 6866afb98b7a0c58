import { Buffer } from "node:buffer";
import { siteOf } from "../run/site.ts";
import type { Host } from "../system/host.ts";
import { type Difference, Workspace } from "../work/index.ts";
import { failingAs, findWritingRun, folderOf, fromRoot, isUnfinished } from "./work.ts";

export interface DiffOptions {
  stat?: boolean;
  /** From the current directory or the repository's root, with git's wildcards. */
  paths?: string[];
}

/** A run's work as it is now; for a worktree, all that `apply` would bring. It saves nothing. */
export async function diff(
  host: Host,
  run: string,
  { stat = false, paths = [] }: DiffOptions = {},
): Promise<Difference> {
  const record = findWritingRun(host, run);
  const hasNotBegun = record.phase.is === "preparing" || record.phase.is === "queued";
  if (hasNotBegun && !folderOf(host, record).hasState) {
    return { files: [], patch: Buffer.of(), isApplied: false };
  }
  const pathspecs = (roots: string[]): string[] =>
    paths.flatMap((path) => fromRoot(host, roots, path)).map((path) => path || ".");
  const options = { stat, pathspecs, isRunning: isUnfinished(record) };
  const workspace = new Workspace(siteOf(host, record));
  return await failingAs("the work cannot be shown", () => workspace.diff(options));
}
