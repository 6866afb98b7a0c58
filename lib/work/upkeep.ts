/** What is done to a worktree around the child's turns, none of which is the child's work. */
import { join } from "node:path";
import type { Baseline } from "./snapshot/baseline.ts";
import { chooseCopies, Copier, freeCopies, isDependency } from "./worktree/copies.ts";
import { Disk } from "./snapshot/disk.ts";
import { changesBetween, type Files, sideOf } from "./snapshot/entry.ts";
import { stampsBelow } from "./snapshot/ignored-files.ts";
import { foldersAbove, type GitPath, within, withoutSlash } from "./git/paths.ts";
import type { Worktree } from "./worktree/worktree.ts";
import { writeFiles } from "./snapshot/write-files.ts";

/** The first setup's files become part of the start, and of the last commit. */
export async function adoptSetup(worktree: Worktree): Promise<void> {
  const { child, work, state } = worktree;
  const baseline = worktree.baseline();
  const changes = await worktree.differences(baseline, work.store);
  const made = sideOf(changes, "to");
  const places = await worktree.ignoredPlaces(baseline);
  baseline.adopt(made);
  baseline.state.watched = [...made.keys()];
  baseline.state.ignored = places;
  baseline.save();
  const git = baseline.gitOf(0).with({ GIT_INDEX_FILE: join(child.gitDirectory, "index") });
  worktree.update({
    startCommit: await child.commit(git, made, state.startCommit, "Files from the setup command"),
    madeBySetup: changes.filter(({ from }) => !from).map(({ path }) => path),
  });
  disown(worktree, places);
}

/** Takes back what a check or a later setup has changed. Its ignored files stay, as nobody's. */
export async function putBack(worktree: Worktree): Promise<void> {
  const { work: { store }, state } = worktree;
  const baseline = worktree.baseline();
  const changes = await worktree.differences(baseline, store);
  const seen = new Map(state.seen);
  const start: Files = new Map(
    [...seen.keys(), ...changes.map(({ path }) => path)]
      .map((path) => [path, baseline.known.get(path) ?? null]),
  );
  const now = new Map([...start, ...sideOf(changes, "to")]);
  // A check that changes an ignore rule has not made the files that the rule covered.
  const wasIgnored = within(state.ignored);
  const undoing = changesBetween(now, new Map([...start, ...seen]));
  await writeFiles(store, worktree.path, undoing.filter(({ path }) => !wasIgnored(path)));
  disown(worktree, await worktree.ignoredPlaces(baseline));
}

/** Takes the ignored files there, but for the child's own, as they are for nobody's work. */
export function disown(worktree: Worktree, places: GitPath[]): void {
  const { foreign, ignored } = worktree.state;
  const isChilds = new Set(ignored);
  const found = [...stampsBelow(worktree.path, places)].filter(([path]) => !isChilds.has(path));
  worktree.update({ foreign: [...new Map([...foreign, ...found])] });
}

/** Copies the dependencies and named files that the worktree lacks. Returns warnings. */
export async function restoreCopies(worktree: Worktree, project: Baseline): Promise<string[]> {
  const disk = new Disk(worktree.path);
  const missing = (await chooseCopies(project)).filter((path) => !disk.status(path));
  if (missing.length === 0) return [];
  const baseline = worktree.baseline();
  baseline.state.ignored = [...new Set([...baseline.state.ignored, ...missing])];
  baseline.save();
  worktree.update({ copies: [...new Set([...worktree.state.copies, ...missing])] });
  const roots = { from: project.root, to: worktree.path };
  const copier = new Copier(roots, join(worktree.work.folder, "incoming"));
  await copier.fetch(missing);
  copier.deliver();
  disown(worktree, missing);
  return copier.warnings;
}

/** Deletes the copies and installed dependencies, but none that holds work. */
export async function freeSpace(worktree: Worktree): Promise<void> {
  const { copies, ignored, seen } = worktree.state;
  const installed = (await worktree.ignoredPlaces(worktree.baseline())).filter(isDependency);
  const work = [...ignored, ...seen.map(([path]) => path)];
  const holdsWork = new Set(work.flatMap((path) => [path, ...foldersAbove(path)]));
  const disk = new Disk(worktree.path);
  const freed = [...new Set([...copies, ...installed.map(withoutSlash)])]
    .filter((path) => !holdsWork.has(path) && disk.status(path));
  if (freed.length === 0) return;
  worktree.update({ setup: "due" });
  freeCopies(worktree.path, freed, join(worktree.work.folder, "incoming"));
}
