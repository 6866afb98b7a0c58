/** Tells our files from the user's, where the state directory or `--run` lies in a project. */
import { basename, dirname } from "node:path";
import { FILE, TURN_PREFIXES } from "../capture/run-directory.ts";
import { orUndefined } from "../errors.ts";
import { realPathOfFuture } from "../system/files.ts";
import type { Host } from "../system/host.ts";
import { pathWithin } from "../system/platform.ts";
import { homeOf } from "./home.ts";
import { loadRecords } from "./records.ts";

const NAMES = new Set<string>(Object.values(FILE));

/** `next` is the directory of a run that has no record yet. */
export function isOurFile(
  host: Host,
  project: string,
  next: string | undefined,
): (path: string) => boolean {
  const home = orUndefined(() => realPathOfFuture(homeOf(host)));
  const holdsProject = home === undefined || pathWithin(home, project) !== undefined;
  const named = orUndefined(() => loadRecords(host, ({ plan }) => !plan.ownsDirectory).records);
  const directories = new Set([next, ...(named ?? []).map(({ plan }) => plan.directory)]);
  return (path) => {
    const folder = dirname(path);
    const isOfATurn = TURN_PREFIXES.some((prefix) => basename(folder).startsWith(prefix));
    const isOfARun = directories.has(folder) || (isOfATurn && directories.has(dirname(folder)));
    return (isOfARun && NAMES.has(basename(path))) ||
      (!holdsProject && pathWithin(home, path) !== undefined);
  };
}
