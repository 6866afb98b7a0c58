/** What anyone changes in the project during a run that should not change it. */
import { join } from "node:path";
import * as z from "zod/mini";
import { makePrivateFolder, writeAtomically } from "../../system/files.ts";
import type { Environment } from "../../system/platform.ts";
import { type GitPath, sortedText } from "../git/paths.ts";
import { repositorySchema } from "../git/repository.ts";
import { readState } from "../state-file.ts";
import { pathsOf } from "./entry.ts";
import { LIMITS, type Limits } from "./limits.ts";
import { ProjectStore } from "./project-store.ts";
import { type Snapshot, Tracker } from "./tracker.ts";

const watchSchema = z.object({
  repository: repositorySchema,
  tree: z.string(),
  excluded: z.array(z.string()),
});

/** `ours` are our own files in the project. */
export async function watchProject(
  folder: string,
  store: ProjectStore,
  ours: GitPath[],
  limits: Limits | undefined,
): Promise<Snapshot> {
  makePrivateFolder(folder);
  const rules = { excluded: ours, limits, listsIgnored: true };
  const snapshot = await store.snapshot(folder, rules, join(folder, "tracker"));
  const { tree, ignored } = snapshot;
  const watch = { repository: store.repository, tree, excluded: [...ours, ...ignored] };
  writeAtomically(join(folder, "watch.json"), JSON.stringify(watch));
  return snapshot;
}

/** `null` if the project was not watched. */
export async function changedMeanwhile(
  folder: string,
  home: string,
  env: Environment,
): Promise<string[] | null> {
  const watch = readState(join(folder, "watch.json"), watchSchema);
  if (!watch) return null;
  const { repository, tree, excluded } = watch;
  const store = new ProjectStore(home, repository, env);
  const { changes } = await new Tracker(store, join(folder, "tracker"), repository)
    .changesSince(tree, { excluded, limits: LIMITS, keeps: "existing" });
  return sortedText(pathsOf(changes));
}
