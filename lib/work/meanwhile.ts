/** What anyone changes in the project during a run that should not change it. */
import type { Environment } from "../system/platform.ts";
import { Baseline } from "./snapshot/baseline.ts";
import { type GitPath, sortedText } from "./git/paths.ts";
import { inTemporaryFolder } from "./git/private-git.ts";
import { type Limits, MB } from "./snapshot/read-files.ts";
import type { Repository } from "./git/repository.ts";
import { Store } from "./snapshot/store.ts";

/** Beyond these, uncommitted files are compared by size and time. */
const COMPARE_LIMITS: Limits = { file: Infinity, total: 24 * MB };

export function watchProject(
  folder: string,
  env: Environment,
  repository: Repository,
  ours: GitPath[],
): Promise<Baseline> {
  return withoutKeeping(
    repository,
    env,
    (store) => Baseline.take(folder, repository, ours, { store, limits: COMPARE_LIMITS }),
  );
}

/** `null` if the project was not watched. */
export async function changedMeanwhile(folder: string, env: Environment): Promise<string[] | null> {
  const baseline = Baseline.open(folder, env);
  const repository = baseline?.state.parts[0]?.repository;
  if (!baseline || !repository) return null;
  const changes = await withoutKeeping(
    repository,
    env,
    (store) => baseline.changes({ store, limits: COMPARE_LIMITS }),
  );
  return sortedText(changes.map(({ path }) => path));
}

function withoutKeeping<T>(
  repository: Repository,
  env: Environment,
  use: (store: Store) => Promise<T>,
): Promise<T> {
  return inTemporaryFolder((folder) => {
    const store = new Store(folder, repository, env).create();
    store.isForIdsOnly = true;
    return use(store);
  });
}
