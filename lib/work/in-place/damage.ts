/** What a run in place has destroyed that no snapshot holds. */
import fs from "node:fs";
import * as z from "zod/mini";
import { orUndefined } from "../../errors.ts";
import { namesIn } from "../../system/files.ts";
import {
  type GitPath,
  isReachable,
  onDisk,
  toGitPath,
  toText,
  withoutSlash,
} from "../git/paths.ts";
import type { Environment } from "../../system/platform.ts";
import { Git } from "../git/git.ts";
import { type LostCommit, lostCommits, readTips } from "../git/refs.ts";
import type { Interval } from "./intervals.ts";
import { Disk } from "../snapshot/disk.ts";
import { type Change, isKept, MODE } from "../snapshot/entry.ts";
import { isDisposable } from "../snapshot/ignored-files.ts";
import type { Surroundings } from "../snapshot/listing.ts";

/** File times lag behind the clock by up to this. */
const CLOCK_TICK_MS = 20;
const MOST_ENTRIES = 200;
/** With more deleted entries than this, their folder is named. */
const MOST_NAMED = 3;

/** What lay in the project beside its snapshot. */
export const unkeptSchema = z.object({
  /** They are never copied, since keys live in such files. */
  ignored: z.array(z.string()),
  /** For each ignored folder, the first of the names in it. */
  entries: z._default(z.array(z.tuple([z.string(), z.array(z.string())])), []),
  nested: z.array(z.tuple([z.string(), z.nullable(z.string())])),
  unpopulated: z._default(z.array(z.string()), []),
});
type Unkept = z.infer<typeof unkeptSchema>;

export function noteUnkept(root: string, { ignored, nested, unpopulated }: Surroundings): Unkept {
  const entries = ignored.filter((path) => path.endsWith("/") && isWatched(path))
    .map((path): [GitPath, string[]] => [path, visibleNames(root, path).slice(0, MOST_ENTRIES)]);
  return { ignored, entries, nested, unpopulated };
}

/** The ignored files that were deleted or written, what ignored folders lost, the deleted repositories. */
export function findDamage(root: string, before: Unkept, since: number): GitPath[] {
  const disk = new Disk(root);
  const isHarmed = (status?: fs.Stats): boolean =>
    !status || status.isFile() && status.mtimeMs > since && status.mtimeMs <= Date.now() + 1;
  return [
    ...before.ignored.filter((path) =>
      isWatched(path) && orUndefined(() => isHarmed(disk.status(withoutSlash(path))))
    ),
    ...before.entries.flatMap(([folder, names]) => {
      const left = new Set(visibleNames(root, folder));
      const gone = names.filter((name) => !left.has(name));
      const isEmptied = gone.length > 0 && (left.size === 0 || gone.length > MOST_NAMED);
      return isEmptied ? folder : gone.map((name) => folder + toGitPath(name));
    }),
    ...before.nested.map(([path]) => `${path}/.git`)
      .filter((path) => !fs.existsSync(onDisk(root, path))),
  ];
}

/**
 * When a file of which we hold no copy is gone, a new one that is older than the turn may be that
 * file, moved. It counts as not kept, or `undo` would delete it and bring nothing back.
 */
export function sparingMoved(
  root: string,
  changes: Change[],
  damaged: GitPath[],
  since: number,
): Change[] {
  if (damaged.length === 0 && changes.every(({ from, to }) => isKept(from) || to)) return changes;
  const disk = new Disk(root);
  const kept = new Set(changes.map(({ from }) => from?.id));
  const isOld = ({ path, from, to }: Change): boolean =>
    !from && !kept.has(to?.id) &&
    (orUndefined(() => disk.file(path))?.mtimeMs ?? since) < since - CLOCK_TICK_MS;
  const from = { mode: MODE.notKept, id: "" };
  return changes.map((change) => isOld(change) ? { ...change, from } : change);
}

function isWatched(path: GitPath): boolean {
  return !isDisposable(path) && isReachable(path);
}

/** `rm -r folder/*` leaves the hidden ones, so they do not count. */
function visibleNames(root: string, folder: GitPath): string[] {
  return namesIn(onDisk(root, folder)).filter((name) => !name.startsWith("."));
}

/** The last commits of nested repositories that nothing there leads to any more. */
export async function lostInNested(
  root: string,
  env: Environment,
  before: Unkept["nested"],
  after: Unkept["nested"],
): Promise<LostCommit[]> {
  const heads = new Map(after);
  const lost: LostCommit[] = [];
  for (const [path, head] of before) {
    if (!head || !heads.has(path) || heads.get(path) === head) continue;
    const git = Git.at(onDisk(root, path), env);
    for (const commit of await lostCommits(git, [[head, "HEAD"]], [])) {
      const restore = commit.restore.toSpliced(1, 0, "-C", git.cwd);
      lost.push({ ...commit, ref: toText(path), restore });
    }
  }
  return lost;
}

/** What has become of the branches, the stash and HEAD. */
export async function refChanges(
  git: Git,
  before: Awaited<ReturnType<typeof readTips>>,
): Promise<Pick<Interval, "lostCommits" | "switched">> {
  const { tips, branch } = await readTips(git);
  const hasSwitched = before.branch !== null && before.branch !== branch;
  return {
    lostCommits: await lostCommits(git, before.tips, tips),
    switched: hasSwitched ? { from: before.branch ?? "", to: branch } : null,
  };
}
