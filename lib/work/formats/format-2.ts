/** Work of 0.2.0: a store for each run, and in place one difference between its start and its end. */
import fs from "node:fs";
import { basename, dirname, join } from "node:path";
import * as z from "zod/mini";
import { makePrivateFolder, namesIn, readOrEmpty, replaceFile } from "../../system/files.ts";
import { parseJson } from "../../text/json.ts";
import { linkObjects } from "../git/private-git.ts";
import { repositorySchema } from "../git/repository.ts";
import { InPlace } from "../in-place/in-place.ts";
import { NOTHING_ELSE } from "../in-place/intervals.ts";
import type { Application } from "../merge/applied.ts";
import { findRemovals, type Removal } from "../merge/user-changes.ts";
import { type Location, SavedWork, WORK_FILE } from "../saved-work.ts";
import type { RunRef } from "../site.ts";
import { type Change, changeSchema, filesSchema } from "../snapshot/entry.ts";
import { LIMITS } from "../snapshot/limits.ts";
import { Tracker } from "../snapshot/tracker.ts";
import { expectState, readState } from "../state-file.ts";
import type { Held } from "../work-folder.ts";
import { NEW_WORKTREE, WORKTREE_FILE, worktreeStateSchema } from "../worktree/state.ts";
import { Worktree } from "../worktree/worktree.ts";
import { readBaseline, startOf } from "./format-2-baseline.ts";

const paths = z.array(z.string());

const stateSchema = z.object({
  repository: repositorySchema,
  isInPlace: z.boolean(),
  base: filesSchema,
  snapshots: z.array(filesSchema),
});

export const ledgerSchema = z.object({
  snapshot: z.number(),
  unmarked: paths,
  landings: z.nullable(z.array(z.array(changeSchema))),
});

export async function convertFormat2(location: Location): Promise<Held> {
  const { folder } = location;
  const { snapshots: versions, ...old } = expectState(join(folder, WORK_FILE), stateSchema);
  const work = SavedWork.begin(location, { ...old, versions });
  await work.store.open(folder);
  takeObjects(join(folder, "store", "objects"), work.store.objects);
  const held = await (old.isInPlace ? convertInPlace(work) : convertWorktree(work));
  const ledger = readState(join(folder, "ledger.json"), ledgerSchema);
  if (!ledger) return held;
  work.state.applications = applicationsOf(
    ledger,
    work,
    fs.statSync(join(folder, "ledger.json")).mtimeMs,
  );
  const landings = old.isInPlace ? [] : ledger.landings ?? [];
  for (const [at, changes] of landings.entries()) {
    work.state.removals.push(...await removalsAmong(work, changes, landings.slice(0, at).flat()));
  }
  return held;
}

async function convertWorktree(work: SavedWork): Promise<Worktree> {
  const schema = z.extend(z.partial(worktreeStateSchema), { isSaved: z.optional(z.boolean()) });
  const { isSaved, ...old } = expectState(join(work.folder, WORKTREE_FILE), schema);
  const baseline = readBaseline(work.folder);
  const worktree = new Worktree(work, {
    ...NEW_WORKTREE,
    ...old,
    ignoredAtStart: baseline?.ignored ?? [],
    turns: isSaved === false ? [[Date.now(), null]] : [],
  });
  if (!worktree.isIntact) return worktree;
  if (!baseline) throw new Error(`${join(work.folder, "baseline")} is missing`);
  const { tree } = await worktree.snapshot();
  worktree.state.baseline = work.state.start = await startOf(
    baseline,
    work.store,
    worktree.path,
    tree,
  );
  // The index refers to it.
  work.noteSnapshot(tree);
  // What has changed since the last save is not yet work: it may be a check's.
  const { seen } = expectState(
    join(work.folder, WORKTREE_FILE),
    z.object({ seen: z._default(filesSchema, []) }),
  );
  work.noteSnapshot(await work.store.treeWith(work.state.start, new Map(seen)));
  return worktree;
}

async function convertInPlace(work: SavedWork): Promise<InPlace> {
  const { folder, store, repository } = work;
  const notesSchema = z.object({ isSaved: z.boolean(), thrownAway: paths, notKept: paths });
  const notes = expectState(join(folder, "notes.json"), notesSchema);
  const inPlace = new InPlace(work);
  work.state.earlier = resumedRuns(store.home, work.runId);
  const baseline = notes.isSaved ? undefined : readBaseline(folder);
  if (!baseline) {
    const changes = work.changesSince(0);
    const removals = await removalsAmong(work, changes);
    const interval = {
      ...NOTHING_ELSE,
      since: 0,
      until: 0,
      changes,
      damaged: notes.notKept,
      removals,
    };
    await inPlace.adopt([{ ...interval, owner: "child" }], repository.head);
    return inPlace;
  }
  const { ours, ignored, at: since } = baseline;
  const { tree } = await new Tracker(store, inPlace.trackerFolder, repository)
    .take({ excluded: [...ours, ...ignored], limits: LIMITS, keeps: "listed" });
  work.state.start = await startOf(baseline, store, repository.root, tree);
  inPlace.state.open = {
    runId: basename(folder),
    owner: "child",
    since,
    tree: work.state.start,
    unkept: { ignored, entries: [], nested: [], unpopulated: [] },
    tips: [],
    branch: null,
    head: repository.head,
    ours,
    present: [],
  };
  return inPlace;
}

/** The runs that a run continued, oldest first. Only the records of 0.2.0 name them. */
function resumedRuns(home: string, runId: string): RunRef[] {
  const schema = z.object({ plan: z.object({ resumes: z.object({ runId: z.string() }) }) });
  const resumedBy = (id: string): string | undefined =>
    parseJson(readOrEmpty(join(home, "records", id, "record.json")), schema)?.plan.resumes.runId;
  const chain = [runId];
  for (let id = resumedBy(runId); id && !chain.includes(id); id = resumedBy(id)) chain.unshift(id);
  return chain.slice(0, -1).map((id) => ({ runId: id, worktree: null }));
}

function removalsAmong(
  { store, repository: { head } }: SavedWork,
  changes: Change[],
  earlier: Change[] = [],
): Promise<Removal[]> {
  return findRemovals(store, changes, (_, isNested) => !isNested && head || "HEAD", earlier);
}

export function applicationsOf(
  { snapshot, unmarked, landings }: z.infer<typeof ledgerSchema>,
  { repository: { head } }: SavedWork,
  at: number,
): Application[] | null {
  const written = landings?.length === 0 && snapshot > 0 ? [[]] : landings;
  // Only the last one's version is known. The others still serve `undo`.
  return written?.map((changes, index) => {
    const version = index === written.length - 1 ? snapshot : 0;
    return { at, version, head, branch: null, changes, intended: [], lacking: unmarked };
  }) ?? null;
}

/** Links them where the file system can, and copies the rest. */
function takeObjects(from: string, to: string): void {
  linkObjects(from, to);
  for (const folder of namesIn(from).filter((name) => name !== "info")) {
    for (const name of namesIn(join(from, folder))) {
      const target = join(to, folder, name);
      if (fs.existsSync(target)) continue;
      makePrivateFolder(dirname(target));
      replaceFile(target, (draft) => fs.copyFileSync(join(from, folder, name), draft));
    }
  }
}
